/** Sums over all ranks for each type of cell, and from those for each call path. Paths here are the catalog's. */
import { append } from "../../model/lists.ts";
import type { CallPath, SizeBin } from "../../model/profile.ts";
import { maxBytesOf } from "../../model/sizes.ts";
import { widened } from "../../model/slabs.ts";
import type { CellType } from "../cell-type.ts";
import type { Cell } from "../cells.ts";
import { counterRole } from "../layout/calls.ts";
import { addBytes, addCalls, CallSum } from "./calls.ts";

const width = CallSum.receivedBytes + 1;

type PathPlace = Pick<CallPath, "function" | "frames" | "region">;

export class Totals {
  /** A `CallSum` for each type. */
  private values = new Float64Array();

  allow(types: number): void {
    if (types * width > this.values.length) this.values = widened(this.values, 2 * types * width);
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

  /** The path whose cells have these types. */
  pathOf({ function: called, frames, region }: PathPlace, types: readonly CellType[]): CallPath {
    const calls = types.filter((type) => type.isCall);
    const empty = calls.filter(({ role }) => role === counterRole.emptyPoll);
    return {
      function: called,
      frames,
      region,
      count: this.sum(calls, CallSum.count),
      seconds: this.sum(calls, CallSum.seconds),
      minSeconds: this.extreme(calls, CallSum.minSeconds, Math.min),
      maxSeconds: this.extreme(calls, CallSum.maxSeconds, Math.max),
      waitSeconds: this.sum(calls, CallSum.waitSeconds),
      sentBytes: this.sum(types, CallSum.sentBytes),
      receivedBytes: this.sum(types, CallSum.receivedBytes),
      emptyCount: this.sum(empty, CallSum.count),
      emptySeconds: this.sum(empty, CallSum.seconds),
      sizes: this.sizesOf(types),
    };
  }

  /** Completing a send adds time to its class, but no message. */
  private sizesOf(types: readonly CellType[]): SizeBin[] {
    const bins: { maxBytes: number; count: number; seconds: number }[] = [];
    for (const type of types) {
      if (!type.hasSize) continue;
      const maxBytes = maxBytesOf(type.sizeClass);
      let bin = bins.find((other) => other.maxBytes === maxBytes);
      if (!bin) {
        bin = { maxBytes, count: 0, seconds: 0 };
        bins.push(bin);
      }
      if (type.moves) bin.count += this.of(type, CallSum.count);
      bin.seconds += this.of(type, CallSum.seconds);
    }
    return bins.filter(({ count }) => count > 0).sort((a, b) => a.maxBytes - b.maxBytes);
  }

  /** NaN if no call has returned. */
  private extreme(types: readonly CellType[], figure: CallSum, pick: (a: number, b: number) => number): number {
    let found = Number.NaN;
    for (const type of types) {
      const own = this.of(type, figure);
      if (this.of(type, CallSum.count) > 0) found = Number.isNaN(found) ? own : pick(found, own);
    }
    return found;
  }

  private sum(types: readonly CellType[], figure: CallSum): number {
    let sum = 0;
    for (const type of types) sum += this.of(type, figure);
    return sum;
  }

  private of({ id }: CellType, figure: CallSum): number {
    return this.values[id * width + figure];
  }
}
