/** Turns names of code that is to be faster into factors for compute bursts, regions and calls. */
import { RankscopeError } from "../../model/error.ts";
import { sumOf } from "../../model/lists.ts";
import type { Frame, Profile } from "../../model/profile.ts";
import type { Samples } from "../../model/samples.ts";
import { lineOf, regionName } from "../names.ts";
import { allFrames, framesNamed } from "../selection/matching.ts";
import type { Change } from "../trace/change.ts";

export interface Speedups {
  readonly change: Pick<Change, "burstFactors" | "regionFactors" | "callFactors">;
  /** For each sampled stack, what its time is multiplied by. */
  readonly stackFactors: Float64Array;
  readonly warnings: readonly string[];
}

/** With fewer samples, a function's time is uncertain by over a tenth. */
const enoughSamples = 100;

function indicesWhere<Item>(items: readonly Item[], test: (item: Item, index: number) => boolean): number[] {
  return [...items.keys()].filter((index) => test(items[index], index));
}

function unknownName({ samples }: Profile, name: string): RankscopeError {
  return new RankscopeError(
    `The run has no function, region or line named "${name}".`,
    samples
      ? "Use a name as `rankscope report` prints it, such as solve, halo.c:42 or MPI_Alltoall."
      : "It holds no samples, so only regions and MPI calls can be made faster. Record it again without --no-sampling.",
  );
}

/**
 * Samples tell which share of the bursts after each call path a function takes on each rank. If `solve` has 60% of
 * them and becomes 3 times as fast, each of those bursts takes 40% + 60% / 3 of its time.
 */
function burstFactorsOf({ stacks, stackRanks }: Samples, stackFactors: Float64Array): Change["burstFactors"] {
  const sums = new Map<number, Map<number, { measured: number; changed: number }>>();
  for (let row = 0; row < stackRanks.length; row++) {
    const [stack, rank, seconds] = [stackRanks.stack[row], stackRanks.rank[row], stackRanks.seconds[row]];
    const { mainThread, after } = stacks[stack];
    if (!mainThread) continue;
    const ofRank = sums.get(rank) ?? new Map<number, { measured: number; changed: number }>();
    const { measured, changed } = ofRank.get(after) ?? { measured: 0, changed: 0 };
    sums.set(
      rank,
      ofRank.set(after, { measured: measured + seconds, changed: changed + seconds * stackFactors[stack] }),
    );
  }
  return new Map(
    Array.from(sums, ([rank, ofRank]) => [
      rank,
      new Map(Array.from(ofRank, ([after, { measured, changed }]) => [after, measured > 0 ? changed / measured : 1])),
    ]),
  );
}

/** A region goes before a function of the same name, since the trace times it exactly. */
export function speedupsOf(profile: Profile, faster: Readonly<Record<string, number>>): Speedups {
  const { samples, regionTree, functions } = profile;
  const [paths, stacks] = [profile.paths ?? [], samples?.stacks ?? []];
  const [regionFactors, callFactors] = [new Map<number, number>(), new Map<number, number>()];
  const stackFactors = new Float64Array(stacks.length).fill(1);
  const warnings: string[] = [];
  for (const [name, speedup] of Object.entries(faster)) {
    const regions = indicesWhere(regionTree, (node, id) => node.name === name || regionName(profile, id) === name);
    for (const region of regions) regionFactors.set(region, 1 / speedup);
    if (regions.length > 0) continue;
    const named = framesNamed(allFrames(profile), name);
    const holds = ({ frames }: { frames: readonly Frame[] }): boolean =>
      frames.some((frame) => named.has(frame) || lineOf(frame) === name);
    const calls = indicesWhere(paths, (path) => functions[path.function].name === name || holds(path));
    const sampled = indicesWhere(stacks, holds);
    const isCall = calls.some(
      (id) =>
        functions[paths[id].function].name === name ||
        paths[id].frames.slice(0, 1).some((frame) => lineOf(frame) === name),
    );
    if (calls.length + sampled.length === 0 || (!samples && !isCall)) throw unknownName(profile, name);
    for (const path of calls) callFactors.set(path, (callFactors.get(path) ?? 1) / speedup);
    for (const stack of sampled) stackFactors[stack] /= speedup;
    const ofMain = sampled.filter((stack) => stacks[stack].mainThread);
    const count = sumOf(ofMain, (stack) => stacks[stack].samples);
    if (ofMain.length === 0 && sampled.length > 0) {
      warnings.push(
        `${name} runs on other threads only. The replay follows each rank's main thread, and misses the gain.`,
      );
    } else if (count < enoughSamples && !isCall) {
      warnings.push(`Only ${count} samples fell in ${name}, so its time is uncertain. A longer run gives more.`);
    }
  }
  const burstFactors =
    samples && stackFactors.some((factor) => factor !== 1) ? burstFactorsOf(samples, stackFactors) : undefined;
  return { change: { burstFactors, regionFactors, callFactors }, stackFactors, warnings };
}
