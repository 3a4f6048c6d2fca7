import type { Command } from "commander";
import { type History, type HistoryFilter, history, RankscopeError, writeHistoryPage } from "../../index.ts";
import { formatShare } from "../../model/units.ts";
import { historyText } from "../../terminal/history.ts";
import { screenOf } from "../../terminal/screen.ts";
import { watched } from "../progress.ts";
import { failAboveOption, jsonText, offerPage, type ResultOptions, withResultOptions } from "../results.ts";
import { say } from "../say.ts";

interface Options extends ResultOptions, HistoryFilter {
  readonly failAbove?: number;
}

export function define(command: Command): void {
  command
    .description("show which programs of a store cost most, and which have become slower")
    .argument("<store>", "a folder that `rankscope collect` has filled")
    .option("--program <name>", "only the jobs of this program")
    .option("--user <name>", "only the jobs of this user")
    .option("--since <date>", "only the jobs that started on or after this day, such as 2027-01-31, in UTC")
    .option("--until <date>", "only the jobs that started on or before this day")
    .addOption(failAboveOption("exit with status 1 if there is a lasting slowdown of more than this"));
  withResultOptions(command).action(act);
}

async function act(store: string, options: Options): Promise<void> {
  const { program, user, since, until } = options;
  const result = await watched((watch) => history(store, { ...watch, program, user, since, until }));
  await offerPage(options, (path, pageOptions) => writeHistoryPage(result, path, pageOptions));
  process.stdout.write(options.json ? jsonText(result) : historyText(screenOf(process.stdout), result, options.top));
  if (options.failAbove !== undefined) judge(result, options.failAbove);
}

/** A misspelt filter selects nothing, and must not pass for a program that is as fast as ever. */
function judge({ jobs, regressions }: History, percent: number): void {
  if (jobs === 0) throw new RankscopeError("--fail-above needs at least one job to check, and none was found.");
  const [worst] = regressions.toSorted((a, b) => b.factor - a.factor);
  if (!worst || 100 * (worst.factor - 1) <= percent) return;
  say(`${worst.program} has become ${formatShare(worst.factor - 1)} slower, above the ${percent}% allowed.`);
  process.exitCode = 1;
}
