/** Reads a job's host files one after another, in bounded memory. */
import { join } from "node:path";
import { RankscopeError } from "../../model/error.ts";
import { largestOf } from "../../model/lists.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import type { FileEntry, Files } from "../storage/files.ts";
import { HostFile } from "./host-file.ts";

const largestHostFile = 2 ** 32 - 2 ** 20;

export function isHostFile(entry: Pick<FileEntry, "name">): boolean {
  return entry.name.endsWith(".host");
}

export function hostEntries(files: Files): FileEntry[] {
  return files.list().filter(isHostFile);
}

/** Spare capacity for what a live job adds between the listing and the reading. */
const slackBytes = 2 ** 16;
const largestReadAhead = 2 ** 27;

/** Reads one host file, into `spare` if that is large enough. */
export function readHostFile(files: Files, entry: FileEntry, spare?: ArrayBufferLike): HostFile {
  for (let capacity = entry.bytes + slackBytes; capacity <= largestHostFile + slackBytes; capacity *= 2) {
    const buffer = Buffer.from(spare && spare.byteLength >= capacity ? spare : new ArrayBuffer(capacity));
    const bytes = files.read(entry.name, buffer, 0);
    if (bytes < buffer.length) return new HostFile(entry.name, buffer.subarray(0, bytes));
  }
  throw new RankscopeError(`${join(files.path, entry.name)} is larger than the 4 GiB that a host file may have.`);
}

/** The file in its turn, and those that are being read meanwhile. */
const filesInHand = 3;

/** The next files are read while the caller works on this one. They share buffers: each is valid only in its turn. */
export async function* scanHosts(
  files: Files,
  watch: Watch = {},
  entries: readonly FileEntry[] = hostEntries(files),
): AsyncGenerator<HostFile> {
  const capacity = Math.min(largestReadAhead, largestOf(entries, ({ bytes }) => bytes) + slackBytes);
  const buffers = entries.slice(0, filesInHand).map(() => Buffer.from(new ArrayBuffer(capacity)));
  // Whatever goes wrong is met again, and thrown, when the file is read in its turn.
  const readAhead = async (index: number): Promise<number | undefined> =>
    entries[index]?.bytes < capacity
      ? files.readAhead?.(entries[index].name, buffers[index % filesInHand]).catch(() => undefined)
      : undefined;
  const pending = Array.from({ length: filesInHand - 1 }, (_, index) => readAhead(index));
  for (const [index, entry] of entries.entries()) {
    await checkpoint(watch, "Reading hosts", index, entries.length);
    pending.push(readAhead(index + filesInHand - 1));
    const [bytes, buffer] = [await pending.shift(), buffers[index % filesInHand]];
    yield bytes === entry.bytes
      ? new HostFile(entry.name, buffer.subarray(0, bytes))
      : readHostFile(files, entry, buffer.buffer);
  }
}
