import { type Command, Option } from "commander";
import {
  checkExport,
  type ExportFormat,
  exporters,
  exportRun,
  open,
  parseWindow,
  RankscopeError,
} from "../../index.ts";
import { watched } from "../progress.ts";
import { say } from "../say.ts";
import { addSelectionOptions, type SelectionFlags, selectionOf } from "../selection.ts";
import { stemOf } from "../stem.ts";
import { type SymbolsFlag, symbolsOption } from "../symbols.ts";

interface Options extends SymbolsFlag, SelectionFlags {
  readonly to: ExportFormat;
  readonly output?: string;
  readonly force?: boolean;
  readonly from?: string;
  readonly until?: string;
  readonly ranks?: string;
}

function formatHelp(): string {
  const lines = Object.entries(exporters).map(([name, { about, defaultName }]) => {
    return `  ${name.padEnd(13)}${about}\n${" ".repeat(15)}goes to ${defaultName("RUN") ?? "standard output"}`;
  });
  return `\nFormats:\n${lines.join("\n")}`;
}

/** A path, or `null` for standard output. */
function outputOf(path: string, { to, output }: Options): string | null {
  const chosen = output === "-" ? null : (output ?? exporters[to].defaultName(stemOf(path)));
  if (chosen === null && exporters[to].makes === "binary" && process.stdout.isTTY) {
    throw new RankscopeError(`The ${to} format is binary, and a terminal cannot show it.`, "Name a file with -o.");
  }
  return chosen;
}

async function exportCommand(path: string, options: Options): Promise<void> {
  const output = outputOf(path, options);
  const { warnings } = await watched(async (watch) => {
    const [destination, replace] = [output ?? process.stdout, options.force];
    await checkExport(path, options.to, destination, {
      ...watch,
      replace,
      window: parseWindow({ ...options, ranks: undefined }, 0),
    });
    const run = await open(path, { ...watch, ...selectionOf(options), symbolFolders: options.symbols });
    const window = parseWindow(options, run.profile.run.ranks);
    return exportRun(run, options.to, destination, { ...watch, replace, window });
  });
  warnings.forEach(say);
  if (output !== null) say(`wrote ${output}`);
}

export function define(command: Command): void {
  command
    .description("write a run in another tool's format, or as tables")
    .argument("<run>", "a run folder, a packed run or another tool's profile")
    .addOption(new Option("--to <format>", "the format to write").choices(Object.keys(exporters)).makeOptionMandatory())
    .option("-o, --output <path>", "the file or folder to make; - for standard output")
    .option("-f, --force", "replace a file that is already there");
  addSelectionOptions(command)
    .option("--from <time>", "only the trace from this time on, such as 1.5 or 20ms")
    .option("--until <time>", "only the trace up to this time")
    .option("--ranks <list>", "only the trace of these ranks, such as 0-3,8")
    .addOption(symbolsOption())
    .addHelpText("after", formatHelp)
    .action(exportCommand);
}
