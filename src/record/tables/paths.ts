/** The profile's `pathRanks`, and each path's sums over all ranks. Paths here are the catalog's. */
import { pathRankSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import type { Cell } from "../cells.ts";
import { PathTotal } from "./path-total.ts";

export class PathTable {
  readonly rows = new TableBuilder(pathRankSchema);
  readonly totals: PathTotal[] = [];
  /** The first row of the present rank. */
  private first = 0;

  allow(paths: number): void {
    while (this.totals.length < paths) this.totals.push(new PathTotal());
  }

  /** Most paths have one cell of calls, so this goes straight to the row. */
  addCalls(cell: Cell, total: PathTotal): void {
    const isNew = total.row < this.first;
    if (isNew) total.row = this.rows.append();
    const { row } = total;
    const { path, count, seconds, waitSeconds } = this.rows.columns;
    // Reading untouched memory before writing it would cost two page faults.
    path[row] = cell.path;
    count[row] = isNew ? cell.count : count[row] + cell.count;
    seconds[row] = isNew ? cell.seconds : seconds[row] + cell.seconds;
    waitSeconds[row] = isNew ? cell.waitSeconds : waitSeconds[row] + cell.waitSeconds;
    total.calls.addCalls(cell);
  }

  endRank(rank: number): void {
    this.rows.columns.rank.fill(rank, this.first, this.rows.length);
    this.first = this.rows.length;
  }

  /** Those that have cells. */
  used(): number[] {
    return [...this.totals.keys()].filter((path) => this.totals[path].used);
  }

  /** Of several paths as one. The first of them takes in the others. */
  merge(paths: readonly number[]): PathTotal {
    return paths.map((path) => this.totals[path]).reduce((total, other) => total.absorb(other));
  }
}
