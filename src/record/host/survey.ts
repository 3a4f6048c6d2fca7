/** A first look at a job, through a bounded sample of its hosts. */
import { RankscopeError } from "../../model/error.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { sampledRanks } from "../../model/table.ts";
import type { FileEntry } from "../storage/files.ts";
import type { Job } from "../storage/job.ts";
import type { HostFile, HostProcess } from "./host-file.ts";
import { isAlive } from "./liveness.ts";
import { hostEntries, readHostFile } from "./scan.ts";

export const mostRanks = 2 ** 21;
const largestUnconfirmed = 4096;
const sampleBytes = 2 ** 26;

export interface Survey {
  /** All host files of the job. */
  readonly entries: readonly FileEntry[];
  /** By index into `entries`. These files stay in memory, so a small job is read only once, also while it changes. */
  readonly sample: ReadonlyMap<number, HostFile>;
  /** The size of MPI_COMM_WORLD. */
  readonly ranks: number;
}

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

  /** 0 if there is none. A large size needs two votes. */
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

/** Throws if the job has no rank that can be read, or too many. */
export async function surveyJob(job: Job, watch: Watch): Promise<Survey> {
  const entries = hostEntries(job.files);
  const sample: [number, HostFile][] = [];
  const votes = new SizeVote();
  const seen = { ranks: 0, bytes: 0, starting: 0, alive: false };
  for (const index of spaced(entries.length)) {
    if (seen.ranks >= sampledRanks || seen.bytes >= sampleBytes) break;
    await checkpoint(watch, "Reading ranks", 0, 1);
    const file = readHostFile(job.files, entries[index]);
    const ranks = file.processes.filter(isRank);
    for (const { info } of ranks) votes.add(info.size, info.launcherSize);
    if (ranks.length > 0) {
      sample.push([index, file]);
      seen.ranks += ranks.length;
      seen.bytes += file.bytes.length;
    } else {
      seen.starting += file.processes.filter(({ info }) => info.rank === -1).length;
      seen.alive ||= file.processes.some((process) => isAlive(job, process));
    }
  }
  const ranks = votes.winner();
  if (ranks === 0) throw noRanks(job, seen.starting, seen.alive);
  if (ranks > mostRanks)
    throw new RankscopeError(`${job.path} has ${ranks} ranks, and at most ${mostRanks} can be read.`);
  return { entries, sample: new Map(sample.sort(([a], [b]) => a - b)), ranks };
}

function noRanks(job: Job, starting: number, alive: boolean): RankscopeError {
  if (alive)
    return new RankscopeError(`No rank of ${job.path} has returned from MPI_Init yet.`, "Try again in a moment.");
  if (starting === 0) {
    return new RankscopeError(
      `${job.path} holds no readable data of any rank: its files are empty or damaged.`,
      "The job may have been killed as it started, its disk may have been full, or the files were copied only in part.",
    );
  }
  return new RankscopeError(
    `No rank of ${job.path} returned from MPI_Init, though ${starting} entered it.`,
    "MPI failed or hung while starting. See the job's own output, and check that the launcher belongs to the program's MPI.",
  );
}
