/** How a caller watches and stops work that may take long. */
export interface Watch {
  readonly signal?: AbortSignal;
  readonly onProgress?: (step: string, done: number, total: number) => void;
}

/** Reports progress, lets the event loop run so that Ctrl+C is seen, and throws if the caller gave up. */
export async function checkpoint(watch: Watch, step: string, done: number, total: number): Promise<void> {
  watch.onProgress?.(step, done, total);
  if (!watch.signal) return;
  await new Promise<void>((resolve) => (globalThis.setImmediate ?? setTimeout)(resolve));
  watch.signal.throwIfAborted();
}
