import { createHash } from "node:crypto";
import { mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, RankscopeError } from "../model/error.ts";

const elsewhere = "Set RANKSCOPE_CACHE to a folder of your own that the compute nodes can see.";

/** Where built probes are kept. It holds code that jobs load, so no other user may be able to change it. */
export function cacheFolder(): string {
  const { RANKSCOPE_CACHE, XDG_CACHE_HOME } = process.env;
  const folder = resolve(RANKSCOPE_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "rankscope"));
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new RankscopeError(`Cannot make the cache folder: ${messageOf(error)}.`, elsewhere);
  }
  const { uid, mode } = statSync(folder);
  if (uid !== process.getuid?.() || mode & 0o022) {
    throw new RankscopeError(
      `Other users can change the cache folder ${folder}.`,
      `Make it private (chmod 700). ${elsewhere}`,
    );
  }
  return folder;
}

export function digest(parts: readonly (string | Uint8Array)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest("hex").slice(0, 20);
}

/** Changes whenever the file does, and costs no reading. */
export function fileStamp(path: string): string {
  const facts = statSync(path, { throwIfNoEntry: false });
  return facts ? `${path} ${facts.ino} ${facts.size} ${facts.ctimeMs}` : path;
}
