/** Sums over all ranks for each type of cell, and from those for each call path. Paths here are the catalog's. */
import { append, sumOf } from "../../model/lists.ts";
import type { CallPath, SizeBin } from "../../model/profile.ts";
import { maxBytesOf } from "../../model/sizes.ts";
import type { CellType } from "../cell-type.ts";
import type { Cell } from "../cells.ts";
import { cellRole } from "../layout/calls.ts";
import { addBytes, addCalls, CallSum } from "./calls.ts";

const width = CallSum.receivedBytes + 1;

export type PathFigures = Omit<CallPath, "function" | "frames" | "region">;

export class Totals {
  /** A `CallSum` for each type. */
  private values = new Float64Array();

  allow(types: number): void {
    if (types * width <= this.values.length) return;
    const grown = new Float64Array(2 * types * width);
    grown.set(this.values);
    this.values = grown;
  }

  add(cell: Cell): void {
    const at = cell.type.id * width;
    addCalls(this.values, at, cell);
    if (cell.type.moves) addBytes(this.values, at, cell);
  }

  /** Those of `types` that have cells, by path, in ascending order. */
  byPath(types: readonly CellType[]): Map<number, CellType[]> {
    const found = new Map<number, CellType[]>();
    const used = types.filter((type) => this.of(type, CallSum.count) + this.of(type, CallSum.seconds) > 0);
    for (const type of used.sort((a, b) => a.path - b.path)) append(found, type.path, type);
    return found;
  }

  /** Of a path whose cells have these types. */
  figuresOf(types: readonly CellType[]): PathFigures {
    const calls = types.filter((type) => type.isCall);
    const returned = calls.filter((type) => this.of(type, CallSum.count) > 0);
    const empty = calls.filter(({ role }) => role === cellRole.emptyPoll);
    const extreme = (figure: CallSum, pick: (a: number, b: number) => number): number =>
      returned.length > 0 ? returned.map((type) => this.of(type, figure)).reduce((a, b) => pick(a, b)) : Number.NaN;
    return {
      count: this.sum(calls, CallSum.count),
      seconds: this.sum(calls, CallSum.seconds),
      minSeconds: extreme(CallSum.minSeconds, Math.min),
      maxSeconds: extreme(CallSum.maxSeconds, Math.max),
      waitSeconds: this.sum(calls, CallSum.waitSeconds),
      sentBytes: this.sum(types, CallSum.sentBytes),
      receivedBytes: this.sum(types, CallSum.receivedBytes),
      emptyCount: this.sum(empty, CallSum.count),
      emptySeconds: this.sum(empty, CallSum.seconds),
      sizes: this.sizesOf(types.filter((type) => type.hasSize)),
    };
  }

  /** Completing a send adds time to its class, but no message. */
  private sizesOf(types: readonly CellType[]): SizeBin[] {
    const moving = types.filter((type) => type.moves);
    const classes = [...new Set(moving.map(({ sizeClass }) => sizeClass))].sort((a, b) => a - b);
    return classes.map((sizeClass) => {
      const isOwn = (type: CellType): boolean => type.sizeClass === sizeClass;
      const [count, seconds] = [
        this.sum(moving.filter(isOwn), CallSum.count),
        this.sum(types.filter(isOwn), CallSum.seconds),
      ];
      return { maxBytes: maxBytesOf(sizeClass), count, seconds };
    });
  }

  private sum(types: readonly CellType[], figure: CallSum): number {
    return sumOf(types, (type) => this.of(type, figure));
  }

  private of({ id }: CellType, figure: CallSum): number {
    return this.values[id * width + figure];
  }
}
