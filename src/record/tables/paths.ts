/** The profile's `pathRanks`: a row for each rank and call path. Paths here are the catalog's. */
import { pathRankSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import type { RankCells } from "../cells.ts";

export class PathTable {
  readonly rows = new TableBuilder(pathRankSchema);
  /** For each path, the row after its latest. */
  private ends = new Int32Array();

  /** Most paths have one cell of calls, so this goes straight to the rows. Paths are below `pathCount`. */
  add({ rank, cells }: RankCells, pathCount: number): void {
    if (pathCount > this.ends.length) this.ends = new Int32Array(2 * pathCount);
    const { rows, ends } = this;
    const first = rows.extend(cells.length);
    const { path, count, seconds, waitSeconds } = rows.columns;
    let end = first;
    for (const cell of cells) {
      const { type } = cell;
      if (!type.isCall) continue;
      const row = ends[type.path] - 1;
      if (row >= first) {
        count[row] += cell.count;
        seconds[row] += cell.seconds;
        waitSeconds[row] += cell.waitSeconds;
        continue;
      }
      // Reading untouched memory before writing it would cost two page faults.
      path[end] = type.path;
      count[end] = cell.count;
      seconds[end] = cell.seconds;
      waitSeconds[end] = cell.waitSeconds;
      ends[type.path] = ++end;
    }
    rows.columns.rank.fill(rank, first, end);
    rows.length = end;
  }
}
