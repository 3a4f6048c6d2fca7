/** A profile's messages and transfers by size, from whichever table has them. */
import type { Profile } from "../model/profile.ts";
import { sizeClassOf } from "../model/sizes.ts";

export type SizeVisitor = (
  called: number,
  firstClass: number,
  lastClass: number,
  count: number,
  seconds: number,
) => void;

/** Visits the rows of the `sizes` table or, if the profile has none (it was omitted or filtered away), the sizes of each call path. */
export function forEachSize({ sizes, paths }: Profile, visit: SizeVisitor): void {
  for (let row = 0; sizes && row < sizes.length; row++) {
    visit(sizes.function[row], sizes.firstClass[row], sizes.lastClass[row], sizes.count[row], sizes.seconds[row]);
  }
  for (const path of sizes ? [] : (paths ?? [])) {
    for (const { maxBytes, count, seconds } of path.sizes) {
      visit(path.function, sizeClassOf(maxBytes), sizeClassOf(maxBytes), count, seconds);
    }
  }
}
