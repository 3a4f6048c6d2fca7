import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { Command } from "commander";
import { pack } from "../../index.ts";
import { shellWord } from "../../model/text.ts";
import { formatBytes } from "../../model/units.ts";
import { watched } from "../progress.ts";
import { say } from "../say.ts";
import { type SymbolsFlag, symbolsOption } from "../symbols.ts";

/** In the current folder. One of several jobs, RUN/2, becomes RUN-2. */
function defaultOutput(run: string): string {
  const name = basename(resolve(run));
  return `${/^\d+$/.test(name) ? `${basename(dirname(resolve(run)))}-${name}` : name}.tgz`;
}

export function define(command: Command): void {
  command
    .description("write a run, with its function names, to one compressed file that every command can read")
    .argument("<run>", "a run folder")
    .option("-o, --output <file>", "where to write it (default: RUN.tgz in the current folder)")
    .option("-f, --force", "replace the file if it exists")
    .addOption(symbolsOption())
    .action(act);
}

async function act(
  run: string,
  { output = defaultOutput(run), force, symbols }: SymbolsFlag & { output?: string; force?: boolean },
): Promise<void> {
  const notes = await watched((watch) => pack(run, output, { ...watch, replace: force, symbolFolders: symbols }));
  new Set(notes.map(({ message }) => message)).forEach(say);
  const written = statSync(output);
  if (!written.isFile()) return;
  say(`packed into ${formatBytes(written.size)}. Read it anywhere with: rankscope report ${shellWord(output)}`);
}
