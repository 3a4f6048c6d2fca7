/** The profile's `sizes`: a row for each rank, function and size class. */
import { sizeSchema } from "../../model/profile.ts";
import { lastSizeClass, sizeClassOf } from "../../model/sizes.ts";
import { TableBuilder } from "../../model/table.ts";
import type { Cell } from "../cells.ts";
import { cellRole } from "../layout/calls.ts";
import type { PathTotal } from "./path-total.ts";
import { RankSums } from "./sums.ts";

const sizeClasses = lastSizeClass + 1;

export class SizeTable {
  readonly rows = new TableBuilder(sizeSchema);
  private readonly byClass = new RankSums(() => ({ count: 0, seconds: 0 }));

  allow(functions: number): void {
    this.byClass.allow(functions * sizeClasses);
  }

  /** Adds to the path's size classes too. Completing a send adds time to its class, but no message. */
  add(cell: Cell, path: PathTotal): void {
    const sizeClass = cell.size < 2 ** 63 ? sizeClassOf(cell.size) : lastSizeClass;
    const sum = this.byClass.at(cell.called.id * sizeClasses + sizeClass);
    const bin = path.binOf(sizeClass);
    sum.seconds += cell.seconds;
    bin.seconds += cell.seconds;
    if (cell.role === cellRole.completedSend) return;
    sum.count += cell.count;
    bin.count += cell.count;
  }

  endRank(rank: number): void {
    const { sums, keys, length } = this.byClass;
    const first = this.rows.extend(length);
    const { columns } = this.rows;
    for (let place = 0, row = first; place < length; place++, row++) {
      const sum = sums[place];
      columns.rank[row] = rank;
      columns.function[row] = Math.floor(keys[place] / sizeClasses);
      columns.firstClass[row] = columns.lastClass[row] = keys[place] % sizeClasses;
      columns.count[row] = sum.count;
      columns.seconds[row] = sum.seconds;
      sum.count = sum.seconds = 0;
    }
    this.byClass.endRank();
  }
}
