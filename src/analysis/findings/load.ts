/** Which ranks have more work than the rest over the whole run, and in which region. */

import type { Profile } from "../../model/profile.ts";
import { formatSeconds } from "../../model/units.ts";
import { ranksDo } from "../../model/words.ts";
import type { Spread } from "../results.ts";
import { meanOf, ranksWhere, spreadOf } from "../spread.ts";
import { type Facts, meanOver } from "./facts.ts";

export interface Load {
  /** Each rank's time outside MPI or in MPI-IO: what can make it late. */
  readonly work: Float64Array;
  /** Each rank's time in independent MPI-IO, and whether `work` holds it. */
  readonly inFiles: Float64Array;
  readonly withFiles: boolean;
  readonly spread: Spread;
  /** What an even share of the work would save. */
  readonly excess: number;
  /** The ranks nearer to the most loaded than to the mean; none if `excess` is small. */
  readonly late: readonly number[];
  readonly isLate: (rank: number) => boolean;
  /** The mean work of the ranks that are not late. */
  readonly usual: number;
}

export function loadOf({ profile, times, least }: Facts): Load | null {
  const { calls, functions } = profile;
  const inFiles = new Float64Array(times.useful.length);
  // Time in collective I/O evens out, and so hides, an imbalance.
  const isFile = Uint8Array.from(functions, ({ kind, collective }) => Number(kind === "file" && !collective));
  for (let row = 0; row < calls.length; row++) {
    if (isFile[calls.function[row]] && calls.rank[row] >= 0) inFiles[calls.rank[row]] += calls.seconds[row] || 0;
  }
  const work = times.useful.map((useful, rank) => useful + inFiles[rank]);
  const [plain, withFiles] = [spreadOf(times.useful), spreadOf(work)];
  if (!plain || !withFiles || times.ranks < 2) return null;
  const filesMatter = withFiles.max - withFiles.mean > 1.25 * (plain.max - plain.mean);
  const [chosen, spread] = filesMatter ? [work, withFiles] : [times.useful, plain];
  const excess = spread.max - spread.mean;
  const isLate = (rank: number): boolean => excess >= least && chosen[rank] > spread.mean + excess / 2;
  const usual = meanOf(chosen.filter((_, rank) => !isLate(rank)));
  const late = ranksWhere(chosen, (_, rank) => isLate(rank));
  return { work: chosen, inFiles, withFiles: filesMatter, spread, excess, late, isLate, usual };
}

/** The time for which each rank's main thread was blocked outside MPI, or 0 without samples. */
function blockedTimes({ ranks, samples }: Profile): Float64Array {
  const blocked = new Float64Array(ranks.length);
  const threads = samples?.threads;
  for (let row = 0; threads && row < threads.length; row++) {
    if (threads.thread[row] === 0) blocked[threads.rank[row]] = threads.blockedSeconds[row];
  }
  return blocked;
}

/** As in "rank 1 computes for 2 s". That is not said of ranks that mostly sleep, or wait for files or locks. */
export function workOf({ profile }: Facts, { work, withFiles }: Load, ranks: readonly number[]): string {
  const seconds = formatSeconds(meanOver(ranks, work));
  if (withFiles) return `${ranksDo(ranks, "work")} for ${seconds} (with MPI-IO)`;
  const isBlocked = meanOver(ranks, blockedTimes(profile)) > meanOver(ranks, work) / 2;
  return `${isBlocked ? `${ranksDo(ranks, "stay")} outside MPI` : ranksDo(ranks, "compute")} for ${seconds}`;
}

/** The innermost region that holds most of the late ranks' extra work, or -1. */
export function regionOfExcess({ profile, times }: Facts, load: Load): number {
  const { regions, regionTree } = profile;
  if (!regions || load.late.length === 0) return -1;
  const extra = new Float64Array(regionTree.length);
  const others = times.ranks - load.late.length;
  for (let row = 0; row < regions.length; row++) {
    const weight = load.isLate(regions.rank[row]) ? 1 / load.late.length : -1 / others;
    extra[regions.region[row]] += weight * (regions.seconds[row] - regions.mpiSeconds[row]);
  }
  const most = (meanOver(load.late, load.work) - load.usual) / 2;
  // Children come after their parents.
  return extra.findLastIndex((seconds) => seconds > most);
}
