import { existsSync } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { RankscopeError } from "../model/error.ts";

/**
 * Makes the file or folder `path` whole or not at all: `write` fills a temporary path beside it, which is renamed when
 * it succeeds. What is already there is replaced only when asked, and a folder that holds anything never is.
 */
export async function writeWhole(
  path: string,
  replace: boolean,
  write: (temporary: string) => Promise<void>,
): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  // Devices and pipes, such as /dev/stdout, are written to, not replaced.
  if (existing && !existing.isFile() && !existing.isDirectory()) return write(path);
  if (existing && !replace) {
    throw new RankscopeError(`${path} already exists.`, "Choose another name with -o, or replace it with --force.");
  }
  if (!existsSync(dirname(path))) throw new RankscopeError(`The folder ${dirname(path)} does not exist.`);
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
