/**
 * Finds the jobs under the paths that `collect` is given. Below those paths, anything may be another user's work, so no
 * link is followed.
 */
import { createHash } from "node:crypto";
import { realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { RankscopeError } from "../model/error.ts";
import { checkpoint, type Watch } from "../model/progress.ts";
import { isHostFile } from "../record/host/scan.ts";
import { statOf } from "../record/storage/files.ts";
import { type Job, jobsFolder } from "../record/storage/job.ts";
import { type RunRecord, readRunRecord, runRecordName } from "../record/storage/run-record.ts";
import { type Entry, entriesIn, untrustedFiles } from "../record/storage/untrusted.ts";
import { symbolsName } from "../record/symbols/store.ts";

export interface Source {
  readonly path: string;
  /** The id of the user who owns it. */
  readonly owner: number;
  /** A hash of its path and of its files' sizes and times. What has a stamp that the store knows is not read again. */
  readonly stamp: string;
  /** For a job's folder. Any other source is a packed run or a profile to import. */
  readonly job?: Job;
  /** It was found by an ending such as `.json`, and may well be no profile at all. */
  readonly isGuess?: boolean;
}

/** What the jobs in RUN/jobs have in common. */
interface Surroundings {
  readonly run: string;
  readonly launch: RunRecord | null;
  readonly alone: boolean;
}

const profileName = /\.(darshan|mpip|ipm\.xml|rankscope\.tgz)$|^tauprofile\.xml$/i;
const possibleName = /\.(json|xml|tgz|tar\.gz)$/i;
const tauName = /^(profile(\.\d+){3}|MULTI__.*)$/;
const mostDepth = 32;

export function shortHash(parts: unknown): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 20);
}

function sourceOf(path: string, { uid }: Stats, files: readonly Entry[]): Source {
  return { path, owner: uid, stamp: shortHash([path, files.map(({ stats }) => [stats.size, stats.mtimeMs])]) };
}

function linkRefusal(path: string): RankscopeError {
  return new RankscopeError(`${path} is a link, and links inside a run or a folder of runs are not followed.`);
}

function refuseLinks(folder: string, entries: readonly Entry[]): void {
  const link = entries.find(({ stats }) => stats.isSymbolicLink());
  if (link) throw linkRefusal(join(folder, link.name));
}

function surroundingsOf(run: string, stats: Stats, entries: readonly Entry[]): Surroundings {
  const launch = readRunRecord(untrustedFiles(run, entries, stats.uid));
  const jobs = launch ? entriesIn(join(run, jobsFolder)).filter((entry) => entry.stats.isDirectory()) : [];
  return { run, launch, alone: jobs.length === 1 };
}

class Finder {
  readonly sources: Source[] = [];

  constructor(
    private readonly watch: Watch,
    private readonly skip: (path: string, error: unknown) => void,
  ) {}

  /** The user chose this path, so it may be a link, and a file of any name. */
  async addChosen(path: string): Promise<void> {
    const stats = statOf(path);
    if (!stats) throw new RankscopeError(`${path} does not exist.`);
    if (!stats.isDirectory()) {
      this.sources.push(sourceOf(path, stats, [{ name: path, stats }]));
      return;
    }
    const isJob = basename(dirname(realpathSync(path))) === jobsFolder;
    const run = dirname(dirname(realpathSync(path)));
    await this.addFolder(path, stats, 0, isJob ? surroundingsOf(run, statSync(run), entriesIn(run)) : undefined);
  }

  private async addFolder(path: string, stats: Stats, depth: number, around?: Surroundings): Promise<void> {
    await checkpoint(this.watch, "Looking for runs", this.sources.length, 0);
    if (depth > mostDepth) throw new RankscopeError(`${path} lies more than ${mostDepth} folders deep.`);
    const entries = entriesIn(path);
    const [hosts, profiles] = [entries.filter(isHostFile), entries.filter(({ name }) => tauName.test(name))];
    if (hosts.length > 0) await this.attempt(path, () => this.addJob(path, stats, entries, around));
    else if (profiles.length > 0) await this.attempt(path, () => this.addTauFolder(path, stats, profiles));
    // A job that is only starting has no records either, but nobody has looked up its symbols yet.
    else if (around && entries.some(({ name }) => name === symbolsName))
      throw new RankscopeError(`${path} is damaged. The records of its hosts are missing.`);
    const isRun = entries.some(({ name }) => name === runRecordName);
    for (const entry of entries) {
      const inner = join(path, entry.name);
      const isJobs = isRun && entry.name === jobsFolder;
      await this.attempt(inner, async () => {
        if (entry.stats.isSymbolicLink()) {
          const looksLikeRun = isJobs || basename(path) === jobsFolder || /\.rankscope$/.test(entry.name);
          if (looksLikeRun || profileName.test(entry.name)) throw linkRefusal(inner);
        } else if (entry.stats.isDirectory() && !tauName.test(entry.name)) {
          const ofJobs = basename(path) === jobsFolder ? around : undefined;
          await this.addFolder(inner, entry.stats, depth + 1, isJobs ? surroundingsOf(path, stats, entries) : ofJobs);
        } else if (entry.stats.isFile() && !isRun && hosts.length + profiles.length === 0) this.addFile(inner, entry);
      });
    }
  }

  private addJob(folder: string, stats: Stats, entries: readonly Entry[], around?: Surroundings): void {
    const hosts = entries.filter(isHostFile);
    refuseLinks(folder, hosts);
    const path = around?.alone ? around.run : folder;
    const files = untrustedFiles(folder, entries, stats.uid);
    const job = { name: basename(folder), path, files, launch: around?.launch ?? null, alone: around?.alone ?? false };
    this.sources.push({ ...sourceOf(path, stats, hosts), job });
  }

  private addTauFolder(path: string, stats: Stats, profiles: readonly Entry[]): void {
    refuseLinks(path, profiles);
    for (const { name, stats } of profiles)
      if (stats.isDirectory()) refuseLinks(join(path, name), entriesIn(join(path, name)));
    this.sources.push(sourceOf(path, stats, profiles));
  }

  private addFile(path: string, entry: Entry): void {
    const isGuess = !profileName.test(entry.name);
    if (!isGuess || possibleName.test(entry.name))
      this.sources.push({ ...sourceOf(path, entry.stats, [entry]), isGuess });
  }

  async attempt(path: string, work: () => void | Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.watch.signal?.throwIfAborted();
      this.skip(path, error);
    }
  }
}

/** The sources under one path, by name. What cannot be searched is passed to `skip`, and the search goes on. */
export async function findSources(
  path: string,
  watch: Watch,
  skip: (path: string, error: unknown) => void,
): Promise<Source[]> {
  const finder = new Finder(watch, skip);
  await finder.attempt(resolve(path), () => finder.addChosen(resolve(path)));
  return finder.sources;
}
