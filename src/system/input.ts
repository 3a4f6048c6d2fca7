import { constants, openSync } from "node:fs";

/** Opens a file so that a pipe under its name cannot block the reader. */
export function openToRead(path: string): number {
  return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
}
