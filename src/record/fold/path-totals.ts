/** Sums over all ranks for each call path of the catalog. */
import type { CallPath, pathRankSchema, SizeBin } from "../../model/profile.ts";
import { maxBytesOf } from "../../model/sizes.ts";
import { type Table, TableBuilder } from "../../model/table.ts";
import { TripleIndex } from "../intern.ts";

const totalSchema = {
  used: "flag",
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

const binSchema = { count: "number", seconds: "number" } as const;

export type PathFigures = Omit<CallPath, "function" | "frames" | "region">;

export class PathTotals {
  /** Row p is path p. */
  readonly table = new TableBuilder(totalSchema);
  private readonly binIds = new TripleIndex();
  private readonly bins = new TableBuilder(binSchema);

  growTo(paths: number): void {
    while (this.table.length < paths) {
      const row = this.table.append();
      this.table.columns.minSeconds[row] = Number.POSITIVE_INFINITY;
    }
  }

  addSize(path: number, sizeClass: number, count: number, seconds: number): void {
    const id = this.binIds.idOf(path, sizeClass, 0);
    if (id === this.bins.length) this.bins.append();
    this.bins.columns.count[id] += count;
    this.bins.columns.seconds[id] += seconds;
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
    const binsOf = Array.from({ length: this.table.length }, (): number[] => []);
    for (let id = 0; id < this.bins.length; id++) binsOf[this.binIds.part(id, 0)].push(id);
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
        sizes: this.sizeBins(paths.flatMap((path) => binsOf[path])),
      };
    });
  }

  private sizeBins(ids: readonly number[]): SizeBin[] {
    const byClass = new Map<number, SizeBin>();
    for (const id of ids) {
      const maxBytes = maxBytesOf(this.binIds.part(id, 1));
      const { count = 0, seconds = 0 } = byClass.get(maxBytes) ?? {};
      const { columns } = this.bins;
      byClass.set(maxBytes, { maxBytes, count: count + columns.count[id], seconds: seconds + columns.seconds[id] });
    }
    return [...byClass.values()].filter((bin) => bin.count > 0).sort((a, b) => a.maxBytes - b.maxBytes);
  }
}
