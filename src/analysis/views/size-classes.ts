import type { Profile } from "../../model/profile.ts";
import { forEachSize } from "../sizes.ts";

/** Messages of the size classes from `firstClass` to `lastClass`. Seconds are summed over ranks, and NaN if unknown. */
export interface SizeTotal {
  readonly firstClass: number;
  readonly lastClass: number;
  count: number;
  seconds: number;
}

/** Smallest first, with empty classes between the others. Transfers to files are no messages and are left out. */
export function sizeTotals(profile: Profile): SizeTotal[] {
  const totals: SizeTotal[] = [];
  forEachSize(profile, (called, firstClass, lastClass, count, seconds) => {
    if (profile.functions[called]?.kind === "file" || !(count > 0)) return;
    totals[firstClass] ??= { firstClass, lastClass, count: 0, seconds: 0 };
    totals[firstClass].count += count;
    totals[firstClass].seconds += seconds;
  });
  const filled: SizeTotal[] = [];
  for (const total of totals.filter(Boolean)) {
    for (let gap = (filled.at(-1)?.lastClass ?? total.firstClass) + 1; gap < total.firstClass; gap++) {
      filled.push({ firstClass: gap, lastClass: gap, count: 0, seconds: 0 });
    }
    filled.push(total);
  }
  return filled;
}
