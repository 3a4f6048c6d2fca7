/** Reads a job's host files one after another, in bounded memory. */
import { join } from "node:path";
import { RankscopeError } from "../../model/error.ts";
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

/** Reads one host file, into `spare` if that is large enough. */
export function readHostFile(files: Files, entry: FileEntry, spare?: ArrayBufferLike): HostFile {
  for (let capacity = entry.bytes + slackBytes; capacity <= largestHostFile + slackBytes; capacity *= 2) {
    const buffer = Buffer.from(spare && spare.byteLength >= capacity ? spare : new ArrayBuffer(capacity));
    const bytes = files.read(entry.name, buffer, 0);
    if (bytes < buffer.length) return new HostFile(entry.name, buffer.subarray(0, bytes));
  }
  throw new RankscopeError(`${join(files.path, entry.name)} is larger than the 4 GiB that a host file may have.`);
}

/** The files share one buffer, so each is valid only until the next is asked for. */
export async function* scanHosts(
  files: Files,
  watch: Watch = {},
  entries: readonly FileEntry[] = hostEntries(files),
): AsyncGenerator<HostFile> {
  let spare: ArrayBufferLike | undefined;
  for (const [index, entry] of entries.entries()) {
    await checkpoint(watch, "Reading hosts", index, entries.length);
    const file = readHostFile(files, entry, spare);
    spare = file.bytes.buffer;
    yield file;
  }
}
