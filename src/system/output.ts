import { constants, existsSync, type Stats } from "node:fs";
import { access, rename, rm, stat } from "node:fs/promises";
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
