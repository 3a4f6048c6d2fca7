/** The ranks whose code is worth comparing with that of all the others. */

import type { Profile } from "../../model/profile.ts";
import type { TimedStack } from "../call-tree.ts";
import type { Finding } from "../results.ts";
import { ranksWhere, spreadOf } from "../spread.ts";
import { findOutliers, timesWithin } from "./rank-times.ts";

export interface RankSplit {
  readonly late: readonly number[];
  readonly rest: readonly number[];
}

/**
 * The late ranks are the `selected` ones, or else the culprits of the largest finding that has any, or else the outliers
 * that compute longest, or else the one rank that does. `null` if no rank is left on either side.
 */
export function splitRanks(
  profile: Profile,
  findings: readonly Finding[],
  selected: readonly number[] | undefined,
): RankSplit | null {
  const times = timesWithin(profile, {});
  const busiest = spreadOf(times.computing)?.maxRank;
  const candidates = [
    ...findings.filter(({ seconds }) => seconds > 0).map(({ culprits }) => culprits),
    ranksWhere(findOutliers(times).excess, (excess) => excess > 0),
    busiest === undefined ? [] : [busiest],
  ];
  const late = selected ?? candidates.find(({ length }) => length > 0 && length < profile.run.ranks) ?? [];
  const isLate = new Set(late);
  const rest = ranksWhere(profile.ranks.recorded, Boolean).filter((rank) => !isLate.has(rank));
  return late.length > 0 && rest.length > 0 ? { late, rest } : null;
}

/**
 * Leaves waiting out. The other ranks wait for as long as the late ones compute more, so with their waiting a function
 * that calls both would take equally long on all ranks.
 */
export function withoutWaiting(stacks: readonly TimedStack[]): TimedStack[] {
  return stacks.map((stack) => ({ ...stack, parts: { ...stack.parts, waiting: 0 } }));
}
