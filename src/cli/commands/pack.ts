import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { Command } from "commander";
import { formatBytes } from "../../analysis/units.ts";
import { pack } from "../../index.ts";
import { printable, shellWord } from "../../model/text.ts";
import { watched } from "../progress.ts";

/** In the current folder. One of several jobs, RUN/2, becomes RUN-2. */
function defaultOutput(run: string): string {
  const name = basename(resolve(run));
  return `${/^\d+$/.test(name) ? `${basename(dirname(resolve(run)))}-${name}` : name}.tgz`;
}

export function define(command: Command): void {
  command
    .description("write a run, with its symbols, to one compressed file that every command can read")
    .argument("<run>", "a run folder")
    .option("-o, --output <file>", "where to write it (default: RUN.tgz in the current folder)")
    .option("-f, --force", "replace the file if it exists")
    .action(async (run: string, { output = defaultOutput(run), force }: { output?: string; force?: boolean }) => {
      const notes = await watched((watch) => pack(run, output, { ...watch, replace: force }));
      const written = statSync(output);
      const lines = notes.map((note) => note.message);
      if (written.isFile()) {
        lines.push(
          `Packed into ${formatBytes(written.size)}. Read it anywhere with: rankscope report ${shellWord(output)}`,
        );
      }
      for (const line of new Set(lines)) process.stderr.write(`${printable(line)}\n`);
    });
}
