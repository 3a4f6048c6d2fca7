/** Compares the time outside MPI between runs, function by function. */
import { groupBy, sumOf } from "../../model/lists.ts";
import type { ActiveCode, Hotspot } from "../compute/results.ts";
import { leastErrors } from "../compute/stacks.ts";
import { isUnnamed } from "../names.ts";

/** The mean rank's time in one function, and the variance that sampling gives it. */
export interface CodeTime {
  readonly code: ActiveCode;
  readonly seconds: number;
  readonly variance: number;
}

export const noTime = { seconds: 0, variance: 0 };

/** The keys hold no lines, since an edit between two runs moves them. */
export function codeTimes(hotspots: readonly Hotspot[]): Map<string, CodeTime> {
  const keyOf = (code: Hotspot): string =>
    [code.activity, code.via, code.via && isUnnamed(code) ? "" : code.symbol].join("\0");
  return new Map(
    [...groupBy(hotspots, keyOf)].map(([key, group]) => {
      const { activity, symbol, module, file, line, via } = group[0];
      const seconds = sumOf(group, (hotspot) => hotspot.seconds);
      const variance = seconds ** 2 / sumOf(group, (hotspot) => hotspot.samples) || 0;
      return [key, { code: { activity, symbol, module, file, line, via, from: null }, seconds, variance }];
    }),
  );
}

/** Whether a difference of seconds is more than sampling alone would give. */
export function exceedsError(difference: number, variance: number): boolean {
  return Math.abs(difference) > leastErrors * Math.sqrt(variance);
}
