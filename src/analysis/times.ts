/** Each rank's time, and how the mean rank's time divides into computing, waiting and moving data. */
import { sumOf } from "../model/lists.ts";
import type { FunctionKind, Profile } from "../model/profile.ts";
import { known } from "../model/table.ts";
import { timeBesideComputing } from "./compute/activity.ts";
import type { TimeSplit } from "./results.ts";
import { meanOf, spreadOf, sumsByKey } from "./spread.ts";

/** Arrays have a value for each rank, NaN for one that was not recorded. */
export interface RankTimes {
  /** The number of recorded ranks. */
  readonly ranks: number;
  /** Wall time in which recording was not paused. */
  readonly active: Float64Array;
  /** The part of `active` that was spent outside MPI. */
  readonly useful: Float64Array;
  /** The longest `active`, and their sum. */
  readonly seconds: number;
  readonly totalSeconds: number;
  /**
   * The seconds of all calls over the seconds in MPI. It is above 1 where threads of a rank were in MPI at once: three
   * threads that wait for the same 5 s have 15 s of calls, but their rank spent 5 s in MPI.
   */
  readonly callOverlap: number;
}

/** A copy of a column, with NaN for the ranks that were not recorded. */
function ofRecorded({ ranks: { recorded } }: Profile, column: Float64Array): Float64Array {
  const copy = column.slice();
  for (let rank = recorded.indexOf(0); rank >= 0; rank = recorded.indexOf(0, rank + 1)) copy[rank] = Number.NaN;
  return copy;
}

export function rankTimes(profile: Profile): RankTimes {
  const { recorded, wallSeconds, pausedSeconds, mpiSeconds } = profile.ranks;
  const active = ofRecorded(profile, wallSeconds).map((wall, rank) => Math.max(0, wall - (pausedSeconds[rank] || 0)));
  const spread = spreadOf(active);
  // A source that holds only sums over ranks marks none as recorded.
  const ranks = recorded.reduce((sum, flag) => sum + flag, 0) || profile.run.ranks;
  return {
    ranks,
    active,
    useful: active.map((seconds, rank) => Math.max(0, seconds - mpiSeconds[rank])),
    seconds: spread?.max ?? Number.NaN,
    totalSeconds: (spread?.mean ?? Number.NaN) * ranks,
    callOverlap: profile.ranks.threads.some((threads) => threads > 1) ? callOverlapOf(profile) : 1,
  };
}

function callOverlapOf(profile: Profile): number {
  const inCalls = sumOfCalls(profile, profile.calls.seconds, (kind) => kind !== "lifecycle");
  return Math.max(1, inCalls / sumOf(profile.ranks.mpiSeconds, (seconds) => seconds || 0)) || 1;
}

/** The sum of a column of `calls` over the functions of the wanted kinds. */
export function sumOfCalls(profile: Profile, column: Float64Array, wanted: (kind: FunctionKind) => boolean): number {
  const { calls, functions } = profile;
  if (!functions.some(({ kind }) => wanted(kind))) return 0;
  const sums = sumsByKey(calls.function, column, functions.length);
  return sumOf(functions.entries(), ([id, { kind }]) => (wanted(kind) ? sums[id] : 0));
}

export function timeSplit(profile: Profile, times = rankTimes(profile)): TimeSplit {
  const { ranks, calls, run } = profile;
  const over = (column: Float64Array): Float64Array => ofRecorded(profile, column);
  const inCalls = sumOfCalls(profile, calls.seconds, (kind) => kind !== "lifecycle") / times.ranks;
  const byRank = meanOf(over(ranks.mpiSeconds));
  const mpi = Number.isNaN(byRank) && calls.length > 0 ? inCalls : byRank;
  // A mean over only the ranks whose waiting is known would not add up with the other parts.
  const doubtful = ranks.waitSeconds.some((seconds, rank) => Number.isNaN(seconds) && ranks.recorded[rank]);
  const wait = doubtful ? Number.NaN : meanOf(over(ranks.waitSeconds));
  // Waiting for the other ranks in collective MPI-IO is part of `wait`.
  const isFile = (kind: FunctionKind): boolean => kind === "file";
  const inFiles = sumOfCalls(profile, calls.seconds, isFile) - (sumOfCalls(profile, calls.waitSeconds, isFile) || 0);
  const file = Math.max(0, Math.min(inFiles / times.ranks, mpi - (wait || 0))) || 0;
  const shares = spreadOf(times.active.map((seconds, rank) => Math.min(1, ranks.mpiSeconds[rank] / seconds)));
  // What the probe cost is known only for the whole run. For a part of it, the number of calls has to do.
  const byCalls = (): number => (run.probeSecondsPerCall ?? Number.NaN) * sumOfCalls(profile, calls.count, () => true);
  const beside = timeBesideComputing(profile, times.useful);
  // The part of it that samples found outside MPI calls is shown too, and must not exceed the whole.
  const probe = Math.max(
    meanOf(over(ranks.probeSeconds)) * times.ranks || byCalls(),
    (beside.probeSeconds ?? 0) * times.ranks,
  );
  return {
    wallSeconds: spreadOf(over(ranks.wallSeconds))?.max ?? null,
    initSeconds: known(meanOf(over(ranks.initSeconds))),
    finalizeSeconds: known(meanOf(over(ranks.finalizeSeconds))),
    pausedSeconds: meanOf(over(ranks.pausedSeconds)) || 0,
    computeSeconds: known(Math.max(0, meanOf(times.active) - mpi)),
    ...beside,
    mpiSeconds: known(mpi),
    waitSeconds: known(wait),
    fileSeconds: file,
    transferSeconds: known(Math.max(0, mpi - wait - file)),
    mpiShare: shares && { ...shares, mean: Math.min(1, mpi / meanOf(times.active)) },
    probeShare: times.totalSeconds > 0 ? known(probe / times.totalSeconds) : null,
  };
}
