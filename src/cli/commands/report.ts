import type { Command } from "commander";
import { breakdownTables, defaultTop } from "../../analysis/breakdown.ts";
import { breakdown, open, optionalParts, parseRanks, RankscopeError, report } from "../../index.ts";
import { screenOf } from "../../terminal/screen.ts";
import { summaryText, type TableName, tablesText } from "../../terminal/summary.ts";
import { watched } from "../progress.ts";
import { jsonText, topOption } from "../results.ts";
import { addSelectionOptions, type SelectionFlags, selectionOf } from "../selection.ts";
import { type SymbolsFlag, symbolsOption } from "../symbols.ts";

const tables: Readonly<Record<TableName, string>> = {
  findings: "every finding in full",
  compute: "the time outside MPI by function, line and library, and its call tree",
  threads: "what each thread did, and where threads are idle",
  ranks: "each rank's time, host, CPUs and memory",
  functions: "calls, time and bytes of each MPI function",
  sites: "the lines that call MPI",
  paths: "MPI calls with the whole chain of functions that led to them",
  peers: "messages and waiting between pairs of ranks",
  sizes: "messages by size",
  communicators: "communicators, with their members",
  files: "MPI-IO by file: calls, bytes, sizes and bandwidth",
  regions: "the program's own regions and counters",
  trace: "root causes and the critical path, after run --trace",
};

interface Options extends SymbolsFlag, SelectionFlags, Partial<Record<TableName, boolean>> {
  readonly all?: boolean;
  readonly top: number;
  readonly rank?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .description("summarise a run: where its time went and what to change")
    .argument("<run>", "a run folder, a packed run or another tool's profile")
    .optionsGroup("Tables to show in place of the summary:");
  for (const [name, description] of Object.entries(tables)) command.option(`--${name}`, description);
  command
    .option("--all", "all of these")
    .optionsGroup("Options:")
    .addOption(topOption(defaultTop))
    .option("--rank <list>", "keep only these ranks, such as 0-3,8, in --ranks, --threads, --peers and --sizes");
  addSelectionOptions(command)
    .addOption(symbolsOption())
    .option("--json", "print the result as JSON")
    .allowExcessArguments()
    .action((path: string, options: Options) => {
      if (command.args.length > 1) throw strayWord(command.args[1], options);
      return act(path, options);
    });
}

/** Other commands take a list after --ranks, which here names a table. */
function strayWord(word: string, { ranks }: Options): RankscopeError {
  const cure = ranks
    ? "To keep only some ranks, use --rank, as in --rank 0-3."
    : "To compare runs, use diff or scaling.";
  return new RankscopeError(`report reads one run, but was also given "${word}".`, cure);
}

async function act(path: string, options: Options): Promise<void> {
  const asked = (Object.keys(tables) as TableName[]).filter((name) => options.all || options[name]);
  const names: TableName[] = asked.length === 0 && options.rank !== undefined ? ["ranks", "peers"] : asked;
  const omit = optionalParts.filter((part) => !names.some((name) => name === part));
  const run = await watched((watch) =>
    open(path, { ...watch, ...selectionOf(options), symbolFolders: options.symbols, omit }),
  );
  const { profile } = run;
  const ranks = options.rank === undefined ? undefined : parseRanks(options.rank, profile.run.ranks);
  const result = report(run);
  const { top } = options;
  const more = breakdown(
    run,
    breakdownTables.filter((name) => names.includes(name === "lines" || name === "callTree" ? "compute" : name)),
    { top, ranks },
  );
  const screen = screenOf(process.stdout);
  if (options.json) process.stdout.write(jsonText({ ...result, ...more }));
  else if (names.length === 0) process.stdout.write(summaryText(screen, result, path, profile));
  else
    process.stdout.write(
      tablesText(screen, result, path, { names, all: options.all ?? false, breakdown: more, profile, top }),
    );
}
