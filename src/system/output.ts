import { constants, existsSync, type Stats } from "node:fs";
import { access, open, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { messageOf, RankscopeError } from "../model/error.ts";
import { unlessStopped, type Watch } from "../model/progress.ts";
import { describeWriteError } from "../model/write-errors.ts";

/** The error for a write to `path` that the system refused, with its cause and cure. */
export function writeFailure(path: string, error: unknown, place = "place"): RankscopeError {
  const reason = messageOf(error).replace(/^E\w+: |, \w+( '.*)?$/gs, "");
  const { cause, cure } = describeWriteError(-((error as NodeJS.ErrnoException).errno ?? 0), place, reason);
  return Object.assign(new RankscopeError(`Cannot write ${path}: ${cause}.`, cure), { cause: error });
}

/** Whether the system refused a write to `target` or to a file in it. A writer also reads, which may fail too. */
function isWriteError(error: unknown, target: string): boolean {
  const { syscall, path, code } = Object(error) as NodeJS.ErrnoException;
  // A reader such as `head` may close its pipe early.
  return code !== "EPIPE" && (path?.startsWith(target) ?? /^(write|close|f)(v|sync|truncate)?$/.test(syscall ?? ""));
}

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
  if (!existsSync(dirname(path))) {
    throw new RankscopeError(`The folder ${dirname(path)} does not exist.`, `Make it, or write ${path} elsewhere.`);
  }
  await access(dirname(path), constants.W_OK).catch((error: unknown) => {
    throw writeFailure(path, error);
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
  const stream = isStream(existing);
  const temporary = stream ? path : join(dirname(path), `.${basename(path).slice(0, 50)}.${crypto.randomUUID()}.part`);
  try {
    // The reader of a pipe may stall, and there is nothing to clear away.
    if (stream) return await unlessStopped(watch, write(path));
    await write(temporary);
    await rename(temporary, path).catch((error: NodeJS.ErrnoException) => {
      if (!existing?.isDirectory()) throw error;
      throw new RankscopeError(
        `${path} is a folder with other contents.`,
        "Remove it, or choose another name with -o.",
      );
    });
  } catch (error) {
    throw isWriteError(error, temporary) ? writeFailure(path, error) : error;
  } finally {
    if (!stream) await rm(temporary, { recursive: true, force: true }).catch(() => undefined);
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
