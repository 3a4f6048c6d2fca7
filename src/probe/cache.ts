import { createHash } from "node:crypto";
import { constants, existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { mkdtemp, readdir, rm, stat } from "node:fs/promises";
import { homedir, constants as system, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf, RankscopeError } from "../model/error.ts";
import { writeFailure } from "../system/output.ts";
import { permits } from "./discover/files.ts";
import { type Exposure, exposuresOf, isOwnFolder } from "./exposure.ts";

const elsewhere = "Set RANKSCOPE_CACHE to a folder of your own that the compute nodes can see.";

export interface Cache {
  readonly folder: string;
  /** Why it is not where the user would look for it. */
  readonly moved: string | null;
  /** A folder above it that some others can change, such as a project's. */
  readonly shared: string | null;
}

interface Place {
  readonly folder: string;
  /** The user asked for it. */
  readonly named?: true;
  /** It is within the folder that the user would expect, so the same nodes see it. */
  readonly expected: boolean;
}

/** `null` for a user with neither `HOME` nor an account, as in some containers. */
function homeFolder(): string | null {
  try {
    return homedir() ? resolve(homedir()) : null;
  } catch {
    return null;
  }
}

/** Best first. */
function places(): Place[] {
  const { RANKSCOPE_CACHE, XDG_CACHE_HOME } = process.env;
  const own = `rankscope-${process.getuid?.()}`;
  const home = homeFolder();
  const caches = XDG_CACHE_HOME || (home && join(home, ".cache"));
  const named = RANKSCOPE_CACHE ? [resolve(RANKSCOPE_CACHE), resolve(RANKSCOPE_CACHE, own)] : [];
  const found = named.map((folder): Place => ({ folder, named: true, expected: true }));
  if (caches) found.push({ folder: resolve(caches, "rankscope"), expected: !RANKSCOPE_CACHE });
  if (home) found.push({ folder: join(home, ".rankscope"), expected: !RANKSCOPE_CACHE && !XDG_CACHE_HOME });
  return [...found, { folder: resolve(tmpdir(), own), expected: false }];
}

function realHome(): string | null {
  const home = homeFolder();
  return home && existsSync(home) ? realpathSync(home) : null;
}

/** As for ssh, what lies above the home does not count: whoever can replace that has the account anyway. */
function exposuresBelowHome(folder: string): Exposure[] {
  const [given, home] = [homeFolder(), realHome()];
  const above = given && home ? exposuresOf(given).map(({ path }) => path) : [];
  return exposuresOf(folder).filter(({ path }) => path === home || !above.includes(path));
}

/** Makes the folder. Gives what is wrong with it, if anything. */
function faultOf({ folder, named }: Place): string | null {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    const fault = `Cannot make the cache folder: ${messageOf(error)}.`;
    if (named) throw new RankscopeError(fault, elsewhere);
    return fault;
  }
  if (!isOwnFolder(folder)) return `Other users can change the cache folder ${folder}.`;
  // To name a folder of a project is to trust that project.
  const open = exposuresBelowHome(folder).find(({ path, to }) => to === "anybody" || !(named || path === realHome()));
  return open ? `Other users can change ${open.path}, and so replace the cache folder ${folder}.` : null;
}

/** Where built probes are kept. It holds code that jobs load, so a place that strangers can change is passed over. */
export function findCache(): Cache {
  const faults: string[] = [];
  for (const place of places()) {
    const fault = faultOf(place);
    if (fault) faults.push(fault);
    else {
      const { folder } = place;
      const why = faults[0] ?? "You have no home folder.";
      const moved = place.expected ? null : `${why} Probes are kept in ${folder} instead.\n${elsewhere}`;
      return { folder, moved, shared: exposuresBelowHome(folder).at(-1)?.path ?? null };
    }
  }
  throw new RankscopeError(faults.join("\n"), elsewhere);
}

export function cacheFolder(): string {
  return findCache().folder;
}

/** What compilers and linkers print when the system refuses a write, and the system's number for it. */
const toolComplaints = [
  [/No space left on device/i, system.errno.ENOSPC],
  [/quota exceeded/i, system.errno.EDQUOT],
  [/File too large|File size limit exceeded/i, system.errno.EFBIG],
] as const;

/**
 * Runs `write`, which adds something to the cache, and gives a failed write its path and cure. A cache that cannot be
 * written is refused no earlier, since compute nodes may have the home folder read-only and only need to read it.
 */
export async function writeInCache<T>(cache: string, write: () => Promise<T>): Promise<T> {
  if (!permits(cache, constants.W_OK)) {
    throw new RankscopeError(`The cache folder ${cache} lacks what this job needs, and is read-only here.`, elsewhere);
  }
  return write().catch((error: unknown) => {
    const errno = toolComplaints.find(([text]) => text.test(messageOf(error)))?.[1];
    const refusal = errno ? { errno: -errno } : error instanceof RankscopeError ? error.cause : error;
    if (!errno && !Object(refusal).syscall) throw error;
    const { message, cure } = writeFailure(`to the cache folder ${cache}`, refusal);
    throw new RankscopeError(message, `${cure}\n${elsewhere}`);
  });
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
