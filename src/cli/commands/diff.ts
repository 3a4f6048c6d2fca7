import type { Command } from "commander";
import { wallName } from "../../display/run.ts";
import { type Diff, diff, RankscopeError, writeDiffPage } from "../../index.ts";
import { formatShare } from "../../model/units.ts";
import { diffText } from "../../terminal/compare.ts";
import { screenOf } from "../../terminal/screen.ts";
import { watched } from "../progress.ts";
import { type ComparisonOptions, failAboveOption, jsonText, offerPage, withComparisonOptions } from "../results.ts";
import { say } from "../say.ts";
import { selectionOf } from "../selection.ts";

interface Options extends ComparisonOptions {
  readonly failAbove?: number;
}

export function define(command: Command): void {
  command
    .description("show what changed from one run to another")
    .argument("<before>", "a run folder, a packed run or another tool's profile")
    .argument("<after>", "the run to compare with it")
    .addOption(failAboveOption("exit with status 1 if the wall time grew by more than this"));
  withComparisonOptions(command).action(act);
}

async function act(before: string, after: string, options: Options): Promise<void> {
  const result = await watched((watch) =>
    diff(before, after, { ...watch, ...selectionOf(options), symbolFolders: options.symbols }),
  );
  await offerPage(options, (path, pageOptions) => writeDiffPage(result, path, pageOptions));
  process.stdout.write(options.json ? jsonText(result) : diffText(screenOf(process.stdout), result, options.top));
  if (options.failAbove !== undefined) judge(result, options.failAbove);
}

/** A run that crashed early is short, and must not pass for a fast one. */
function judge({ before, after, wallSeconds: { relative } }: Diff, percent: number): void {
  if (relative === null || before.run.status !== "complete" || after.run.status !== "complete") {
    throw new RankscopeError("--fail-above needs two complete runs with a wall time.");
  }
  if (100 * relative <= percent) return;
  say(`the ${wallName(after)} grew by ${formatShare(relative)}, above the ${percent}% allowed.`);
  process.exitCode = 1;
}
