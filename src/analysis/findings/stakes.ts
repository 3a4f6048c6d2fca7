/**
 * A finding's stake is the wall time that following its advice would save. With a trace it is found by replaying the
 * change. Without one it is estimated from each rank's totals, and never exceeds what those allow.
 */
import { largestOf, marked } from "../../model/lists.ts";
import type { Finding } from "../results.ts";
import { meanOf } from "../spread.ts";
import { rankTimes } from "../times.ts";
import type { Change } from "../trace/change.ts";
import type { Facts } from "./facts.ts";

export type Stake = Pick<Finding, "seconds" | "basis">;

export function estimated(seconds: number): Stake {
  return { seconds: Math.max(0, seconds) || 0, basis: "estimated" };
}

/** Replaying this many calls takes about a third of a second. */
const quickCalls = 1e6;

/**
 * A replay takes almost as long as the report itself, so it is spent only where the estimate comes near to a finding. In
 * a long trace it is spent only where the estimate `mayMislead`, since it depends on the order of the ranks' work.
 */
export function stakeOf(
  { replay, trace, least }: Facts,
  estimate: number,
  change: () => Change,
  mayMislead = false,
): Stake {
  const isAffordable = mayMislead || (trace?.calls ?? 0) <= quickCalls;
  if (!replay || !isAffordable || !(estimate >= 0.75 * least)) return estimated(estimate);
  return { seconds: Math.max(0, replay(change())), basis: "replayed" };
}

export function atMost<Staked extends Stake>(stake: Staked, seconds: number): Staked {
  return stake.seconds > seconds ? { ...stake, seconds: Math.max(0, seconds) } : stake;
}

/** Each rank's time without its waiting. Where that is unknown, all of its time in MPI may be waiting. */
export function busyTimes({ profile, times }: Pick<Facts, "profile" | "times">): Float64Array {
  return times.useful.map((useful, rank) =>
    Math.max(useful, times.active[rank] - profile.ranks.waitSeconds[rank] || 0),
  );
}

/** What the run would gain if no rank ever waited: it cannot end before its busiest rank does. */
export function slackOf(facts: Facts): number {
  return facts.times.seconds - largestOf(busyTimes(facts), (busy) => busy);
}

/**
 * The most that moving work can gain in a part of the run: what the mean rank waits in all of it. A rank with more work in
 * one function may have less in the next, and then nobody waits for it.
 */
export function mostByMovingWork({ profile: part }: Facts): number {
  if (!part.wholeRunRanks) return Number.POSITIVE_INFINITY;
  const profile = { ...part, ranks: part.wholeRunRanks };
  const times = rankTimes(profile);
  // Ranks may have waited while recording was paused.
  return largestOf(profile.ranks.wallSeconds, (seconds) => seconds) - meanOf(busyTimes({ profile, times }));
}

/**
 * What the run gains if each rank saves some of its time, `inMpi` or outside. The busiest rank sets the pace, before and
 * after. So if ranks that are busy for 10 s and 8 s save 5 s and 1 s, the run gains 10 s - 7 s.
 */
export function gainOf(facts: Facts, saved: Float64Array, inMpi: boolean): number {
  const { useful } = facts.times;
  const busy = busyTimes(facts).map((seconds, rank) =>
    inMpi ? Math.max(seconds, useful[rank] + saved[rank]) : seconds,
  );
  const before = largestOf(busy, (seconds) => seconds);
  // A source may hold no times for single ranks.
  if (before === 0) return largestOf(saved, (seconds) => seconds);
  const gain = before - largestOf(busy.keys(), (rank) => busy[rank] - saved[rank]);
  return inMpi ? Math.min(gain, facts.times.seconds - largestOf(useful, (seconds) => seconds)) : gain;
}

/** For each rank, a sum over its rows of `pathRanks` that belong to some call paths. */
export function sumByRank(
  { profile, times }: Facts,
  chosen: readonly number[],
  value: (calls: { count: number; seconds: number; waitSeconds: number }, path: number) => number,
): Float64Array {
  const { pathRanks, paths, ranks } = profile;
  const sums = new Float64Array(ranks.length);
  if (!pathRanks)
    return sums.fill(chosen.reduce((sum, path) => sum + (paths ? value(paths[path], path) : 0), 0) / times.ranks);
  const wanted = marked(paths?.length ?? 0, chosen);
  for (let row = 0; row < pathRanks.length; row++) {
    if (!wanted[pathRanks.path[row]]) continue;
    const calls = {
      count: pathRanks.count[row],
      seconds: pathRanks.seconds[row],
      waitSeconds: pathRanks.waitSeconds[row],
    };
    sums[pathRanks.rank[row]] += value(calls, pathRanks.path[row]);
  }
  return sums;
}

/** The same factor for the calls of each of these paths. */
export function factorFor(paths: readonly number[], factor: number): Map<number, number> {
  return new Map(paths.map((path) => [path, factor]));
}
