import type { Command } from "commander";
import { parseWindow } from "../../analysis/trace/window.ts";
import { checkPage, open, writePage } from "../../index.ts";
import { printable } from "../../model/text.ts";
import { showOnDesktop } from "../desktop.ts";
import { watched } from "../progress.ts";
import { say } from "../say.ts";
import { addSelectionOptions, type SelectionFlags, selectionOf } from "../selection.ts";
import { stemOf } from "../stem.ts";
import { type SymbolsFlag, symbolsOption } from "../symbols.ts";

interface Options extends SymbolsFlag, SelectionFlags {
  readonly output?: string;
  readonly force?: boolean;
  readonly source?: boolean;
  readonly open: boolean;
  readonly from?: string;
  readonly until?: string;
  readonly ranks?: string;
}

async function view(path: string, options: Options): Promise<void> {
  const output = options.output ?? `${stemOf(path)}.html`;
  const { warnings } = await watched(async (watch) => {
    await checkPage(path, output, { replace: options.force });
    const run = await open(path, { ...watch, ...selectionOf(options), symbolFolders: options.symbols });
    const window = parseWindow(options, run.profile.run.ranks);
    return writePage(run, output, { ...watch, window, source: options.source, replace: options.force });
  });
  warnings.forEach(say);
  if (output === "/dev/stdout") return;
  process.stdout.write(`${printable(output)}\n`);
  if (options.open) showOnDesktop(output);
}

export function define(command: Command): void {
  addSelectionOptions(command)
    .description("write a report as one HTML file, and open it if there is a desktop")
    .argument("<run>", "a run folder, a packed run or another tool's profile")
    .option("-o, --output <file>", "the file to make; by default the run's name with .html")
    .option("-f, --force", "replace the file even if it is not an earlier report of this run")
    .option("--source", "include the source of the costliest functions and the lines around MPI calls")
    .option("--no-open", "do not start a browser")
    .addOption(symbolsOption())
    .optionsGroup("Which part of a trace the timeline shows:")
    .option("--from <time>", "the start time, such as 1.5, 20ms or 3min")
    .option("--until <time>", "the end time (default: as much of the trace as fits)")
    .option("--ranks <list>", "only these ranks, such as 0-3,8")
    .action(view);
}
