/** Reads a job's host files one after another, in bounded memory. */
import { join } from "node:path";
import { RankscopeError } from "../model/error.ts";
import { largestOf } from "../model/lists.ts";
import { checkpoint, type Watch } from "../model/progress.ts";
import type { FileEntry, Files } from "./files.ts";
import { HostFile } from "./host-file.ts";

const largestHostFile = 2 ** 32 - 2 ** 20;

export function isHostFile(entry: Pick<FileEntry, "name">): boolean {
  return entry.name.endsWith(".host");
}

export function hostEntries(files: Files): FileEntry[] {
  return files.list().filter(isHostFile);
}

/** Room for what a live job adds between the listing and the reading. */
const slackBytes = 2 ** 16;
const largestReadAhead = 2 ** 28;

/** Reads one host file, into `spare` if that is large enough. */
export function readHostFile(files: Files, entry: FileEntry, spare?: ArrayBufferLike): HostFile {
  for (let room = entry.bytes + slackBytes; room <= largestHostFile + slackBytes; room *= 2) {
    const buffer = Buffer.from(spare && spare.byteLength >= room ? spare : new ArrayBuffer(room));
    const bytes = files.read(entry.name, buffer, 0);
    if (bytes < buffer.length) return new HostFile(entry.name, buffer.subarray(0, bytes));
  }
  throw new RankscopeError(`${join(files.path, entry.name)} is larger than the 4 GiB that a host file may have.`);
}

/** The next file is read while the caller works on this one. They share two buffers: each is valid only in its turn. */
export async function* scanHosts(
  files: Files,
  watch: Watch = {},
  entries: readonly FileEntry[] = hostEntries(files),
): AsyncGenerator<HostFile> {
  const room = Math.min(largestReadAhead, largestOf(entries, ({ bytes }) => bytes) + slackBytes);
  const buffers = entries.slice(0, 2).map(() => Buffer.from(new ArrayBuffer(room)));
  // Whatever goes wrong is met again, and thrown, when the file is read in its turn.
  const readAhead = async (index: number): Promise<number | undefined> =>
    entries[index]?.bytes < room
      ? files.readAhead?.(entries[index].name, buffers[index % 2]).catch(() => undefined)
      : undefined;
  let pending = Promise.resolve<number | undefined>(undefined);
  for (const [index, entry] of entries.entries()) {
    await checkpoint(watch, "Reading hosts", index, entries.length);
    const [bytes, buffer] = [await pending, buffers[index % 2]];
    pending = readAhead(index + 1);
    yield bytes === entry.bytes
      ? new HostFile(entry.name, buffer.subarray(0, bytes))
      : readHostFile(files, entry, buffer.buffer);
  }
}
