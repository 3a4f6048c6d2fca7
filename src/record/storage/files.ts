/** A folder of a run, whether it lies on disk or inside a packed run. */
import { closeSync, readdirSync, readSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { RankscopeError } from "../../model/error.ts";

import { openToRead, readInBackground } from "../../system/input.ts";

export interface FileEntry {
  readonly name: string;
  readonly bytes: number;
}

export interface Files {
  /** For messages. */
  readonly path: string;
  /** A packed run cannot change, and its processes are gone. */
  readonly packed: boolean;
  /** Whether reading has so far met a cut or damaged part of a packed run. */
  isDamaged(): boolean;
  /** The files that are there now, by name. Hidden ones are still being written, and are left out. */
  list(): FileEntry[];
  folders(): string[];
  /** A folder that does not exist is empty. */
  folder(name: string): Files;
  /** Fills `into` from `position` on, and gives the number of bytes, which is smaller only at the end of the file. */
  read(name: string, into: Uint8Array, position: number): number;
  /** Reads from the start, off this thread. It may stop short of the end. */
  readAhead?(name: string, into: Uint8Array): Promise<number>;
}

const largestRead = 2 ** 30;

export function readFully(descriptor: number, into: Uint8Array, position: number): number {
  let done = 0;
  while (done < into.length) {
    const got = readSync(descriptor, into, done, Math.min(largestRead, into.length - done), position + done);
    if (got === 0) break;
    done += got;
  }
  return done;
}

export function readAt(path: string, into: Uint8Array, position: number): number {
  const descriptor = openToRead(path);
  try {
    return readFully(descriptor, into, position);
  } finally {
    closeSync(descriptor);
  }
}

/** `undefined` where nothing is there, also if the path leads through a file or a loop of links. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

/** Follows links. An entry may vanish while a job runs. */
function entriesOf(path: string): { name: string; bytes: number; file: boolean; folder: boolean }[] {
  if (!statOf(path)?.isDirectory()) return [];
  return readdirSync(path)
    .filter((name) => !name.startsWith("."))
    .sort()
    .flatMap((name) => {
      const found = statOf(join(path, name));
      return found ? [{ name, bytes: found.size, file: found.isFile(), folder: found.isDirectory() }] : [];
    });
}

export function diskFiles(path: string): Files {
  return {
    path,
    packed: false,
    isDamaged: () => false,
    list: () => entriesOf(path).filter((entry) => entry.file),
    folders: () => entriesOf(path).flatMap((entry) => (entry.folder ? [entry.name] : [])),
    folder: (name) => diskFiles(join(path, name)),
    read: (name, into, position) => readAt(join(path, name), into, position),
    readAhead: (name, into) => readInBackground(join(path, name), [into]),
  };
}

export function readText(files: Files, name: string, mostBytes: number): string {
  const bytes = files.list().find((entry) => entry.name === name)?.bytes ?? 0;
  if (bytes > mostBytes) throw new RankscopeError(`${join(files.path, name)} is larger than ${mostBytes} bytes.`);
  const buffer = Buffer.alloc(bytes);
  return buffer.toString("utf8", 0, files.read(name, buffer, 0));
}
