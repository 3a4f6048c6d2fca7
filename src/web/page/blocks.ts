/** Opening the blocks that follow the script in the file. */
import { useLayoutEffect, useState } from "preact/hooks";
import { readStored } from "../embed/block-reader.ts";
import { blockElementId, type Stored } from "../embed/stored.ts";

const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
const opened = new WeakMap<Stored<unknown>, Promise<unknown>>();

async function blockBytes(block: number): Promise<Uint8Array<ArrayBuffer>> {
  await parsed;
  const text = atob(document.getElementById(blockElementId(block))?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** Running out of memory is a RangeError, and no fault of the file. */
function explain(cause: unknown): never {
  throw cause instanceof RangeError ? cause : new Error("This file is damaged or cut short. Copy it again.", { cause });
}

/** Opens each value once. */
export function load<T>(stored: Stored<T>): Promise<T> {
  if (!opened.has(stored)) opened.set(stored, readStored(blockBytes, stored).catch(explain));
  return opened.get(stored) as Promise<T>;
}

/** Makes a value that the page has worked out look like one from the file. */
export async function hold<T>(value: T): Promise<Stored<T>> {
  const stored = { block: -1 };
  opened.set(stored, Promise.resolve(value));
  return stored;
}

let loading = 0;

function countLoading(change: number): void {
  loading += change;
  document.body.ariaBusy = loading > 0 ? "true" : null;
}

/** What `make` gives, or `undefined` at first. When the inputs change, the old value stays until the new one is there. */
export function useLoaded<T>(make: () => Promise<T>, inputs: readonly unknown[]): T | undefined {
  const [state, setState] = useState<{ value?: T; error?: unknown }>({});
  useLayoutEffect(() => {
    let wanted = true;
    countLoading(1);
    make()
      .then(
        (value) => wanted && setState({ value }),
        (error) => wanted && setState({ error }),
      )
      .finally(() => countLoading(-1));
    return () => {
      wanted = false;
    };
  }, inputs);
  if (state.error) throw state.error;
  return state.value;
}
