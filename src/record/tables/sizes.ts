/** The profile's `sizes`: a row for each rank, function and size class. */
import { sizeSchema } from "../../model/profile.ts";
import { sizeClasses } from "../../model/sizes.ts";
import type { Cell } from "../cells.ts";
import { RankSums } from "./sums.ts";

enum SizeSum {
  count,
  seconds,
}

export class SizeTable {
  readonly sums = new RankSums(sizeSchema, SizeSum);

  /** Completing a send adds time to its class, but no message. */
  add({ type, count, seconds }: Cell): void {
    const at = this.sums.placeOf(type.called.id * sizeClasses + type.sizeClass);
    if (type.moves) this.sums.values[at + SizeSum.count] += count;
    this.sums.values[at + SizeSum.seconds] += seconds;
  }

  endRank(rank: number): void {
    const first = this.sums.endRank(rank);
    const { columns, length } = this.sums.rows;
    for (let row = first; row < length; row++) {
      const key = this.sums.keys[row - first];
      columns.function[row] = key / sizeClasses;
      columns.firstClass[row] = columns.lastClass[row] = key % sizeClasses;
    }
  }
}
