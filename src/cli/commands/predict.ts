import { type Command, InvalidArgumentError } from "commander";
import { open, optionalParts, predict } from "../../index.ts";
import { secondsIn } from "../../model/durations.ts";
import { bytesPerSecondIn } from "../../model/rates.ts";
import { predictionText } from "../../terminal/prediction.ts";
import { screenOf } from "../../terminal/screen.ts";
import { watched } from "../progress.ts";
import { jsonText } from "../results.ts";
import { say } from "../say.ts";
import { type SymbolsFlag, symbolsOption } from "../symbols.ts";

type Speedups = Readonly<Record<string, number>>;

interface Options extends SymbolsFlag {
  readonly faster?: Speedups;
  readonly balance?: boolean;
  readonly latency?: number;
  readonly bandwidth?: number;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .description("predict the wall time of a traced run after a change")
    .argument("<run>", "a run folder or a packed run, recorded with --trace")
    .option(
      "--faster <name=factor>",
      "a function, region, MPI function or file:line is this many times as fast; repeatable",
      addSpeedup,
    )
    .option("--balance", "all ranks compute equally long in each step")
    .option("--latency <time>", "the network has this latency, such as 2us", parseLatency)
    .option("--bandwidth <rate>", "each rank sends at this rate, such as 12.5GB/s, 10Gbit/s or inf", parseBandwidth)
    .addOption(symbolsOption())
    .option("--json", "print the result as JSON")
    .action(act);
}

/** The last `=` divides the two, since the name of a C++ operator may hold one. */
function addSpeedup(text: string, earlier: Speedups = {}): Speedups {
  const [, name, number] = /^(.+)=(.+?)[x×]?$/.exec(text) ?? [];
  const factor = number === "inf" ? Number.POSITIVE_INFINITY : Number(number);
  if (!(factor > 0)) throw new InvalidArgumentError("Give a name and a factor above 0, such as solve=2.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} already has a factor.`);
  return { ...earlier, [name]: factor };
}

function parseLatency(text: string): number {
  const seconds = secondsIn(text);
  if (!Number.isFinite(seconds)) throw new InvalidArgumentError("Give a time such as 2us, 0.1ms or 0.");
  return seconds;
}

function parseBandwidth(text: string): number {
  const rate = bytesPerSecondIn(text);
  if (!(rate > 0)) throw new InvalidArgumentError("Give a rate above 0, such as 12.5GB/s, 10Gbit/s or inf.");
  return rate;
}

async function act(path: string, { faster, balance, latency, bandwidth, symbols, json }: Options): Promise<void> {
  const prediction = await watched(async (watch) => {
    const run = await open(path, { ...watch, symbolFolders: symbols, omit: [...optionalParts, "replay"] });
    return predict(run, { faster, balance, latencySeconds: latency, bytesPerSecond: bandwidth }, watch);
  });
  process.stdout.write(json ? jsonText(prediction) : predictionText(screenOf(process.stdout), prediction));
  if (!json && [faster, balance, latency, bandwidth].every((option) => option === undefined)) {
    say("to try a change, add --faster NAME=FACTOR, --balance, --latency TIME or --bandwidth RATE.");
  }
}
