import { type Command, InvalidArgumentError } from "commander";
import { follow } from "../../index.ts";
import { printable } from "../../model/text.ts";
import { screenOf } from "../../terminal/screen.ts";
import { renderTop, waitingText } from "../../terminal/top.ts";
import { Display } from "../../terminal/top-display.ts";
import { say } from "../say.ts";

const [leastInterval, mostInterval] = [0.25, 3600];

export function define(command: Command): void {
  command
    .description("watch a running job; prints one snapshot when piped")
    .argument("<run>", "a run folder, which may still be empty")
    .option("--interval <seconds>", "the pause between updates", parseInterval, 1)
    .option("--once", "print one snapshot, also on a terminal")
    .action((path: string, { interval, once }: { interval: number; once?: boolean }) =>
      once || !process.stdout.isTTY || process.env.TERM === "dumb"
        ? printOnce(path, interval)
        : showLive(path, interval),
    );
}

function parseInterval(text: string): number {
  const seconds = Number(text);
  if (seconds >= leastInterval && seconds <= mostInterval) return seconds;
  throw new InvalidArgumentError(`Give a number of seconds from ${leastInterval} to ${mostInterval}.`);
}

/** Recent figures take two looks. */
async function printOnce(path: string, intervalSeconds: number): Promise<void> {
  let [waited, seen] = [false, false];
  for await (const view of follow(path, { intervalSeconds })) {
    if (view.pulse && (seen || view.pulse.status !== "running")) {
      process.stdout.write(`${renderTop(view, screenOf(process.stdout)).join("\n")}\n`);
      return;
    }
    if (!view.pulse && !waited) say(waitingText(view.path));
    waited ||= !view.pulse;
    seen ||= view.pulse !== null;
  }
}

/** The last view of a job that has ended stays until the user quits. */
async function showLive(path: string, intervalSeconds: number): Promise<void> {
  const display = new Display();
  const { signal } = display;
  const keepAlive = setInterval(() => undefined, 2 ** 30);
  try {
    display.show(() => [`Reading ${printable(path)}`]);
    for await (const view of follow(path, { intervalSeconds, signal })) {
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
