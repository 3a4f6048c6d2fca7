/** What the threads of each rank lost by queueing for a CPU. The kernel counts that time, and samples tell their work. */
import { largestOf, sumOf } from "../../model/lists.ts";
import { sampledOf } from "../compute/stacks.ts";
import type { Facts } from "./facts.ts";

/** Each array has a value for each rank. */
export interface Queueing {
  /** The threads that share in its work. */
  readonly threads: Int32Array;
  /** The time in which its main thread, and all those threads together, were ready to run but had no CPU. */
  readonly queued: Float64Array;
  readonly allQueued: Float64Array;
  /** Its time outside MPI if each of those threads had a CPU, and if they all had one between them but never spun. */
  readonly unhindered: Float64Array;
  readonly onOneCpu: Float64Array;
  /** The share of the main threads' time outside MPI in which they wanted a CPU, and did not sleep. */
  readonly awakeShare: number;
}

/** `null` without samples. */
export function queueingOf({ profile, times }: Facts): Queueing | null {
  const sampled = sampledOf(profile);
  if (!sampled || sampled.teams.rows.length === 0) return null;
  const { rank, thread, cpuSeconds, mpiSeconds, workSeconds, blockedSeconds, queuedSeconds, probeSeconds } =
    sampled.samples.threads;
  const [queued, allQueued, most, all, ofMain, asleep] = Array.from(
    { length: 6 },
    () => new Float64Array(times.useful.length),
  );
  for (const row of sampled.teams.rows) {
    // On a shared CPU the samples miss up to a quarter of the work, and take it for time in MPI.
    const missed = (workSeconds[row] * queuedSeconds[row]) / times.active[rank[row]] / 3;
    const spun = (mpiSeconds[row] * cpuSeconds[row]) / times.active[rank[row]];
    const work = workSeconds[row] + (probeSeconds[row] || 0) + (Math.min(missed, spun) || 0);
    allQueued[rank[row]] += queuedSeconds[row];
    most[rank[row]] = Math.max(most[rank[row]], work);
    all[rank[row]] += work;
    if (thread[row] !== 0) continue;
    queued[rank[row]] = queuedSeconds[row];
    ofMain[rank[row]] = work;
    asleep[rank[row]] = blockedSeconds[row] || 0;
  }
  if (allQueued.some(Number.isNaN)) return null;
  // A main thread that hardly works sleeps until the others are done, which takes no time of its own.
  const ownSleep = asleep.map((seconds, at) => (ofMain[at] >= most[at] / 2 ? seconds : 0));
  const within = (work: Float64Array): Float64Array =>
    times.useful.map((useful, at) => Math.max(useful - allQueued[at], Math.min(useful, work[at] + ownSleep[at])));
  const awakeShare = 1 - sumOf(ownSleep, (seconds) => seconds) / sumOf(times.useful, (seconds) => seconds || 0);
  return {
    threads: sampled.teams.sizes,
    queued,
    allQueued,
    unhindered: within(most),
    onOneCpu: within(all),
    awakeShare: Math.max(0, awakeShare) || 0,
  };
}

/**
 * What the run gains if `outside` becomes each rank's time outside MPI, and these ranks no longer queue inside it.
 *
 * A rank without a CPU holds up all that wait for it, so the gain can be several times what any one rank lost. It is at
 * most what all of them lost. A rank that queues while it waits for a sleeping one loses nothing.
 */
export function gainWithCpus(
  { profile, times }: Facts,
  queueing: Queueing,
  ranks: readonly number[],
  outside: Float64Array,
): number {
  const { mpiSeconds, waitSeconds } = profile.ranks;
  const lostOutside = (rank: number): number => times.useful[rank] - outside[rank];
  const lostInside = (rank: number): number => Math.max(0, queueing.queued[rank] - lostOutside(rank));
  const inCalls = (rank: number): number =>
    (mpiSeconds[rank] - waitSeconds[rank]) * Math.max(0, 1 - lostInside(rank) / mpiSeconds[rank]) || 0;
  const busiest = largestOf(outside.keys(), (rank) => outside[rank] + inCalls(rank));
  return Math.min(
    times.seconds - busiest,
    sumOf(ranks, (rank) => lostOutside(rank) + queueing.awakeShare * lostInside(rank)),
  );
}
