/** Each rank's time, within a selection of code, and the ranks that stand out. */

import type { Profile } from "../../model/profile.ts";
import { activityOf, queuedOutsideMpi } from "../compute/activity.ts";
import { medianOf, ranksWhere } from "../spread.ts";
import { rankTimes } from "../times.ts";
import type { WithFileTime } from "./file-time.ts";
import { type Filter, pathMask, stackMask } from "./narrow.ts";
import type { RankOrder } from "./rank-order.ts";

/** Indexed by rank; NaN where unknown. `total` is computing, MPI and paused time together. */
export interface TimesByRank {
  readonly total: Float64Array;
  readonly computing: Float64Array;
  readonly mpi: Float64Array;
  /** Two parts of `mpi`: waiting, and MPI-IO. The rest is moving data. */
  readonly waiting: Float64Array;
  readonly file: Float64Array;
  /** From samples: four parts of `computing`, and the time in MPI in which the main thread had no CPU. */
  readonly blocked?: Float64Array;
  readonly idle?: Float64Array;
  readonly queued?: Float64Array;
  readonly overhead?: Float64Array;
  readonly queuedInMpi?: Float64Array;
}

function sumByRank(
  profile: Profile,
  rank: Int32Array,
  values: Float64Array,
  keep: (row: number) => boolean,
): Float64Array {
  const sums = Float64Array.from(profile.ranks.recorded, (recorded) => (recorded ? 0 : Number.NaN));
  for (let row = 0; row < rank.length; row++) {
    if (rank[row] >= 0 && keep(row)) sums[rank[row]] += values[row];
  }
  return sums;
}

function timesInCalls(
  profile: Profile,
  rows: Pick<Profile["calls"], "rank" | "seconds" | "waitSeconds">,
  keep: (row: number) => boolean,
  functionOf: (row: number) => number,
): TimesByRank {
  const unknown = new Float64Array(profile.run.ranks).fill(Number.NaN);
  if (rows.rank.every((rank) => rank < 0))
    return { total: unknown, computing: unknown, mpi: unknown, waiting: unknown, file: unknown };
  const mpi = sumByRank(profile, rows.rank, rows.seconds, keep);
  const waiting = profile.run.waitMethod ? sumByRank(profile, rows.rank, rows.waitSeconds, keep) : unknown;
  const usesFile = (row: number): boolean => keep(row) && profile.functions[functionOf(row)].kind === "file";
  const busy = rows.seconds.map((seconds, row) => seconds - (rows.waitSeconds[row] || 0));
  const file = sumByRank(profile, rows.rank, busy, usesFile);
  return { total: mpi, computing: unknown, mpi, waiting, file };
}

function fileColumn(table: WithFileTime<{ readonly length: number }>): Float64Array {
  return table.fileSeconds ?? new Float64Array(table.length);
}

/** Adds the samples in the selection, of all threads, as computing. */
function withSamples(profile: Profile, selection: Filter, inCalls: TimesByRank): TimesByRank {
  if (!profile.samples) return inCalls;
  const { rank, stack, seconds } = profile.samples.stackRanks;
  const chosen = stackMask(profile, selection);
  const activities = profile.samples.stacks.map((one, id) => (chosen[id] ? activityOf(one) : "idle"));
  const sum = (...wanted: string[]): Float64Array =>
    sumByRank(profile, rank, seconds, (row) => wanted.includes(activities[stack[row]]));
  const computing = sum("computing", "blocked", "gpu");
  return {
    ...inCalls,
    computing,
    blocked: sum("blocked", "gpu"),
    total: computing.map((own, at) => own + (inCalls.mpi[at] || 0)),
  };
}

/** What kept each rank's main thread from running the program. `outside` is its time outside MPI. */
function stalls(
  profile: Profile,
  outside: Float64Array,
): Pick<TimesByRank, "blocked" | "idle" | "queued" | "overhead" | "queuedInMpi"> {
  const threads = profile.samples?.threads;
  if (!threads) return {};
  const ofMain = (seconds: Float64Array): Float64Array =>
    sumByRank(profile, threads.rank, seconds, (row) => threads.thread[row] === 0);
  const queued = threads.queuedSeconds.map((_, row) => queuedOutsideMpi(threads, row, outside[threads.rank[row]]));
  return {
    blocked: ofMain(threads.blockedSeconds),
    idle: ofMain(threads.idleSeconds),
    queued: ofMain(queued),
    overhead: ofMain(threads.probeSeconds),
    queuedInMpi: ofMain(threads.queuedSeconds.map((all, row) => all - queued[row])),
  };
}

/** Whether the tables of calls and regions are too coarse for a selection. */
export function needsPathRanks({ paths, code, function: name, region }: Filter): boolean {
  return paths !== undefined || code !== undefined || (name !== undefined && region !== undefined);
}

/** Each rank's time in the selected code. A selection of ranks is ignored, so that ranks can be compared with all others. */
export function timesWithin(profile: Profile, selection: Filter): TimesByRank {
  const { ranks, calls, pathRanks, regions } = profile;
  if (needsPathRanks(selection)) {
    const chosen = pathMask(profile, selection);
    const rows = pathRanks ?? { ...calls, rank: new Int32Array(), path: new Int32Array() };
    // Init and Finalize lie outside the wall time, and so outside the time of the functions that call them.
    const isLifecycle = (path: number): boolean =>
      profile.functions[profile.paths?.[path].function ?? -1]?.kind === "lifecycle";
    const inCalls = timesInCalls(
      profile,
      rows,
      (row) => chosen[rows.path[row]] === 1 && !(selection.code !== undefined && isLifecycle(rows.path[row])),
      (row) => profile.paths?.[rows.path[row]].function ?? 0,
    );
    return selection.function === undefined && !selection.paths ? withSamples(profile, selection, inCalls) : inCalls;
  }
  if (selection.function !== undefined) {
    return timesInCalls(
      profile,
      calls,
      (row) => profile.functions[calls.function[row]].name === selection.function,
      (row) => calls.function[row],
    );
  }
  if (selection.region !== undefined && regions) {
    const [total, mpi, waiting, file] = [
      regions.seconds,
      regions.mpiSeconds,
      regions.waitSeconds,
      fileColumn(regions),
    ].map((column) => sumByRank(profile, regions.rank, column, (row) => regions.region[row] === selection.region));
    return { total, computing: total.map((seconds, rank) => Math.max(0, seconds - mpi[rank])), mpi, waiting, file };
  }
  const total = ranks.wallSeconds.map((wall, rank) => (Number.isNaN(wall) ? ranks.mpiSeconds[rank] : wall));
  const computing = rankTimes(profile).useful;
  return {
    total,
    computing,
    ...stalls(profile, computing),
    mpi: ranks.mpiSeconds,
    waiting: ranks.waitSeconds,
    file: fileColumn(ranks),
  };
}

/** 3.5 standard deviations of a normal distribution, in median absolute deviations. */
const deviations = 3.5 * 1.4826;
/** An outlier also differs by this share of the median total, so that tiny differences between even ranks do not count. */
const leastShare = 0.05;

export interface Outliers {
  /** What they were judged by: computing time, or where there is none, time in MPI. */
  readonly by: "computing" | "mpi";
  readonly median: number;
  /** For each outlier, its seconds above (positive) or below (negative) the median. It is 0 for the other ranks. */
  readonly excess: Float64Array;
}

/** Ranks that never ran the selected code take no part: they are no outliers, and they do not move the median. */
export function findOutliers(times: TimesByRank): Outliers {
  const by = times.computing.every(Number.isNaN) ? "mpi" : "computing";
  const takingPart = (values: Float64Array): Float64Array =>
    values.map((value, rank) => (times.total[rank] > 0 ? value : Number.NaN));
  const values = takingPart(times[by]);
  const middle = medianOf(values);
  const scatter = medianOf(values.map((value) => Math.abs(value - middle)));
  const limit = Math.max(deviations * scatter, leastShare * medianOf(takingPart(times.total)));
  const excess = values.map((value) => (Math.abs(value - middle) > limit ? value - middle : 0));
  return { by, median: middle, excess };
}

export type MeanTimes = Readonly<Record<keyof TimesByRank, number>>;

/** Over the ranks at positions `from` up to `to` for which each metric is known. */
export function meanTimes(times: TimesByRank, { rankAt }: RankOrder, from: number, to: number): MeanTimes {
  const mean = (values: Float64Array | undefined): number => {
    if (!values) return Number.NaN;
    let [sum, count] = [0, 0];
    for (let position = from; position < to; position++) {
      if (Number.isNaN(values[rankAt[position]])) continue;
      sum += values[rankAt[position]];
      count++;
    }
    return sum / count;
  };
  return {
    total: mean(times.total),
    computing: mean(times.computing),
    mpi: mean(times.mpi),
    waiting: mean(times.waiting),
    file: mean(times.file),
    blocked: mean(times.blocked),
    idle: mean(times.idle),
    queued: mean(times.queued),
    overhead: mean(times.overhead),
    queuedInMpi: mean(times.queuedInMpi),
  };
}

/** The share of the recorded time that was spent in MPI. Paused time is in neither argument, so it does not count. */
export function mpiShareOf(computeSeconds: number, mpiSeconds: number): number {
  return mpiSeconds / (computeSeconds + mpiSeconds);
}

export interface HostRow {
  readonly name: string;
  readonly ranks: readonly number[];
  readonly mean: MeanTimes;
  /** The number of its ranks that are outliers. */
  readonly outliers: number;
}

/** The hosts that have a chosen rank, busiest first. */
export function hostRows(
  hosts: readonly string[],
  order: RankOrder,
  times: TimesByRank,
  outliers: Outliers,
  chosen: Uint8Array,
): HostRow[] {
  const rows = order.blocks.map(({ host, from, to }) => {
    const ranks = [...order.rankAt.subarray(from, to)];
    const mean = meanTimes(times, order, from, to);
    return {
      name: hosts[host] ?? "unknown",
      ranks,
      mean,
      outliers: ranks.filter((rank) => outliers.excess[rank]).length,
    };
  });
  return rows
    .filter(({ ranks }) => ranks.some((rank) => chosen[rank]))
    .sort((a, b) => b.mean[outliers.by] - a.mean[outliers.by] || 0);
}

/** The chosen ranks: outliers first, the furthest from the median first, and then the rest in ascending order. */
export function outliersFirst({ excess }: Outliers, chosen: Uint8Array): number[] {
  return ranksWhere(chosen, Boolean).sort((a, b) => Math.abs(excess[b]) - Math.abs(excess[a]));
}
