/** How a caller watches and stops work that may take long. */
export interface Watch {
  readonly signal?: AbortSignal;
  readonly onProgress?: (step: string, done: number, total: number) => void;
}

/** What every function that reads a run takes. */
export interface ReadOptions extends Watch {
  /** Folders in which to look, by build id, for programs, libraries and debug files that are not where the job had them. */
  readonly symbolFolders?: readonly string[];
}

const yieldMilliseconds = 20;
let lastYield = 0;

/**
 * Reports progress, and throws if the caller gave up. Now and then it lets the event loop run, so that Ctrl+C is seen;
 * between those it is cheap enough to call for each rank or file.
 */
export async function checkpoint(watch: Watch, step: string, done: number, total: number): Promise<void> {
  watch.onProgress?.(step, done, total);
  if (!watch.signal) return;
  if (Math.abs(Date.now() - lastYield) >= yieldMilliseconds) {
    await new Promise<void>((resolve) => (globalThis.setImmediate ?? setTimeout)(resolve));
    lastYield = Date.now();
  }
  watch.signal.throwIfAborted();
}

/** For work that may block between its checkpoints. It is not waited for once the caller has given up. */
export function unlessStopped<T>({ signal }: Watch, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", stop));
    if (signal?.aborted) stop();
  });
}
