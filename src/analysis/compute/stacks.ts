/** What all analyses of samples start from: each stack's activity and telling frame, and sums over groups of stacks. */
import { groupBy, sumOf } from "../../model/lists.ts";
import { memoised } from "../../model/memo.ts";
import type { Frame, Profile } from "../../model/profile.ts";
import type { Samples, Stack } from "../../model/samples.ts";
import { known } from "../../model/table.ts";
import { calleeKey, frameKey, functionKey } from "../frame-keys.ts";
import { codeOf } from "../names.ts";
import { isFromSystemHeader, isInterpreter } from "../origins.ts";
import type { Code, Spread } from "../results.ts";
import { groupOfKeys, spreadsByGroup } from "../spread.ts";
import { callGraphOf, type Telling } from "../telling.ts";
import { rankTimes } from "../times.ts";
import { activityOf } from "./activity.ts";
import type { Estimate, SampleActivity } from "./results.ts";
import { type Teams, teamsOf } from "./teams.ts";

/** A difference counts only if it is this many times its standard error, which chance gives once in 700 times. */
export const leastErrors = 3;

/** No sentence of a report rests on fewer samples than this. The error of so few is a third of their time. */
export const leastSamples = 10;

export interface SampledStack extends Stack {
  /** Index into the profile's `stacks`. */
  readonly id: number;
  readonly activity: SampleActivity | "idle";
  /** The frame whose function has the time as its own. */
  readonly leaf: Frame;
  readonly telling: Telling;
}

export type ActiveStack = SampledStack & { readonly activity: SampleActivity };

export interface Sampled {
  readonly profile: Profile;
  readonly samples: Samples;
  readonly stacks: readonly SampledStack[];
  /** The stacks that are not idle. */
  readonly active: readonly ActiveStack[];
  /** The ranks whose samples are held, marked with 1, and their number. */
  readonly sampledRanks: Uint8Array;
  readonly ranks: number;
  readonly teams: Teams;
  /** The recorded wall time of all threads that share in the work, summed over ranks. */
  readonly threadSeconds: number;
}

const nowhere: Frame = { symbol: null, file: null, line: null, module: null, offset: null };

/** An interpreter's time belongs to the line that it interprets, and that of a system header to the line that uses it. */
function leafOf(frames: readonly Frame[]): Frame {
  const interpreted = frames.some(({ module, file }) => module === null && file !== null);
  const passes = (frame: Frame, at: number): boolean =>
    (interpreted && isInterpreter(frame)) || (isFromSystemHeader(frame) && frames[at + 1]?.offset === frame.offset);
  return frames.find((frame, at) => !passes(frame, at)) ?? frames.at(0) ?? nowhere;
}

/** `null` for a profile without samples. */
export const sampledOf = memoised((profile: Profile): Sampled | null => {
  const { samples } = profile;
  if (!samples) return null;
  const graph = callGraphOf(profile);
  const stacks = samples.stacks.map((stack, id): SampledStack => {
    const { frames, state, mainThread, region, after, seconds } = stack;
    const leaf = leafOf(frames);
    const telling = graph.ofSample(frames.slice(frames.indexOf(leaf))) ?? { frame: nowhere, via: null, from: null };
    const derived = { id, activity: activityOf(stack), leaf, telling };
    return { frames, state, mainThread, region, after, samples: stack.samples, seconds, ...derived };
  });
  const times = rankTimes(profile);
  const teams = teamsOf(samples, stacks, times);
  const sampledRanks = Uint8Array.from(teams.sizes, (size) => Number(size > 0));
  return {
    profile,
    samples,
    stacks,
    active: stacks.filter((stack): stack is ActiveStack => stack.activity !== "idle" && stack.seconds > 0),
    sampledRanks,
    ranks: sumOf(sampledRanks, (flag) => flag) || times.ranks,
    teams,
    threadSeconds: sumOf(teams.sizes.entries(), ([rank, size]) => (size > 0 ? size * times.active[rank] : 0)),
  };
});

/** The mean rank's seconds in these stacks. */
export function secondsOf({ ranks }: Sampled, stacks: readonly Stack[]): number {
  return sumOf(stacks, (stack) => stack.seconds) / ranks;
}

/** Each stack's seconds, summed over the ranks that are marked in `chosen`. */
export function secondsOnRanks({ stacks, samples: { stackRanks } }: Sampled, chosen: Uint8Array): Float64Array {
  const { stack, rank, seconds, length } = stackRanks;
  const sums = new Float64Array(stacks.length);
  for (let row = 0; row < length; row++) if (chosen[rank[row]]) sums[stack[row]] += seconds[row];
  return sums;
}

/** Groups of the stacks with equal keys, costliest first. */
export function costliestGroups<S extends Stack>(stacks: readonly S[], keyOf: (stack: S) => unknown): S[][] {
  return [...groupBy(stacks, keyOf).values()]
    .map((group) => ({ group, seconds: sumOf(group, (stack) => stack.seconds) }))
    .sort((a, b) => b.seconds - a.seconds)
    .map(({ group }) => group);
}

/** With `parents`, each group also counts in all the groups above it. */
export function spreadsOf(
  sampled: Sampled,
  groups: readonly (readonly SampledStack[])[],
  parents?: Int32Array,
): (Spread | null)[] {
  const { rank, stack, seconds } = sampled.samples.stackRanks;
  const rows = { rank, key: stack, value: seconds };
  const ids = groups.map((group) => group.map(({ id }) => id));
  return spreadsByGroup(rows, groupOfKeys(sampled.stacks.length, ids), groups.length, sampled.sampledRanks, parents);
}

export function estimateOf({ threadSeconds }: Sampled, stacks: readonly Stack[], spread: Spread | null): Estimate {
  return {
    samples: known(sumOf(stacks, (stack) => stack.samples)),
    share: threadSeconds > 0 ? sumOf(stacks, (stack) => stack.seconds) / threadSeconds : null,
    spread,
  };
}

/** Equal for stacks whose telling frames are in the same function. */
export function tellingFunctionKey({ activity, telling }: SampledStack): string {
  return `${activity}\0${functionKey(telling.frame)}`;
}

/**
 * Describes stacks whose telling frames are in one function, by the line that weighs most. The library function that
 * this line calls is named only if over `leastShare` of the weight is there.
 */
export function describeCode(
  stacks: readonly SampledStack[],
  weightOf = (stack: SampledStack) => stack.seconds,
  leastShare = 0.5,
): Code {
  const heaviest = (keyOf: (telling: Telling) => string, among: readonly SampledStack[]) =>
    [...groupBy(among, ({ telling }) => keyOf(telling)).values()]
      .map((group) => ({ group, weight: sumOf(group, weightOf) }))
      .reduce((best, next) => (next.weight > best.weight ? next : best));
  const line = heaviest(({ frame }) => (frame.line === null ? "" : frameKey(frame)), stacks);
  const callee = heaviest(({ via, from }) => `${calleeKey(via)}\0${frameKey(from)}`, line.group);
  const { telling } = callee.group[0];
  return codeOf(callee.weight > leastShare * sumOf(stacks, weightOf) ? telling : { ...telling, via: null, from: null });
}
