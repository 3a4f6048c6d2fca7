/** Where the time outside MPI goes: by function, telling frame, line and library. All lists are costliest first. */
import { groupBy, sumOf } from "../../model/lists.ts";
import type { Frame } from "../../model/profile.ts";
import { calleeKey, frameKey, functionKey } from "../frame-keys.ts";
import { codeOf, functionOf } from "../names.ts";
import { libraryOf, originOf } from "../origins.ts";
import { isNamed } from "../telling.ts";
import type { ComputeFunction, Hotspot, LibraryCost, SampledCost } from "./results.ts";
import type { ActiveStack, Sampled } from "./stacks.ts";
import { costliestGroups, describeCode, estimateOf, secondsOf, spreadsOf, tellingFunctionKey } from "./stacks.ts";

export function computingStacks({ active }: Sampled): ActiveStack[] {
  return active.filter(({ activity }) => activity === "computing");
}

/** Each function's time with all that it calls. A function that is in a stack twice counts once. */
function totalsByFunction(stacks: readonly ActiveStack[]): Map<string, { frame: Frame; seconds: number }> {
  const totals = new Map<string, { frame: Frame; seconds: number; lastStack: number }>();
  for (const { id, frames, leaf, seconds } of stacks) {
    for (const frame of [leaf, ...frames.slice(frames.indexOf(leaf) + 1)]) {
      if (frame !== leaf && originOf(frame) === "glue") continue;
      const total = totals.get(functionKey(frame)) ?? { frame, seconds: 0, lastStack: -1 };
      if (total.lastStack < 0) totals.set(functionKey(frame), total);
      if (total.lastStack !== id) total.seconds += seconds;
      total.lastStack = id;
    }
  }
  return totals;
}

export function computeFunctions(sampled: Sampled): ComputeFunction[] {
  const stacks = computingStacks(sampled);
  const totals = [...totalsByFunction(stacks)];
  const byLeaf = groupBy(stacks, ({ leaf }) => functionKey(leaf));
  const groups = totals.map(([key]) => byLeaf.get(key) ?? []);
  const spreads = spreadsOf(sampled, groups);
  return totals
    .map(([, total], index): ComputeFunction => {
      const own = groups[index];
      const frame = costliestGroups(own, ({ leaf }) => leaf.line).at(0)?.[0].leaf ?? total.frame;
      const caller =
        frame.symbol === null &&
        costliestGroups(own, ({ id }) => id)
          .at(0)?.[0]
          .frames.find(isNamed);
      return {
        symbol: functionOf(frame),
        module: frame.module,
        file: frame.file,
        line: frame.line,
        under: caller ? functionOf(caller) : null,
        selfSeconds: secondsOf(sampled, own),
        totalSeconds: total.seconds / sampled.ranks,
        ...estimateOf(sampled, own, spreads[index]),
      };
    })
    .sort((a, b) => b.selfSeconds - a.selfSeconds || b.totalSeconds - a.totalSeconds);
}

function costsBy<Name>(
  sampled: Sampled,
  stacks: readonly ActiveStack[],
  keyOf: (stack: ActiveStack) => string,
  nameOf: (group: ActiveStack[]) => Name,
): (Name & SampledCost)[] {
  const groups = costliestGroups(stacks, (stack) => `${stack.activity}\0${keyOf(stack)}`);
  const spreads = spreadsOf(sampled, groups);
  return groups.map((group, index) => ({
    ...nameOf(group),
    activity: group[0].activity,
    seconds: secondsOf(sampled, group),
    ...estimateOf(sampled, group, spreads[index]),
  }));
}

/** A library function has a row for each line that calls it, or failing that for each function that has a name. */
export function hotspotKey(stack: ActiveStack): string {
  const { frame, via, from } = stack.telling;
  if (!via) return tellingFunctionKey(stack);
  const caller = frame.line !== null ? frameKey(frame) : frame.symbol !== null ? functionKey(frame) : frame.module;
  return `${calleeKey(via)}\0${caller}\0${frameKey(from)}`;
}

/**
 * Where other threads than the main one wait for locks and files. Threads are told apart by their first function, and
 * those that compute for less than a tenth of the time that they sleep are helpers, whose sleep holds nobody up.
 */
function blockedWorkers({ stacks }: Sampled): ActiveStack[] {
  const others = stacks.filter(({ mainThread, frames }) => !mainThread && frames.length > 0);
  return [...groupBy(others, ({ frames }) => functionOf(frames[frames.length - 1])).values()].flatMap((own) => {
    const secondsIn = (wanted: string): number => sumOf(own, ({ state, seconds }) => (state === wanted ? seconds : 0));
    if (secondsIn("running") < 0.1 * secondsIn("blocked")) return [];
    return own.filter(({ state }) => state === "blocked").map((stack) => ({ ...stack, activity: "blocked" as const }));
  });
}

export function hotspotsOf(sampled: Sampled): Hotspot[] {
  return costsBy(sampled, [...sampled.active, ...blockedWorkers(sampled)], hotspotKey, (group) => describeCode(group));
}

/** The lines of the telling frames, each with the time of the libraries that it calls. */
export function lineCosts(sampled: Sampled): Hotspot[] {
  const withLines = sampled.active.filter(({ telling }) => telling.frame.line !== null);
  const describe = ([{ telling }]: ActiveStack[]) => codeOf({ frame: telling.frame, via: null, from: null });
  return costsBy(sampled, withLines, ({ telling }) => frameKey(telling.frame), describe);
}

export function libraryCosts(sampled: Sampled): LibraryCost[] {
  const describe = ([{ leaf }]: ActiveStack[]) => ({ library: libraryOf(leaf) });
  return costsBy(sampled, computingStacks(sampled), ({ leaf }) => libraryOf(leaf) ?? "", describe);
}
