import { createRequire } from "node:module";
import type { Spinner } from "yocto-spinner";
import type { Watch } from "../index.ts";

const quietMilliseconds = 1000;
/**
 * Ctrl+C, a batch system's time limit, and a terminal that has gone. A shell stops a loop or script only if the command
 * died of one of these, not if it merely exited.
 */
export const stoppingSignals: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];
let stoppedBy: NodeJS.Signals | undefined;

/** Ends this process by the signal that stopped its work, if one did. Exiting would wait for a write that is blocked. */
export function raiseStoppingSignal(): void {
  if (stoppedBy) process.kill(process.pid, stoppedBy);
}

export function progressText(step: string, done: number, total: number): string {
  return total > 0 ? `${step} ${Math.floor((100 * done) / total)}%` : step;
}

/** Elsewhere each step of the spinner would stay as a line of its own. */
function canRedraw(): boolean {
  return process.stderr.isTTY && process.env.TERM !== "dumb" && process.env.CI === undefined;
}

/** Most commands end too soon to need it, so it is loaded only now. */
function startSpinner(text: string): Spinner {
  const spinners: typeof import("yocto-spinner") = createRequire(import.meta.url)("yocto-spinner");
  return spinners.default({ text, handleSignals: false }).start();
}

/** Runs work that a signal stops cleanly, and that shows its progress on a terminal once it has taken a second. */
export async function watched<T>(work: (watch: Watch) => Promise<T>): Promise<T> {
  const started = performance.now();
  const shown = canRedraw();
  const controller = new AbortController();
  const stop = (signal: NodeJS.Signals): void => {
    stoppedBy = signal;
    controller.abort();
  };
  let spinner: Spinner | undefined;
  const onProgress = (step: string, done: number, total: number): void => {
    if (!shown || performance.now() - started < quietMilliseconds) return;
    const text = progressText(step, done, total);
    spinner ??= startSpinner(text);
    if (spinner.text !== text) spinner.text = text;
  };
  for (const signal of stoppingSignals) process.once(signal, stop);
  try {
    return await work({ signal: controller.signal, onProgress });
  } finally {
    for (const signal of stoppingSignals) process.off(signal, stop);
    spinner?.stop();
  }
}
