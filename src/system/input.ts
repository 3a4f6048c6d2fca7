/** Reading on another thread. */
import { closeSync, constants, openSync, readv } from "node:fs";
import { promisify } from "node:util";

const readMany = promisify(readv);

/** A pipe under a file's name must not block the reader. */
export function openToRead(path: string): number {
  return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
}

/**
 * Reads from the start, and gives the number of bytes. It opens at once, since a promise of that would wait for the
 * caller to be idle before the reading could start.
 */
export async function readInBackground(path: string, into: NodeJS.ArrayBufferView[]): Promise<number> {
  const descriptor = openToRead(path);
  try {
    return (await readMany(descriptor, into, 0)).bytesRead;
  } finally {
    closeSync(descriptor);
  }
}
