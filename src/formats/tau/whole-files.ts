/** Reads very many files in turn, a character to a byte. */
import { closeSync, fstatSync, readSync } from "node:fs";
import { openToRead, readInBackground } from "../../system/input.ts";
import { inputLimits, tooLarge, withLineFeeds } from "../reading/input.ts";

/** Other threads read this many files ahead, so that waiting for the disk overlaps with parsing. */
const filesAhead = 8;
/** Handing a smaller file to another thread takes longer than reading it. */
const leastAheadBytes = 2 ** 14;
const usualBytes = 2 ** 18;

/** `null` if the file is larger than the buffer, or on an error, which is met again when the file is read in its turn. */
async function readAhead(path: string, buffer: Buffer): Promise<Buffer | null> {
  const length = await readInBackground(path, [buffer]).catch(() => buffer.length);
  return length < buffer.length ? buffer.subarray(0, length) : null;
}

export class WholeFiles {
  private readonly paths: readonly string[];
  private buffer = Buffer.allocUnsafe(usualBytes);
  private readonly aheadBuffers = Array.from({ length: filesAhead }, () => Buffer.allocUnsafe(usualBytes));
  /** For the files from `done` on. */
  private readonly pending: Promise<Buffer | null>[] = [];
  private done = 0;

  constructor(paths: readonly string[]) {
    this.paths = paths;
  }

  async next(): Promise<string> {
    const { paths, pending } = this;
    const path = paths[this.done++];
    const bytes = (await pending.shift()) ?? this.readNow(path);
    const text = withLineFeeds(bytes.toString("latin1"));
    const wanted = bytes.length < leastAheadBytes ? 0 : Math.min(filesAhead, paths.length - this.done);
    for (let index = this.done + pending.length; pending.length < wanted; index++)
      pending.push(readAhead(paths[index], this.aheadBuffers[index % filesAhead]));
    return text;
  }

  /** For a small file that takes three system calls. */
  private readNow(path: string): Buffer {
    const descriptor = openToRead(path);
    try {
      let length = readSync(descriptor, this.buffer, 0, this.buffer.length, 0);
      if (length === this.buffer.length) {
        const { size } = fstatSync(descriptor);
        if (size > inputLimits.pieceBytes) throw tooLarge({ path }, "its size", inputLimits.pieceBytes);
        this.buffer = Buffer.allocUnsafe(Math.max(size + 1, length));
        length = readSync(descriptor, this.buffer, 0, this.buffer.length, 0);
      }
      return this.buffer.subarray(0, length);
    } finally {
      closeSync(descriptor);
    }
  }
}
