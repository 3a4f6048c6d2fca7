/**
 * A store on disk: `store.json`, and one Parquet file for each day, `jobs/date=2027-01-03/7.parquet`.
 *
 * The number is the file's generation. To add jobs to a day, a collector writes all of generation 7 and its own jobs to
 * a hidden file, links that as `8.parquet`, and removes `7.parquet`. The link fails if another collector was first, and
 * it then starts again from that one's file. Readers take each day's highest generation. So there is no lock that a
 * kill could leave behind, and no small files pile up.
 */
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { link, mkdir, open, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { RankscopeError } from "../model/error.ts";
import { statOf } from "../record/storage/files.ts";
import { writeFailure } from "../system/output.ts";

const privateParts = ["users", "arguments"] as const;
export type PrivatePart = (typeof privateParts)[number];

export interface Store {
  readonly path: string;
  /** What the store was made to leave out. */
  readonly omit: readonly PrivatePart[];
}

export interface Generation {
  readonly number: number;
  readonly file: string;
}

const manifestName = "store.json";
/** The version rises only when an earlier release would misread a store. */
const storeFormat = { format: "rankscope-store", version: 1 } as const;
/** The name by which Spark and Hive know the partition of an unknown value. */
export const unknownDate = "__HIVE_DEFAULT_PARTITION__";
const scratchName = /^\.[\da-f-]{36}\.part$/;
const dayMilliseconds = 86_400_000;

const namesIn = (folder: string): string[] => (statOf(folder)?.isDirectory() ? readdirSync(folder) : []);

function readManifest(path: string): Record<string, unknown> {
  const file = join(path, manifestName);
  const text = statOf(file)?.isFile() ? readFileSync(file, "utf8") : "null";
  try {
    return Object(JSON.parse(text));
  } catch {
    throw new RankscopeError(`${file} is damaged: it is not JSON.`);
  }
}

export function openStore(path: string): Store {
  const { format, version, omit } = readManifest(path);
  if (format !== storeFormat.format || typeof version !== "number") {
    const cause = statOf(path) ? `is not a store: it has no ${manifestName} of rankscope's` : "does not exist";
    throw new RankscopeError(
      `${path} ${cause}.`,
      "`rankscope collect STORE RUN...` makes one in a new or empty folder.",
    );
  }
  if (version > storeFormat.version) {
    throw new RankscopeError(
      `${path} is a newer store, of format version ${version}, and this rankscope reads up to version ${storeFormat.version}.`,
      "Update rankscope.",
    );
  }
  return { path: resolve(path), omit: privateParts.filter((part) => Array.isArray(omit) && omit.includes(part)) };
}

/** Gives `use` a hidden path in the store, and removes whatever it left there. */
export async function withScratchFile<T>(store: string, use: (file: string) => Promise<T>): Promise<T> {
  const file = join(store, `.${randomUUID()}.part`);
  try {
    return await use(file);
  } catch (error) {
    throw "syscall" in Object(error) ? writeFailure(store, error) : error;
  } finally {
    await rm(file, { force: true });
  }
}

/** Gives a finished file its lasting name, and tells whether that was still free. */
async function publish(file: string, name: string): Promise<boolean> {
  const handle = await open(file);
  await handle.sync().finally(() => handle.close());
  try {
    await link(file, name);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

/** Makes a store if `path` is new or an empty folder. A new folder is private, as the runs are that it is made from. */
export async function openOrMakeStore(path: string, omit: readonly PrivatePart[]): Promise<Store> {
  if (statOf(path)?.isDirectory() !== false && namesIn(path).every((name) => scratchName.test(name))) {
    await mkdir(path, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
      throw writeFailure(path, error);
    });
    await withScratchFile(path, async (file) => {
      await writeFile(file, `${JSON.stringify({ ...storeFormat, omit })}\n`);
      await publish(file, join(path, manifestName));
    });
  }
  return openStore(path);
}

function dayFolder({ path }: Store, date: string): string {
  return join(path, "jobs", `date=${date}`);
}

/** Highest first. */
function generationsIn(folder: string): Generation[] {
  const names = namesIn(folder).filter((name) => /^\d+\.parquet$/.test(name));
  return names
    .map((name) => ({ number: Number.parseInt(name, 10), file: join(folder, name) }))
    .sort((a, b) => b.number - a.number);
}

export function currentGeneration(store: Store, date: string): Generation | undefined {
  return generationsIn(dayFolder(store, date))[0];
}

function datesOf(store: Store): string[] {
  return namesIn(join(store.path, "jobs")).flatMap((name) => /^date=([\w-]+)$/.exec(name)?.[1] ?? []);
}

/** The files that hold the store's jobs now, each job once. */
export function currentFiles(store: Store): string[] {
  return datesOf(store).flatMap((date) => currentGeneration(store, date)?.file ?? []);
}

async function removeOutdated(store: Store, date: string): Promise<void> {
  // In a shared store they may be another user's. Readers pass over them anyway.
  for (const { file } of generationsIn(dayFolder(store, date)).slice(1)) await rm(file).catch(() => undefined);
}

/**
 * Makes `file` the generation after `last`, and tells whether that number was free. It is also free once other collectors
 * have gone past it, so the caller must look at the day again in any case.
 */
export async function offerGeneration(
  store: Store,
  date: string,
  last: Generation | undefined,
  file: string,
): Promise<boolean> {
  const folder = dayFolder(store, date);
  await mkdir(folder, { recursive: true });
  const wasFree = await publish(file, join(folder, `${(last?.number ?? 0) + 1}.parquet`));
  await removeOutdated(store, date);
  return wasFree;
}

/** Removes what killed collectors left: outdated generations, and hidden files that nobody has written for a day. */
export async function tidyStore(store: Store): Promise<void> {
  for (const date of datesOf(store)) await removeOutdated(store, date);
  for (const file of namesIn(store.path).flatMap((name) => (scratchName.test(name) ? join(store.path, name) : []))) {
    const writtenAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - writtenAt > dayMilliseconds) await rm(file).catch(() => undefined);
  }
}
