/** Narrows an imported profile to a region. A recorded run is narrowed while it is read, since each counter has its region. */
import { RankscopeError } from "../model/error.ts";
import { forEachMetric } from "../model/metrics.ts";
import type { Profile } from "../model/profile.ts";
import { isRegionNamed, noSuchRegion } from "../model/regions.ts";
import { sumsByKey } from "./spread.ts";
import { narrow } from "./views/narrow.ts";
import { keepRows } from "./views/rows.ts";

/** What happened in the regions called `name` and in those inside them. Tables that are not kept by region are left out. */
export function withinRegion(profile: Profile, name: string): Profile {
  const { regionTree, regions, paths, pathRanks, samples, run } = profile;
  const inside: boolean[] = [];
  for (const [node, { parent }] of regionTree.entries())
    inside[node] = isRegionNamed(regionTree, node, name) || inside[parent] === true;
  if (!regions || !inside.includes(true)) throw noSuchRegion(regionTree, name);
  if (!paths || !pathRanks) {
    throw new RankscopeError(
      `This ${run.tool} profile has the time of "${name}", but not the MPI calls that were made in it.`,
      "Leave out --region to see its regions.",
    );
  }
  const isInWallTime = (id: number): boolean => profile.functions[paths[id].function].kind !== "lifecycle";
  const narrowed = narrow(profile, {
    paths: [...paths.keys()].filter((id) => inside[paths[id].region] && isInWallTime(id)),
  });
  const outermost = keepRows(
    regions,
    (row) => inside[regions.region[row]] && !inside[regionTree[regions.region[row]].parent],
  );
  const { calls } = narrowed;
  const { waits } = profile;
  const unknown = new Float64Array(run.ranks).fill(Number.NaN);
  const ranks = {
    ...profile.ranks,
    ...forEachMetric((metric, { wholeRun }) => (wholeRun ? unknown : profile.ranks[metric])),
    wallSeconds: sumsByKey(outermost.rank, outermost.seconds, run.ranks),
    mpiSeconds: sumsByKey(calls.rank, calls.seconds, run.ranks),
    waitSeconds: calls.waitSeconds.some(Number.isNaN) ? unknown : sumsByKey(calls.rank, calls.waitSeconds, run.ranks),
    pausedSeconds: new Float64Array(run.ranks),
  };
  return {
    ...narrowed,
    ...{
      peers: null,
      files: null,
      leaks: null,
      communicators: null,
      counters: null,
      activity: null,
      regionValues: null,
    },
    run: { ...run, region: name },
    ranks,
    wholeRunRanks: profile.ranks,
    regions: keepRows(regions, (row) => inside[regions.region[row]]),
    waits: waits && keepRows(waits, (row) => inside[paths[waits.path[row]].region]),
    // `narrow` drops all samples when it selects by call path, so these come from the whole profile.
    samples: samples && {
      ...samples,
      stacks: samples.stacks.map((stack) => (inside[stack.region] ? stack : { ...stack, samples: 0, seconds: 0 })),
      stackRanks: keepRows(samples.stackRanks, (row) => inside[samples.stacks[samples.stackRanks.stack[row]].region]),
      threads: keepRows(samples.threads, () => false),
    },
  };
}
