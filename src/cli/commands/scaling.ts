import { type Command, Option } from "commander";
import { scaling, writeScalingPage } from "../../index.ts";
import { scalingText } from "../../terminal/compare.ts";
import { screenOf } from "../../terminal/screen.ts";
import { watched } from "../progress.ts";
import { type ComparisonOptions, jsonText, offerPage, withComparisonOptions } from "../results.ts";
import { selectionOf } from "../selection.ts";

interface Options extends ComparisonOptions {
  readonly weak?: boolean;
}

export function define(command: Command): void {
  command
    .description("show speed-up over rank counts, and the calls and functions that hold it back")
    .argument("<runs...>", "runs of one program on different numbers of ranks")
    .option("--strong", "every run solves the same problem (the default)")
    .addOption(new Option("--weak", "the problem grows with the ranks").conflicts("strong"));
  withComparisonOptions(command).action(act);
}

async function act(paths: string[], options: Options): Promise<void> {
  const mode = options.weak ? "weak" : "strong";
  const result = await watched((watch) =>
    scaling(paths, { ...watch, mode, ...selectionOf(options), symbolFolders: options.symbols }),
  );
  await offerPage(options, (path, pageOptions) => writeScalingPage(result, path, pageOptions));
  process.stdout.write(options.json ? jsonText(result) : scalingText(screenOf(process.stdout), result, options.top));
}
