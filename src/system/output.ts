import { constants, existsSync, type Stats } from "node:fs";
import { access, open, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { messageOf, RankscopeError } from "../model/error.ts";
import { unlessStopped, type Watch } from "../model/progress.ts";

/** Devices and pipes, such as /dev/stdout, are written to, not replaced. */
function isStream(existing: Stats | undefined): boolean {
  return existing !== undefined && !existing.isFile() && !existing.isDirectory();
}

/** What a link leads to, as /dev/stdout does to a file that the shell has opened. */
async function targetOf(path: string): Promise<string> {
  const existing = await stat(path).catch(() => undefined);
  return existing && !isStream(existing) ? realpath(path) : path;
}

/** Gives what is there now. */
async function checkPlace(path: string, replace: boolean): Promise<Stats | undefined> {
  const existing = await stat(path).catch(() => undefined);
  if (isStream(existing)) return existing;
  // Nothing is lost with an empty file, such as mktemp or the shell has just made.
  if (existing && !replace && !(existing.isFile() && existing.size === 0)) {
    throw new RankscopeError(`${path} already exists.`, "Choose another name, or replace it with --force.");
  }
  if (!existsSync(dirname(path))) throw new RankscopeError(`The folder ${dirname(path)} does not exist.`);
  await access(dirname(path), constants.W_OK).catch((error: unknown) => {
    throw new RankscopeError(`Cannot write ${path}: ${messageOf(error)}.`, "Choose another place.");
  });
  return existing;
}

/** Refuses a path that `writeOutput` would refuse, so that no work is done in vain. Gives what is there now. */
export async function checkOutput(path: string, replace: boolean): Promise<Stats | undefined> {
  return checkPlace(await targetOf(path), replace);
}

/** As `checkOutput`, for what will be a file. */
export async function checkOutputFile(path: string, replace: boolean): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw new RankscopeError(`${path} is a folder.`, "Name a file.");
  await checkOutput(path, replace);
}

/**
 * Makes the file or folder `path` whole or not at all: `write` fills a temporary path beside it, which is renamed when
 * it succeeds. What is already there is replaced only when asked, and a folder that holds anything never is.
 */
export async function writeWhole(
  path: string,
  replace: boolean,
  write: (temporary: string) => Promise<void>,
  watch: Watch = {},
): Promise<void> {
  const existing = await checkPlace(path, replace);
  // The reader of a pipe may stall, and there is nothing to clear away.
  if (isStream(existing)) return unlessStopped(watch, write(path));
  const temporary = join(dirname(path), `.${basename(path).slice(0, 100)}.${crypto.randomUUID()}.part`);
  try {
    await write(temporary);
    await rename(temporary, path).catch((error: NodeJS.ErrnoException) => {
      if (!existing?.isDirectory()) throw error;
      throw new RankscopeError(
        `${path} is a folder with other contents.`,
        "Remove it, or choose another name with -o.",
      );
    });
  } finally {
    await rm(temporary, { recursive: true, force: true });
  }
}

/** As `writeWhole`, for a path that the user has chosen. Only there is a link followed, and not itself replaced. */
export async function writeOutput(
  path: string,
  replace: boolean,
  watch: Watch,
  write: (temporary: string) => Promise<void>,
): Promise<void> {
  await writeWhole(await targetOf(path), replace, write, watch);
}

/** As `writeFile`, but the next chunk is made while the system writes this one. */
export async function writeChunks(path: string, chunks: AsyncIterable<string | Uint8Array>): Promise<void> {
  const file = await open(path, "w");
  let writing: Promise<void> | undefined;
  try {
    for await (const chunk of chunks) {
      await writing;
      writing = file.writeFile(chunk);
      // Its failure is thrown when its turn comes.
      writing.catch(() => undefined);
    }
    await writing;
  } finally {
    await file.close();
  }
}
