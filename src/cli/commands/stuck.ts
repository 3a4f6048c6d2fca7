import type { Command } from "commander";
import { stuck } from "../../index.ts";
import { screenOf } from "../../terminal/screen.ts";
import { renderStuck } from "../../terminal/stuck.ts";
import { watched } from "../progress.ts";
import { type SymbolsFlag, symbolsOption } from "../symbols.ts";

export function define(command: Command): void {
  command
    .description("say who waits for whom in a job that hangs, or was killed")
    .argument("<run>", "the run folder of a running or ended job, or a packed run")
    .option("--all", "show every group of ranks, caller and request")
    .addOption(symbolsOption())
    .option("--json", "print the answer as JSON")
    .action(async (path: string, options: SymbolsFlag & { all?: boolean; json?: boolean }) => {
      const report = await watched((watch) => stuck(path, { ...watch, symbolFolders: options.symbols }));
      process.stdout.write(
        options.json ? `${JSON.stringify(report)}\n` : renderStuck(report, screenOf(process.stdout), options),
      );
    });
}
