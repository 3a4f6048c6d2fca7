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

/** Other tools' profiles have sizes only by rank. One that was narrowed to code, or omits them, has them only by path. */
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
