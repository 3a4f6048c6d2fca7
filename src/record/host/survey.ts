/** A first look at a job through a bounded sample of its hosts. */
import { RankscopeError } from "../../model/error.ts";
import { sumOf } from "../../model/lists.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import type { Job } from "../find/folder.ts";
import type { FileEntry } from "../storage/files.ts";
import type { HostFile, HostProcess } from "./host-file.ts";
import { isAlive } from "./liveness.ts";
import { hostEntries, readHostFile, scanHosts } from "./scan.ts";

export const mostRanks = 2 ** 21;
/** Enough for the estimate of waiting to learn what calls cost. */
const sampleRanks = 512;
const largestUnconfirmed = 4096;
const sampleBytes = 2 ** 26;

/** Whether a process got through Init, and its record makes sense. */
export function isRank({ info }: HostProcess): boolean {
  const ticking = info.secondsPerTick > 1e-12 && info.secondsPerTick < 1e-5;
  return info.rank >= 0 && info.rank < info.size && info.initLeft > 0 && ticking;
}

/** Settles the size of the world by vote, so that no single damaged record decides how much memory is taken. */
export class SizeVote {
  private readonly votes = new Map<number, number>();

  add(size: number, launcherSize: number): void {
    this.votes.set(size, (this.votes.get(size) ?? 0) + (launcherSize === size ? 2 : 1));
  }

  /** 0 if there is none. A large size needs two witnesses. */
  winner(): number {
    const credible = [...this.votes].filter(([size, votes]) => votes > 1 || size <= largestUnconfirmed);
    return credible.sort(([a, forA], [b, forB]) => forB - forA || a - b)[0]?.[0] ?? 0;
  }
}

/** 0, then the middle, then the quarters and so on, so that the sample is evenly spaced wherever it stops. */
function* spaced(count: number): Generator<number> {
  if (count > 0) yield 0;
  for (let step = 1 << Math.ceil(Math.log2(count)); step > 1; step >>= 1) {
    for (let index = step >> 1; index < count; index += step) yield index;
  }
}

/** The host files of a job. Those of the sample are kept, so a small job is read once, also while it changes. */
export class Survey {
  readonly entries: readonly FileEntry[];
  /** By index into `entries`. */
  sample = new Map<number, HostFile>();
  /** The size of the world. */
  ranks = 0;
  private readonly job: Job;

  private constructor(job: Job) {
    this.job = job;
    this.entries = hostEntries(job.files);
  }

  static async of(job: Job, watch: Watch): Promise<Survey> {
    const survey = new Survey(job);
    const votes = new SizeVote();
    const seen = { ranks: 0, bytes: 0, starting: 0, alive: false };
    for (const index of spaced(survey.entries.length)) {
      if (seen.ranks >= sampleRanks || seen.bytes >= sampleBytes) break;
      await checkpoint(watch, "Reading ranks", 0, 1);
      const file = readHostFile(job.files, survey.entries[index]);
      const ranks = file.processes.filter(isRank);
      for (const { info } of ranks) votes.add(info.size, info.launcherSize);
      if (ranks.length > 0) {
        survey.sample.set(index, file);
        seen.ranks += ranks.length;
        seen.bytes += file.bytes.length;
      } else {
        seen.starting += file.processes.filter(({ info }) => info.rank === -1).length;
        seen.alive ||= file.processes.some((process) => isAlive(job, process));
      }
    }
    survey.sample = new Map([...survey.sample].sort(([a], [b]) => a - b));
    survey.ranks = votes.winner();
    if (survey.ranks === 0) throw noRanks(job, seen.starting, seen.alive);
    if (survey.ranks > mostRanks) {
      throw new RankscopeError(`${job.path} has ${survey.ranks} ranks, and at most ${mostRanks} can be read.`);
    }
    return survey;
  }

  /** The files outside the sample, each with its index. */
  async *rest(): AsyncGenerator<[number, HostFile]> {
    const indices = [...this.entries.keys()].filter((index) => !this.sample.has(index));
    const entries = indices.map((index) => this.entries[index]);
    let done = 0;
    for await (const file of scanHosts(this.job.files, {}, entries)) yield [indices[done++], file];
  }

  /** A guess at how many times the sample the whole job is. */
  growth(): number {
    return sumOf(this.entries, ({ bytes }) => bytes) / sumOf(this.sample.values(), ({ bytes }) => bytes.length);
  }

  /** A file outside the sample is valid only until the same reader reads the next. */
  reader(): (index: number) => HostFile {
    let spare: ArrayBufferLike | undefined;
    return (index) => {
      const kept = this.sample.get(index);
      if (kept) return kept;
      const file = readHostFile(this.job.files, this.entries[index], spare);
      spare = file.bytes.buffer;
      return file;
    };
  }

  belongs(process: HostProcess): boolean {
    return isRank(process) && process.info.size === this.ranks;
  }
}

function noRanks(job: Job, starting: number, alive: boolean): RankscopeError {
  if (alive)
    return new RankscopeError(`No rank of ${job.path} has returned from MPI_Init yet.`, "Try again in a moment.");
  if (starting === 0) {
    return new RankscopeError(
      `${job.path} holds no readable rank: its host files are empty or damaged.`,
      "The job may have been killed as it started, its disk may have been full, or the files were copied only in part.",
    );
  }
  return new RankscopeError(
    `No rank of ${job.path} returned from MPI_Init, though ${starting} entered it.`,
    "MPI failed or hung while starting. See the job's own output, and check that the launcher belongs to the program's MPI.",
  );
}
