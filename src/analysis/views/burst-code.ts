/**
 * What a rank computed between two calls of its timeline. As in `compute/bursts.ts`, a burst is described by all of the
 * rank's samples that follow the same call path. That is what the rank usually does there, and one burst may differ.
 */

import { groupBy, groupRows, rowsWithKey, sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import type { SampledStack } from "../compute/stacks.ts";
import { sampledOf } from "../compute/stacks.ts";
import { functionOf, nameCallee } from "../names.ts";
import type { IndexedTimeline } from "./locations.ts";

export interface BurstCode {
  /** The call path that began the burst, or -1. */
  readonly after: number;
  /** The functions of its samples, the largest share first. Empty if there are none. */
  readonly functions: readonly { readonly name: string; readonly share: number }[];
}

function nameOf({ telling: { frame, via } }: SampledStack): string {
  return via ? nameCallee(via) : functionOf(frame);
}

/** Gives a function that describes the burst which ends at the call in row `next` of a location, or at the location's end. */
export function burstDescriber(
  profile: Profile,
  { calls, locations, fromSeconds }: IndexedTimeline,
): (location: number, next: number) => BurstCode {
  const { samples, paths, functions, run } = profile;
  const stacks = sampledOf(profile)?.stacks ?? [];
  const byRank = samples && groupRows(samples.stackRanks.rank, run.ranks);
  const known = new Map<string, BurstCode["functions"]>();
  const functionsAfter = (rank: number, after: number): BurstCode["functions"] => {
    if (!samples || !byRank) return [];
    const { stack, seconds } = samples.stackRanks;
    const stackOf = (row: number): SampledStack => stacks[stack[row]];
    const rows = rowsWithKey(byRank, rank).filter((row) => stackOf(row).mainThread && stackOf(row).after === after);
    const total = sumOf(rows, (row) => seconds[row]);
    return [...groupBy(rows, (row) => nameOf(stackOf(row)))]
      .map(([name, own]) => ({ name, share: sumOf(own, (row) => seconds[row]) / total }))
      .sort((a, b) => b.share - a.share);
  };
  // For each call, the last one up to it that is not local, since local calls begin no burst.
  const bounding = new Int32Array(calls.length);
  calls.path.forEach((path, row) => {
    bounding[row] = functions[paths?.[path]?.function ?? -1]?.local ? (bounding[row - 1] ?? -1) : row;
  });
  return (location, next) => {
    const last = bounding[next - 1] ?? -1;
    const after = last >= calls.starts[location] ? calls.path[last] : -1;
    // The call that began a window's first burst lies before the window.
    if (locations[location].thread > 0 || (after < 0 && fromSeconds > locations[location].from))
      return { after, functions: [] };
    const key = `${location} ${after}`;
    if (!known.has(key)) known.set(key, functionsAfter(locations[location].rank, after));
    return { after, functions: known.get(key) ?? [] };
  };
}
