/** The program's own regions and counters, over all ranks. */

import { groupBy, sumOf } from "../model/lists.ts";
import type { Profile } from "../model/profile.ts";
import type { RegionValue } from "../model/regions.ts";
import { known } from "../model/table.ts";
import { popEfficiency } from "./efficiency.ts";
import type { CounterSummary, RegionCost, RegionReport } from "./results.ts";
import { spreadAt } from "./spread.ts";
import { rankTimes } from "./times.ts";
import { castsDoubt, waitingUnlessInDoubt } from "./waiting/unknown.ts";

type Regions = NonNullable<Profile["regions"]>;

/** Both lists are empty for a program that marks nothing. */
export function regionReport(profile: Profile): RegionReport {
  return {
    tree: profile.regions ? inTreeOrder(regionCosts(profile, profile.regions)) : [],
    counters: counterSummaries(profile),
  };
}

/** The profile with each region's MPI time and waiting summed anew from the call paths inside it. */
export function withRegionCosts(profile: Profile): Profile {
  const { regions, regionTree, paths, pathRanks } = profile;
  if (!regions?.length || !paths || !pathRanks) return profile;
  const mpiSeconds = new Float64Array(regions.length);
  const waitSeconds = new Float64Array(regions.length).fill(profile.run.waitMethod === null ? Number.NaN : 0);
  const doubtful = new Float64Array(regions.length);
  const firstRows = new Int32Array(profile.run.ranks).fill(regions.length);
  for (let row = regions.length - 1; row >= 0; row--) firstRows[regions.rank[row]] = row;
  const rowOf = new Int32Array(regionTree.length).fill(-1);
  const inside = paths.map((path) => (profile.functions[path.function].kind === "lifecycle" ? -1 : path.region));
  for (let at = 0; at < pathRanks.length; at++) {
    const rank = pathRanks.rank[at];
    if (rank !== pathRanks.rank[at - 1]) {
      for (let row = firstRows[rank]; regions.rank[row] === rank; row++) rowOf[regions.region[row]] = row;
    }
    for (let node = inside[pathRanks.path[at]]; node >= 0; node = regionTree[node].parent) {
      if (regions.rank[rowOf[node]] !== rank) continue;
      mpiSeconds[rowOf[node]] += pathRanks.seconds[at];
      if (!Number.isNaN(pathRanks.waitSeconds[at])) waitSeconds[rowOf[node]] += pathRanks.waitSeconds[at];
      else if (castsDoubt(profile.functions[paths[pathRanks.path[at]].function]))
        doubtful[rowOf[node]] += pathRanks.seconds[at];
    }
  }
  const waiting = waitSeconds.map((known, row) => waitingUnlessInDoubt(known, doubtful[row], regions.seconds[row]));
  return { ...profile, regions: { ...regions, mpiSeconds, waitSeconds: waiting } };
}

/** The rows that hold each value of `keys`. */
function rowsByKey(keys: Int32Array): Map<number, number[]> {
  return groupBy(keys.keys(), (row) => keys[row]);
}

function sumAt(column: Float64Array, rows: readonly number[]): number {
  return sumOf(rows, (row) => column[row]);
}

function regionCosts(profile: Profile, regions: Regions): RegionCost[] {
  const recordedSeconds = rankTimes(profile).totalSeconds;
  const values = valuesByRegion(profile, regions);
  return [...rowsByKey(regions.region)].flatMap(([region, rows]) => {
    const mean = (column: Float64Array): number | null => known(sumAt(column, rows) / rows.length);
    const seconds = spreadAt(regions.seconds, regions.rank, rows);
    if (!seconds) return [];
    const useful = rows.map((row) => Math.max(0, regions.seconds[row] - regions.mpiSeconds[row]));
    return {
      region,
      ...profile.regionTree[region],
      depth: 0,
      ranks: rows.length,
      count: mean(regions.count),
      seconds,
      exclusiveSeconds: mean(regions.exclusiveSeconds),
      mpiSeconds: mean(regions.mpiSeconds),
      waitSeconds: mean(regions.waitSeconds),
      share: recordedSeconds > 0 ? sumAt(regions.seconds, rows) / recordedSeconds : null,
      totalSentBytes: known(sumAt(regions.sentBytes, rows)),
      totalReceivedBytes: known(sumAt(regions.receivedBytes, rows)),
      efficiency: popEfficiency(useful, seconds.max),
      values: [...(values.get(region)?.values() ?? [])],
    };
  });
}

function valuesByRegion({ regionValues, names }: Profile, regions: Regions): Map<number, Map<number, RegionValue>> {
  const byRegion = new Map<number, Map<number, RegionValue & { value: number }>>();
  for (let at = 0; regionValues && at < regionValues.length; at++) {
    const region = regions.region[regionValues.row[at]];
    const values = byRegion.get(region) ?? new Map();
    const key = 2 * regionValues.name[at] + regionValues.maximised[at];
    const [earlier, value] = [values.get(key), regionValues.value[at]];
    if (earlier) earlier.value = earlier.maximised ? Math.max(earlier.value, value) : earlier.value + value;
    else {
      values.set(key, { name: names[regionValues.name[at]], maximised: regionValues.maximised[at] === 1, value });
      byRegion.set(region, values);
    }
  }
  return byRegion;
}

/** Sorts regions depth first, longest first. A region whose parent has no costs, as under --region, becomes a root. */
function inTreeOrder(costs: readonly RegionCost[]): RegionCost[] {
  const sorted = costs.toSorted((a, b) => b.seconds.mean * b.ranks - a.seconds.mean * a.ranks || a.region - b.region);
  const present = new Set(costs.map(({ region }) => region));
  const children = groupBy(sorted, ({ parent }) => (present.has(parent) ? parent : -1));
  const ordered: RegionCost[] = [];
  const pending = children.get(-1)?.reverse() ?? [];
  for (let cost = pending.pop(); cost; cost = pending.pop()) {
    ordered.push(cost);
    for (const child of children.get(cost.region)?.reverse() ?? []) pending.push({ ...child, depth: cost.depth + 1 });
  }
  return ordered;
}

function counterSummaries({ counters, names }: Profile): CounterSummary[] {
  if (!counters) return [];
  return [...rowsByKey(counters.name)].flatMap(([name, rows]) => {
    const spread = spreadAt(counters.total, counters.rank, rows);
    if (!spread) return [];
    const highest = spreadAt(counters.max, counters.rank, rows);
    return {
      name: names[name],
      ranks: rows.length,
      total: sumAt(counters.total, rows),
      spread,
      max: highest?.max ?? null,
      maxRank: highest?.maxRank ?? -1,
    };
  });
}
