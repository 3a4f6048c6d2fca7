import { createRequire } from "node:module";
import type { Spinner } from "yocto-spinner";
import type { Watch } from "../index.ts";

const quietMilliseconds = 1000;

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

/** Runs work that Ctrl+C stops cleanly, and that shows its progress on a terminal once it has taken a second. */
export async function watched<T>(work: (watch: Watch) => Promise<T>): Promise<T> {
  const started = performance.now();
  const shown = canRedraw();
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  let spinner: Spinner | undefined;
  const onProgress = (step: string, done: number, total: number): void => {
    if (!shown || performance.now() - started < quietMilliseconds) return;
    const text = progressText(step, done, total);
    spinner ??= startSpinner(text);
    if (spinner.text !== text) spinner.text = text;
  };
  process.once("SIGINT", stop);
  try {
    return await work({ signal: controller.signal, onProgress });
  } finally {
    process.off("SIGINT", stop);
    spinner?.stop();
  }
}
