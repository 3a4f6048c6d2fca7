/** Sums over all ranks for each call path of the catalog. */
import type { CallPath, pathRankSchema, SizeBin } from "../../model/profile.ts";
import { maxBytesOf } from "../../model/sizes.ts";
import { type Table, TableBuilder } from "../../model/table.ts";

const totalSchema = {
  used: "flag",
  /** A row of the bins, or -1; their `next` links the others. */
  firstBin: "index",
  count: "number",
  seconds: "number",
  minSeconds: "number",
  maxSeconds: "number",
  waitSeconds: "number",
  sentBytes: "number",
  receivedBytes: "number",
  emptyCount: "number",
  emptySeconds: "number",
} as const;

const binSchema = { sizeClass: "flag", next: "index", count: "number", seconds: "number" } as const;

export type PathFigures = Omit<CallPath, "function" | "frames" | "region">;

export class PathTotals {
  /** Row p is path p. */
  readonly table = new TableBuilder(totalSchema);
  private readonly bins = new TableBuilder(binSchema);

  growTo(paths: number): void {
    while (this.table.length < paths) {
      const row = this.table.append();
      this.table.columns.minSeconds[row] = Number.POSITIVE_INFINITY;
      this.table.columns.firstBin[row] = -1;
    }
  }

  addSize(path: number, sizeClass: number, count: number, seconds: number): void {
    const { firstBin } = this.table.columns;
    const { columns } = this.bins;
    for (let bin = firstBin[path]; bin >= 0; bin = columns.next[bin]) {
      if (columns.sizeClass[bin] !== sizeClass) continue;
      columns.count[bin] += count;
      columns.seconds[bin] += seconds;
      return;
    }
    firstBin[path] = this.bins.add({ sizeClass, next: firstBin[path], count, seconds });
  }

  /** Call it once, when all ranks have been added. */
  addRanks({ length, path, count, seconds, waitSeconds }: Table<typeof pathRankSchema>): void {
    const { count: counts, seconds: times, waitSeconds: waits } = this.table.columns;
    for (let row = 0; row < length; row++) {
      counts[path[row]] += count[row];
      times[path[row]] += seconds[row];
      waits[path[row]] += waitSeconds[row];
    }
  }

  /** Those that have cells. */
  usedPaths(): number[] {
    return [...new Array(this.table.length).keys()].filter((path) => this.table.columns.used[path]);
  }

  /** For each merged path, given the paths that it stands for. */
  figures(merged: readonly (readonly number[])[]): PathFigures[] {
    const totals = this.table.columns;
    return merged.map((paths) => {
      const sum = (column: Float64Array): number => paths.reduce((total, path) => total + column[path], 0);
      const count = sum(totals.count);
      const extreme = (pick: typeof Math.min, column: Float64Array): number =>
        count > 0 ? paths.reduce((most, path) => pick(most, column[path]), column[paths[0]]) : Number.NaN;
      return {
        count,
        seconds: sum(totals.seconds),
        minSeconds: extreme(Math.min, totals.minSeconds),
        maxSeconds: extreme(Math.max, totals.maxSeconds),
        waitSeconds: sum(totals.waitSeconds),
        sentBytes: sum(totals.sentBytes),
        receivedBytes: sum(totals.receivedBytes),
        emptyCount: sum(totals.emptyCount),
        emptySeconds: sum(totals.emptySeconds),
        sizes: this.sizeBins(paths),
      };
    });
  }

  private sizeBins(paths: readonly number[]): SizeBin[] {
    const { columns } = this.bins;
    const byClass = new Map<number, SizeBin>();
    for (const path of paths) {
      for (let bin = this.table.columns.firstBin[path]; bin >= 0; bin = columns.next[bin]) {
        const maxBytes = maxBytesOf(columns.sizeClass[bin]);
        const { count = 0, seconds = 0 } = byClass.get(maxBytes) ?? {};
        byClass.set(maxBytes, { maxBytes, count: count + columns.count[bin], seconds: seconds + columns.seconds[bin] });
      }
    }
    return [...byClass.values()].filter((bin) => bin.count > 0).sort((a, b) => a.maxBytes - b.maxBytes);
  }
}
