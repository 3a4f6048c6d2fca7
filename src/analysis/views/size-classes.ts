import type { Profile } from "../../model/profile.ts";
import { sizeClassOf } from "../../model/sizes.ts";

/** Messages of the size classes from `firstClass` to `lastClass`. Seconds are summed over ranks, and NaN if unknown. */
export interface SizeTotal {
  readonly firstClass: number;
  readonly lastClass: number;
  count: number;
  seconds: number;
}

/**
 * Smallest first, with empty classes between the others. Transfers to files are no messages and are left out. A profile
 * that was narrowed to code has no `sizes`, and its call paths' sizes are used.
 */
export function sizeTotals({ sizes, paths, functions }: Profile): SizeTotal[] {
  const totals: SizeTotal[] = [];
  const add = (called: number, firstClass: number, lastClass: number, count: number, seconds: number): void => {
    if (functions[called]?.kind === "file" || !(count > 0)) return;
    totals[firstClass] ??= { firstClass, lastClass, count: 0, seconds: 0 };
    totals[firstClass].count += count;
    totals[firstClass].seconds += seconds;
  };
  for (let row = 0; sizes && row < sizes.length; row++) {
    add(sizes.function[row], sizes.firstClass[row], sizes.lastClass[row], sizes.count[row], sizes.seconds[row]);
  }
  for (const path of sizes ? [] : (paths ?? [])) {
    for (const { maxBytes, count, seconds } of path.sizes) {
      add(path.function, sizeClassOf(maxBytes), sizeClassOf(maxBytes), count, seconds);
    }
  }
  const filled: SizeTotal[] = [];
  for (const total of totals.filter(Boolean)) {
    for (let gap = (filled.at(-1)?.lastClass ?? total.firstClass) + 1; gap < total.firstClass; gap++) {
      filled.push({ firstClass: gap, lastClass: gap, count: 0, seconds: 0 });
    }
    filled.push(total);
  }
  return filled;
}
