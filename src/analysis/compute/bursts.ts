/**
 * Names the functions in the root causes and on the critical path of a trace.
 *
 * A sample has no time stamp, but it knows the call path after which it was taken. So a compute burst is described by the
 * samples that its ranks took after the call that begins it.
 */
import { groupBy, marked, sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import { type CostlyBurst, mainRanks, type TraceSummary } from "../trace/result.ts";
import { excessOf } from "./blame.ts";
import type { BurstFunction } from "./results.ts";
import {
  type ActiveStack,
  describeCode,
  leastSamples,
  type Sampled,
  sampledOf,
  secondsOnRanks,
  tellingFunctionKey,
} from "./stacks.ts";

/** Each burst costs a pass over the samples of all ranks, so only the largest are described. */
const mostBursts = 20;
const leastShare = 0.1;

function costliestFunctions(sampled: Sampled, ranks: readonly number[], stacks: ActiveStack[]): BurstFunction[] {
  const seconds = secondsOnRanks(sampled, marked(sampled.sampledRanks.length, ranks));
  const weightOf = ({ id }: { id: number }): number => seconds[id];
  const whole = sumOf(stacks, weightOf);
  return [...groupBy(stacks, tellingFunctionKey).values()]
    .filter((group) => !(sumOf(group, (stack) => (stack.samples * weightOf(stack)) / stack.seconds) < leastSamples))
    .map((group) => ({
      ...describeCode(group, weightOf),
      activity: group[0].activity,
      share: sumOf(group, weightOf) / whole,
    }))
    .sort((a, b) => b.share - a.share);
}

/** A root cause is described by what its ranks do more of than the others or, if they take turns, by what they all do. */
function functionsOfCause(sampled: Sampled, ranks: readonly number[], stacks: ActiveStack[]): BurstFunction[] {
  const { seconds: net, code: excess } = excessOf(sampled, ranks, stacks);
  const whole = Math.max(
    net,
    sumOf(excess, ({ seconds }) => seconds),
  );
  if (excess.length === 0) return costliestFunctions(sampled, ranks, stacks);
  return excess.map(({ seconds, ...code }) => ({ ...code, share: seconds / whole }));
}

export function withBurstFunctions(profile: Profile, trace: TraceSummary): TraceSummary {
  const sampled = sampledOf(profile);
  if (!sampled) return trace;
  const byStart = groupBy(
    sampled.active.filter(({ mainThread }) => mainThread),
    ({ after }) => after,
  );
  const described = <Burst extends CostlyBurst>(bursts: readonly Burst[], find: typeof costliestFunctions): Burst[] =>
    bursts.map((burst, index) => {
      if (burst.inMpi || index >= mostBursts) return burst;
      const ranks = mainRanks(burst) ?? burst.ranks.map(({ rank }) => rank);
      const found = find(sampled, ranks, byStart.get(burst.after) ?? []);
      return { ...burst, code: found.filter(({ share }) => share >= leastShare) };
    });
  const stretches = described(trace.criticalPath.stretches, costliestFunctions);
  return {
    ...trace,
    rootCauses: described(trace.rootCauses, functionsOfCause),
    criticalPath: { ...trace.criticalPath, stretches },
  };
}
