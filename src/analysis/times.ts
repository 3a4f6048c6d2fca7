/** Each rank's time, and how the mean rank's divides. */
import type { FunctionKind, Profile } from "../model/profile.ts";
import { known } from "../model/table.ts";
import type { TimeSplit } from "./results.ts";
import { meanOf, spreadOf } from "./spread.ts";

/** Arrays have a value for each rank, NaN for one that was not recorded. */
export interface RankTimes {
  /** The number of recorded ranks. */
  readonly ranks: number;
  /** Wall time in which recording was not paused. */
  readonly active: Float64Array;
  /** The part of it outside MPI. */
  readonly useful: Float64Array;
  /** The longest `active`, and their sum. */
  readonly seconds: number;
  readonly totalSeconds: number;
}

function ofRecorded({ ranks }: Profile, value: (rank: number) => number): Float64Array {
  return new Float64Array(ranks.length).map((_, rank) => (ranks.recorded[rank] ? value(rank) : Number.NaN));
}

export function rankTimes(profile: Profile): RankTimes {
  const { recorded, wallSeconds, pausedSeconds, mpiSeconds } = profile.ranks;
  const active = ofRecorded(profile, (rank) => Math.max(0, wallSeconds[rank] - (pausedSeconds[rank] || 0)));
  const spread = spreadOf(active);
  // A source that holds only sums over ranks marks none as recorded.
  const ranks = recorded.reduce((sum, flag) => sum + flag, 0) || profile.run.ranks;
  return {
    ranks,
    active,
    useful: active.map((seconds, rank) => Math.max(0, seconds - mpiSeconds[rank])),
    seconds: spread?.max ?? Number.NaN,
    totalSeconds: (spread?.mean ?? Number.NaN) * ranks,
  };
}

/** The sum of a column of `calls` over the functions of the wanted kinds. */
export function sumOfCalls(profile: Profile, column: Float64Array, wanted: (kind: FunctionKind) => boolean): number {
  const chosen = Uint8Array.from(profile.functions, ({ kind }) => Number(wanted(kind)));
  const functions = profile.calls.function;
  let sum = 0;
  for (let row = 0; row < column.length; row++) if (chosen[functions[row]]) sum += column[row];
  return sum;
}

export function timeSplit(profile: Profile, times = rankTimes(profile)): TimeSplit {
  const { ranks, calls, run } = profile;
  const over = (column: Float64Array): Float64Array => ofRecorded(profile, (rank) => column[rank]);
  const inCalls = sumOfCalls(profile, calls.seconds, (kind) => kind !== "lifecycle") / times.ranks;
  const byRank = meanOf(over(ranks.mpiSeconds));
  const mpi = Number.isNaN(byRank) && calls.length > 0 ? inCalls : byRank;
  // A mean over only the ranks whose waiting is known would not add up with the other parts.
  const waits = ofRecorded(profile, (rank) => Number(Number.isNaN(ranks.waitSeconds[rank])));
  const wait = meanOf(waits) === 0 ? meanOf(over(ranks.waitSeconds)) : Number.NaN;
  const inFiles = sumOfCalls(profile, calls.seconds, (kind) => kind === "file") / times.ranks;
  const file = Math.max(0, Math.min(inFiles, mpi - (wait || 0))) || 0;
  const shares = spreadOf(times.active.map((seconds, rank) => Math.min(1, ranks.mpiSeconds[rank] / seconds)));
  const probe = (run.probeSecondsPerCall ?? Number.NaN) * sumOfCalls(profile, calls.count, () => true);
  return {
    wallSeconds: spreadOf(over(ranks.wallSeconds))?.max ?? null,
    initSeconds: known(meanOf(over(ranks.initSeconds))),
    finalizeSeconds: known(meanOf(over(ranks.finalizeSeconds))),
    pausedSeconds: meanOf(over(ranks.pausedSeconds)) || 0,
    computeSeconds: known(Math.max(0, meanOf(times.active) - mpi)),
    mpiSeconds: known(mpi),
    waitSeconds: known(wait),
    fileSeconds: file,
    transferSeconds: known(Math.max(0, mpi - wait - file)),
    mpiShare: shares && { ...shares, mean: Math.min(1, mpi / meanOf(times.active)) },
    probeShare: times.totalSeconds > 0 ? known(probe / times.totalSeconds) : null,
  };
}
