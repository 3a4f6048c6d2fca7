import { createHash } from "node:crypto";
import { mkdirSync, statSync } from "node:fs";
import { mkdtemp, readdir, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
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

const buildMark = ".building-";
/** Another host may be compiling in the same cache, so only age shows that a build was killed. */
const abandonedMilliseconds = 3_600_000;

/** Makes a folder in which to build what will become `home`, and clears away those of killed builds. */
export async function buildFolder(home: string): Promise<string> {
  const cache = dirname(home);
  const removeIfAbandoned = async (path: string): Promise<void> => {
    if (Date.now() - (await stat(path)).mtimeMs > abandonedMilliseconds) await rm(path, { recursive: true });
  };
  const builds = (await readdir(cache)).filter((name) => name.includes(buildMark));
  await Promise.allSettled(builds.map((name) => removeIfAbandoned(join(cache, name))));
  return mkdtemp(home + buildMark);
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
