/** What each function, call site and call path cost, costliest first. Init and Finalize are left out. */

import { append, sumOf } from "../model/lists.ts";
import type { CallPath, Frame, Profile } from "../model/profile.ts";
import { known } from "../model/table.ts";
import { calleeKey, frameKey } from "./frame-keys.ts";
import { siteOf } from "./names.ts";
import type { Cost, FunctionCost, PathCost, SiteCost, Spread } from "./results.ts";
import { groupOfKeys, spreadsByGroup, sumsByKey } from "./spread.ts";
import { callGraphOf } from "./telling.ts";
import { type RankTimes, rankTimes } from "./times.ts";

const metrics = ["count", "seconds", "waitSeconds", "sentBytes", "receivedBytes"] as const;
type Metric = (typeof metrics)[number];

function costOf(total: (metric: Metric) => number, spread: Spread | null, times: RankTimes): Cost {
  const seconds = total("seconds");
  return {
    count: known(total("count")),
    totalSeconds: known(seconds),
    totalWaitSeconds: known(total("waitSeconds")),
    share: times.totalSeconds > 0 ? known(seconds / times.callOverlap / times.totalSeconds) : null,
    sentBytes: known(total("sentBytes")),
    receivedBytes: known(total("receivedBytes")),
    spread,
  };
}

function costliestFirst(a: Cost, b: Cost): number {
  return (b.totalSeconds ?? 0) - (a.totalSeconds ?? 0) || (b.count ?? 0) - (a.count ?? 0);
}

export function functionCosts(profile: Profile, times = rankTimes(profile)): FunctionCost[] {
  const { calls, functions } = profile;
  const sums = metrics.map((metric) => sumsByKey(calls.function, calls[metric], functions.length));
  // Under --focus only the call paths know their bytes.
  if (profile.run.focus !== null) {
    for (const metric of ["sentBytes", "receivedBytes"] as const) {
      const sum = sums[metrics.indexOf(metric)].fill(0);
      for (const path of profile.paths ?? []) sum[path.function] += path[metric];
    }
  }
  const rows = { rank: calls.rank, key: calls.function, value: calls.seconds };
  const spreads = spreadsByGroup(rows, Int32Array.from(functions.keys()), functions.length, profile.ranks.recorded);
  return functions
    .map(({ name, kind }, index) => ({
      function: name,
      kind,
      ...costOf((metric) => sums[metrics.indexOf(metric)][index], spreads[index], times),
    }))
    .filter((cost) => cost.kind !== "lifecycle" && (cost.count !== 0 || cost.totalSeconds !== 0))
    .sort(costliestFirst);
}

export function siteCosts(profile: Profile, times = rankTimes(profile)): SiteCost[] | null {
  // IPM tells calls apart by region, but not by site.
  if (profile.run.tool !== "rankscope" && !profile.paths?.some(({ frames }) => frames.length > 0)) return null;
  const graph = callGraphOf(profile);
  const keyOf = (path: CallPath): string => {
    const { frame, via, from } = graph.ofCall(path.frames) ?? {};
    return [path.function, frameKey(frame), calleeKey(via), frameKey(from)].join("\0");
  };
  return groupedCosts(profile, times, keyOf, (paths) => ({ paths }));
}

export function pathCosts(profile: Profile, times = rankTimes(profile)): PathCost[] | null {
  // Paths that differed only in frames which --hide took out are one.
  const ids = new Map<Frame, number>();
  const idOf = (frame: Frame): number | undefined => ids.get(frame) ?? ids.set(frame, ids.size).get(frame);
  const keyOf = (path: CallPath): string => `${path.function} ${path.region} ${path.frames.map(idOf)}`;
  return groupedCosts(profile, times, keyOf, () => ({}));
}

/** `more` gives further fields from the ids of a group's paths. */
function groupedCosts<More>(
  profile: Profile,
  times: RankTimes,
  keyOf: (path: CallPath) => string,
  more: (ids: number[]) => More,
): (PathCost & More)[] | null {
  const { paths, pathRanks } = profile;
  if (!paths) return null;
  const byKey = new Map<string, number[]>();
  paths.forEach((path, id) => {
    if (profile.functions[path.function].kind === "lifecycle" || (path.count === 0 && path.seconds === 0)) return;
    append(byKey, keyOf(path), id);
  });
  const groups = [...byKey.values()].map((ids) => ids.sort((a, b) => paths[b].seconds - paths[a].seconds));
  const rows = pathRanks && { rank: pathRanks.rank, key: pathRanks.path, value: pathRanks.seconds };
  const spreads =
    rows && spreadsByGroup(rows, groupOfKeys(paths.length, groups), groups.length, profile.ranks.recorded);
  return groups
    .map((ids, group) => {
      const cost = costOf((metric) => sumOf(ids, (id) => paths[id][metric]), spreads?.[group] ?? null, times);
      // Spreading would give each object a shape of its own, which makes every later use of it several times slower.
      return Object.assign(siteOf(profile, ids[0]), cost, more(ids));
    })
    .sort(costliestFirst);
}

/** The share of a cost's time that was waiting. */
export function waitShareOf({ totalWaitSeconds, totalSeconds }: Cost): number | null {
  return totalWaitSeconds === null || totalSeconds === null ? null : totalWaitSeconds / totalSeconds || 0;
}
