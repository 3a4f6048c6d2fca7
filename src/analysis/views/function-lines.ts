/** The time on each line of one function, including whatever that line called. */

import { groupBy, sumOf } from "../../model/lists.ts";
import type { Frame } from "../../model/profile.ts";
import type { TimedStack, TimeTotal } from "../call-tree.ts";
import { addTime, emptyTotal, secondsOf } from "../call-tree.ts";
import { sourceKey } from "../frame-keys.ts";
import { functionOf } from "../names.ts";
import { originOf } from "../origins.ts";

export interface LineTime extends TimeTotal {
  /** `null` for code without debug information. */
  readonly line: number | null;
  /** What the line called, the costliest first. */
  readonly callees: readonly { readonly name: string; readonly frame: Frame | null; readonly seconds: number }[];
}

export interface FunctionLines extends TimeTotal {
  /** One of the function's frames, which gives its name and file. */
  readonly frame: Frame;
  readonly selfSeconds: number;
  /** In ascending order. Their times add up to that of the function. */
  readonly lines: readonly LineTime[];
}

/** A stack, and the place of the function in it. A function that calls itself counts once, at its innermost frame. */
interface Visit {
  readonly stack: TimedStack;
  readonly at: number;
  readonly inBaseline: boolean;
}

function totalOf(visits: readonly Visit[]): TimeTotal {
  const total = emptyTotal();
  for (const { stack, inBaseline } of visits) {
    if (inBaseline) total.baselineSeconds += secondsOf(stack);
    else addTime(total, stack);
  }
  return total;
}

const isSelf = ({ stack, at }: Visit): boolean => at === 0 && stack.call === null;

function calleesOf(visits: readonly Visit[]): LineTime["callees"] {
  const calls = visits
    .filter((visit) => !visit.inBaseline && !isSelf(visit))
    .map(({ stack, at }) => ({
      name: at === 0 ? `${stack.call}` : functionOf(stack.frames[at - 1]),
      frame: at === 0 ? null : stack.frames[at - 1],
      seconds: secondsOf(stack),
    }));
  return [...groupBy(calls, ({ name }) => name).values()]
    .map((alike) => ({ ...alike[0], seconds: sumOf(alike, ({ seconds }) => seconds) }))
    .sort((a, b) => b.seconds - a.seconds);
}

/** `null` if no stack holds the function with this key. */
export function functionLines(
  key: string,
  stacks: readonly TimedStack[],
  baseline: readonly TimedStack[] = [],
): FunctionLines | null {
  const visitsIn = (some: readonly TimedStack[], inBaseline: boolean): Visit[] =>
    some
      .map((stack) => ({ stack, at: stack.frames.findIndex((frame) => sourceKey(frame) === key), inBaseline }))
      .filter(({ at }) => at >= 0);
  const visits = [...visitsIn(stacks, false), ...visitsIn(baseline, true)];
  if (visits.length === 0) return null;
  const lines = [...groupBy(visits, ({ stack, at }) => stack.frames[at].line)]
    .map(([line, own]) => ({ line, ...totalOf(own), callees: calleesOf(own) }))
    .sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const frame = visits[0].stack.frames[visits[0].at];
  return { frame, ...totalOf(visits), selfSeconds: totalOf(visits.filter(isSelf)).seconds, lines };
}

export interface FunctionTime {
  /** The function's frames: one or more for each line that has any time. */
  readonly frames: Set<Frame>;
  seconds: number;
}

/** The time in each function and those that it called, by its key. */
export function timeByFunction(stacks: readonly TimedStack[]): Map<string, FunctionTime> {
  const times = new Map<string, FunctionTime>();
  for (const stack of stacks) {
    for (const [key, frames] of groupBy(stack.frames, sourceKey)) {
      const time = times.get(key) ?? { frames: new Set(), seconds: 0 };
      time.seconds += secondsOf(stack);
      for (const frame of frames) time.frames.add(frame);
      times.set(key, time);
    }
  }
  return times;
}

/**
 * The key of the function whose lines are most worth a look: the one that computes longest or, with a `baseline`, the one
 * that exceeds it most. Libraries count for the nearest caller that is the user's own and has lines, if any is.
 */
export function hottestFunction(
  stacks: readonly TimedStack[],
  baseline: readonly TimedStack[] = [],
): string | undefined {
  const seconds = new Map<string, number>();
  const count = (some: readonly TimedStack[], sign: number): void => {
    for (const { frames, parts } of some) {
      const frame = frames.find((one) => one.line !== null && originOf(one) === "own") ?? frames.at(0);
      if (!frame || !parts.computing) continue;
      seconds.set(sourceKey(frame), (seconds.get(sourceKey(frame)) ?? 0) + sign * parts.computing);
    }
  };
  count(stacks, 1);
  count(baseline, -1);
  return [...seconds].sort(([, a], [, b]) => b - a)[0]?.[0];
}
