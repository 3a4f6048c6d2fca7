import { type Command, Option } from "commander";
import { scaling } from "../../index.ts";
import { scalingText } from "../../terminal/scaling.ts";
import { screenOf } from "../../terminal/screen.ts";
import { watched } from "../progress.ts";
import { jsonText, topOption } from "../results.ts";

interface Options {
  readonly weak?: boolean;
  readonly top: number;
  readonly region?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .description("show speed-up over rank counts, and the calls that hold it back")
    .argument("<runs...>", "runs of one program on different numbers of ranks")
    .option("--strong", "every run solves the same problem (the default)")
    .addOption(new Option("--weak", "the problem grows with the ranks").conflicts("strong"))
    .addOption(topOption(8))
    .option("--region <name>", "compare only what ran inside this region")
    .option("--json", "print the result as JSON")
    .action(act);
}

async function act(paths: string[], options: Options): Promise<void> {
  const mode = options.weak ? "weak" : "strong";
  const result = await watched((watch) => scaling(paths, { ...watch, mode, region: options.region }));
  process.stdout.write(options.json ? jsonText(result) : scalingText(screenOf(process.stdout), result, options.top));
}
