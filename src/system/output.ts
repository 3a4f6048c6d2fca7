import { constants, existsSync, type Stats } from "node:fs";
import { access, open, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { messageOf, RankscopeError } from "../model/error.ts";

/** Devices and pipes, such as /dev/stdout, are written to, not replaced. */
function isStream(existing: Stats | undefined): boolean {
  return existing !== undefined && !existing.isFile() && !existing.isDirectory();
}

/** Refuses a path that `writeWhole` would refuse, so that no work is done in vain. Gives what is there now. */
export async function checkOutput(path: string, replace: boolean): Promise<Stats | undefined> {
  const existing = await stat(path).catch(() => undefined);
  if (isStream(existing)) return existing;
  if (existing && !replace) {
    throw new RankscopeError(`${path} already exists.`, "Choose another name with -o, or replace it with --force.");
  }
  if (!existsSync(dirname(path))) throw new RankscopeError(`The folder ${dirname(path)} does not exist.`);
  await access(dirname(path), constants.W_OK).catch((error: unknown) => {
    throw new RankscopeError(`Cannot write ${path}: ${messageOf(error)}.`, "Choose another place with -o.");
  });
  return existing;
}

/** As `checkOutput`, for what will be a file. */
export async function checkOutputFile(path: string, replace: boolean): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw new RankscopeError(`${path} is a folder.`, "Name a file with -o.");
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
): Promise<void> {
  const existing = await checkOutput(path, replace);
  if (isStream(existing)) return write(path);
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
