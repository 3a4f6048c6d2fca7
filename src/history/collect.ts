/** Reads jobs one at a time, and adds their summaries to a store in batches. */
import { spawnSync } from "node:child_process";
import { NotAProfile } from "../formats/foreign.ts";
import { messageOf, RankscopeError } from "../model/error.ts";
import { checkpoint, type ReadOptions } from "../model/progress.ts";
import { partOfRun } from "../model/regions.ts";
import { packedRun } from "../record/find/folder.ts";
import type { Job } from "../record/storage/job.ts";
import type { SymbolStore } from "../record/symbols/store.ts";
import { addJobs, storedStamps } from "./add.ts";
import { type Engine, withEngine } from "./engine.ts";
import { importedProgram, recordedProgram } from "./program.ts";
import type { StoredJob } from "./schema.ts";
import { findSources, type Source } from "./sources.ts";
import { openOrMakeStore, type PrivatePart, type Store, tidyStore } from "./store.ts";
import { type Analysed, summaryOf } from "./summary.ts";

export interface CollectOptions extends ReadOptions {
  /** What to leave out of these jobs. A store that this call makes leaves it out of all later ones too. */
  readonly omit?: readonly PrivatePart[];
}

export interface Collected {
  /** Jobs that are new in the store, and jobs that it already held. */
  readonly added: number;
  readonly known: number;
  /** The paths of jobs that still run. A later call adds them. */
  readonly running: readonly string[];
  /** What could not be read. Each message names its path. */
  readonly skipped: readonly { readonly path: string; readonly message: string }[];
}

/** Opens a recorded job, or imports the profile at a path, and makes its report. */
export type Analyse = (source: Job | string, options: ReadOptions) => Promise<Analysed>;

/** A kill loses no more work than one batch. */
const batchLimit = { jobs: 2000, milliseconds: 30_000 };

/** What is kept for each user. One user's symbols never name the code of another's runs. */
interface User {
  readonly name: string;
  readonly symbols: SymbolStore;
}

class Collector {
  readonly result = { added: 0, known: 0, running: [] as string[], skipped: [] as Collected["skipped"][number][] };
  private readonly users = new Map<number, User>();
  private batch: StoredJob[] = [];

  constructor(
    private readonly store: Store,
    private readonly analyse: Analyse,
    private readonly options: CollectOptions,
  ) {}

  async collect(engine: Engine, paths: readonly string[]): Promise<void> {
    const sources = await this.find(paths);
    const stamps = await storedStamps(
      engine,
      this.store,
      sources.map(({ stamp }) => stamp),
    );
    let savedAt = Date.now();
    for (const [done, source] of sources.entries()) {
      await checkpoint(this.options, "Collecting", done, sources.length);
      if (stamps.has(source.stamp)) this.result.known++;
      else await this.read(source);
      if (this.batch.length < batchLimit.jobs && Date.now() - savedAt < batchLimit.milliseconds) continue;
      await this.save(engine);
      savedAt = Date.now();
    }
    await this.save(engine);
  }

  private async find(paths: readonly string[]): Promise<Source[]> {
    const found: Source[][] = [];
    for (const path of paths) {
      const { length } = this.result.skipped;
      const sources = await findSources(path, this.options, (inner, error) => this.skip(inner, error));
      if (sources.length === 0 && this.result.skipped.length === length) this.skip(path, `${path} holds no MPI job.`);
      found.push(sources);
    }
    return found.flat();
  }

  private async read(source: Source): Promise<void> {
    try {
      const packed = source.job ? null : await packedRun(source.path);
      for (const job of packed?.jobs ?? [source.job]) await this.summarise(source, job);
    } catch (error) {
      this.options.signal?.throwIfAborted();
      if (!(source.isGuess && error instanceof NotAProfile)) this.skip(source.path, error);
    }
  }

  private async summarise({ path, owner, stamp }: Source, job: Job | undefined): Promise<void> {
    const user = this.userOf(owner);
    const { signal, symbolFolders } = this.options;
    const analysed = await this.analyse(job ? { ...job, sharedSymbols: user.symbols } : path, {
      signal,
      symbolFolders,
    });
    const { run, notes } = analysed.profile;
    if (run.status === "running" && job) {
      this.result.running.push(path);
      return;
    }
    const damage = notes.find(({ kind }) => kind === "damaged");
    if (damage)
      throw new RankscopeError(`${path} is damaged. ${damage.message.replace(" What is intact was read.", "")}`);
    if (partOfRun(run) !== null) throw new RankscopeError(`${path} holds only the part of a run ${partOfRun(run)}.`);
    const program = job ? recordedProgram(job) : importedProgram(analysed.profile);
    const omit = [...this.store.omit, ...(this.options.omit ?? [])];
    this.batch.push(summaryOf(analysed, { run: job?.path ?? path, stamp, user: user.name, program }, omit));
  }

  private async save(engine: Engine): Promise<void> {
    const added = await addJobs(engine, this.store, this.batch);
    this.result.added += added;
    this.result.known += this.batch.length - added;
    this.batch = [];
  }

  private skip(path: string, error: unknown): void {
    const message = messageOf(error);
    this.result.skipped.push({ path, message: message.includes(path) ? message : `${path}: ${message}` });
  }

  /** `id` knows the users of a directory service, which /etc/passwd does not list. A user without a name is a number. */
  private userOf(uid: number): User {
    const lookUp = (): string => spawnSync("id", ["-nu", `${uid}`], { encoding: "utf8" }).stdout?.trim() || `${uid}`;
    const user = this.users.get(uid) ?? { name: lookUp(), symbols: new Map() };
    this.users.set(uid, user);
    return user;
  }
}

export function collectInto(
  path: string,
  runs: readonly string[],
  analyse: Analyse,
  options: CollectOptions,
): Promise<Collected> {
  return withEngine(path, options, async (engine) => {
    const store = await openOrMakeStore(path, options.omit ?? []);
    await tidyStore(store);
    const collector = new Collector(store, analyse, options);
    await collector.collect(engine, runs);
    return collector.result;
  });
}
