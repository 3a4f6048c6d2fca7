import { type Command, InvalidArgumentError } from "commander";
import { type FollowOptions, follow, type LiveView } from "../../index.ts";
import { printable } from "../../model/text.ts";
import { screenOf } from "../../terminal/screen.ts";
import { renderTop, waitingText } from "../../terminal/top.ts";
import { Display } from "../../terminal/top-display.ts";
import { progressText, watched } from "../progress.ts";
import { say } from "../say.ts";
import { type SymbolsFlag, symbolsOption } from "../symbols.ts";

const [leastInterval, mostInterval] = [0.25, 3600];

export function define(command: Command): void {
  command
    .description("watch a running job; prints one snapshot when piped")
    .argument("<run>", "a run folder, which may still be empty")
    .option("--interval <seconds>", "the pause between updates", parseInterval, 1)
    .option("--once", "print one snapshot, also on a terminal")
    .addOption(symbolsOption())
    .action((path: string, { interval, once, symbols }: SymbolsFlag & { interval: number; once?: boolean }) =>
      once || !process.stdout.isTTY || process.env.TERM === "dumb"
        ? printOnce(path, { intervalSeconds: interval, symbolFolders: symbols })
        : showLive(path, { intervalSeconds: interval, symbolFolders: symbols }),
    );
}

function parseInterval(text: string): number {
  const seconds = Number(text);
  if (seconds >= leastInterval && seconds <= mostInterval) return seconds;
  throw new InvalidArgumentError(`Give a number of seconds from ${leastInterval} to ${mostInterval}.`);
}

async function printOnce(path: string, options: FollowOptions): Promise<void> {
  const view = await watched((watch) => settledView(path, { ...options, ...watch }));
  if (view) process.stdout.write(`${renderTop(view, screenOf(process.stdout)).join("\n")}\n`);
}

/** Recent metrics take two looks. */
async function settledView(path: string, options: FollowOptions): Promise<LiveView | null> {
  let [waited, seen] = [false, false];
  for await (const view of follow(path, options)) {
    if (view.pulse && (seen || view.pulse.status !== "running")) return view;
    if (!view.pulse && !waited) say(waitingText(view.path));
    waited ||= !view.pulse;
    seen ||= view.pulse !== null;
  }
  return null;
}

/** The last view of a job that has ended stays until the user quits. */
async function showLive(path: string, options: FollowOptions): Promise<void> {
  const display = new Display();
  const { signal } = display;
  const keepAlive = setInterval(() => undefined, 2 ** 30);
  /** What is shown until the first view is ready; `null` from then on. */
  let progress: string | null = "";
  const onProgress = (step: string, done: number, total: number): void => {
    const text = `${printable(path)}: ${progressText(step, done, total)}`;
    if (progress === null || progress === text) return;
    progress = text;
    display.show(() => [text]);
  };
  try {
    for await (const view of follow(path, { ...options, signal, onProgress })) {
      progress = null;
      display.show((screen, height) => renderTop(view, screen, height));
    }
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    clearInterval(keepAlive);
    display.close();
  }
}
