/** Each rank's time, within a selection of code, and the ranks that stand out. */
import type { Profile } from "../../model/profile.ts";
import { medianOf } from "../spread.ts";
import { rankTimes } from "../times.ts";
import { pathMask, type Selection } from "./narrow.ts";
import type { RankOrder } from "./rank-order.ts";

/** Indexed by rank; NaN where unknown. `total` is computing, MPI and paused time together. */
export interface TimesByRank {
  readonly total: Float64Array;
  readonly computing: Float64Array;
  readonly mpi: Float64Array;
  /** Part of `mpi`. */
  readonly waiting: Float64Array;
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
): TimesByRank {
  const unknown = new Float64Array(profile.run.ranks).fill(Number.NaN);
  if (rows.rank.every((rank) => rank < 0))
    return { total: unknown, computing: unknown, mpi: unknown, waiting: unknown };
  const mpi = sumByRank(profile, rows.rank, rows.seconds, keep);
  const waiting = profile.run.waitMethod ? sumByRank(profile, rows.rank, rows.waitSeconds, keep) : unknown;
  return { total: mpi, computing: unknown, mpi, waiting };
}

/** The selection's ranks play no part: a rank's time means most beside that of the others. */
export function timesWithin(profile: Profile, selection: Selection): TimesByRank {
  const { ranks, calls, pathRanks, regions } = profile;
  if (selection.paths || (selection.function !== undefined && selection.region !== undefined)) {
    const chosen = pathMask(profile, selection);
    const rows = pathRanks ?? { ...calls, rank: new Int32Array(), path: new Int32Array() };
    return timesInCalls(profile, rows, (row) => chosen[rows.path[row]] === 1);
  }
  if (selection.function !== undefined) {
    return timesInCalls(profile, calls, (row) => profile.functions[calls.function[row]].name === selection.function);
  }
  if (selection.region !== undefined && regions) {
    const [total, mpi, waiting] = [regions.seconds, regions.mpiSeconds, regions.waitSeconds].map((column) =>
      sumByRank(profile, regions.rank, column, (row) => regions.region[row] === selection.region),
    );
    return { total, computing: total.map((seconds, rank) => Math.max(0, seconds - mpi[rank])), mpi, waiting };
  }
  const total = ranks.wallSeconds.map((wall, rank) => (Number.isNaN(wall) ? ranks.mpiSeconds[rank] : wall));
  return { total, computing: rankTimes(profile).useful, mpi: ranks.mpiSeconds, waiting: ranks.waitSeconds };
}

/** 3.5 standard deviations of a normal distribution, in median absolute deviations. */
const deviations = 3.5 * 1.4826;
/** Of the median rank's total: where ranks agree very closely, a smaller difference is still not worth a look. */
const leastShare = 0.05;

export interface Outliers {
  /** What they were judged by: computing time, or where there is none, time in MPI. */
  readonly by: "computing" | "mpi";
  readonly median: number;
  /** For each rank: 1 far above the median, -1 far below it, else 0. */
  readonly sides: Int8Array;
}

export function findOutliers(times: TimesByRank): Outliers {
  const by = times.computing.every(Number.isNaN) ? "mpi" : "computing";
  const middle = medianOf(times[by]);
  const scatter = medianOf(times[by].map((value) => Math.abs(value - middle)));
  const limit = Math.max(deviations * scatter, leastShare * medianOf(times.total));
  const sides = Int8Array.from(times[by], (value) =>
    Math.abs(value - middle) > limit ? Math.sign(value - middle) : 0,
  );
  return { by, median: middle, sides };
}

export type MeanTimes = Readonly<Record<keyof TimesByRank, number>>;

/** Over the ranks at positions `from` up to `to` for which each figure is known. */
export function meanTimes(times: TimesByRank, { rankAt }: RankOrder, from: number, to: number): MeanTimes {
  const mean = (values: Float64Array): number => {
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
  };
}
