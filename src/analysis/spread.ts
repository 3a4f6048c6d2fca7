/** Figures over ranks, in one pass and without a rank-by-key matrix. NaN is unknown. */
import type { Spread } from "./results.ts";

/** Of a value for each rank, leaving out unknown ones. */
export function spreadOf(values: ArrayLike<number>): Spread | null {
  let [minRank, maxRank, sum, count] = [-1, -1, 0, 0];
  let [min, max] = [Number.NaN, Number.NaN];
  for (let rank = 0; rank < values.length; rank++) {
    const value = values[rank];
    if (Number.isNaN(value)) continue;
    if (!(value >= min)) {
      min = value;
      minRank = rank;
    }
    if (!(value <= max)) {
      max = value;
      maxRank = rank;
    }
    sum += value;
    count++;
  }
  return count === 0 ? null : { min, mean: sum / count, max, minRank, maxRank };
}

export function meanOf(values: ArrayLike<number>): number {
  return spreadOf(values)?.mean ?? Number.NaN;
}

export function medianOf(values: ArrayLike<number>): number {
  const sorted = Float64Array.from(values)
    .filter((value) => !Number.isNaN(value))
    .sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The ranks whose value passes a test, ascending. */
export function ranksWhere(values: ArrayLike<number>, test: (value: number, rank: number) => boolean): number[] {
  const ranks: number[] = [];
  for (let rank = 0; rank < values.length; rank++) if (test(values[rank], rank)) ranks.push(rank);
  return ranks;
}

/** Columns of a table that keeps each rank's rows together. */
export interface KeyedRows {
  readonly rank: Int32Array;
  readonly key: Int32Array;
  readonly value: Float64Array;
}

/** For each group of keys, the spread of the ranks' sums. A recorded rank without a row counts as 0. */
export function spreadsByGroup(
  rows: KeyedRows,
  groupOfKey: Int32Array,
  groups: number,
  recorded: Uint8Array,
): (Spread | null)[] {
  const ranks = ranksWhere(recorded, (flag) => flag !== 0);
  const tracker = new SpreadTracker(groups);
  const visited = new Uint8Array(recorded.length);
  for (let row = 0; row < rows.rank.length; ) {
    const rank = rows.rank[row];
    if (rank < 0) return new Array(groups).fill(null);
    visited[rank] = 1;
    row = tracker.addRank(rows, groupOfKey, row);
  }
  const silent = ranks.find((rank) => !visited[rank]);
  return Array.from({ length: groups }, (_, group) => tracker.spread(group, ranks.length, silent));
}

class SpreadTracker {
  private readonly own: Float64Array;
  private readonly sum: Float64Array;
  private readonly min: Float64Array;
  private readonly max: Float64Array;
  private readonly minRank: Int32Array;
  private readonly maxRank: Int32Array;
  /** How many of the first ranks of `order` have the group, so that the next one is known to lack it. */
  private readonly unbroken: Int32Array;
  private readonly lastSeen: Int32Array;
  private readonly touched: Int32Array;
  private readonly order: number[] = [];

  constructor(groups: number) {
    this.own = new Float64Array(groups);
    this.sum = new Float64Array(groups);
    this.min = new Float64Array(groups).fill(Number.POSITIVE_INFINITY);
    this.max = new Float64Array(groups).fill(-1);
    this.minRank = new Int32Array(groups);
    this.maxRank = new Int32Array(groups);
    this.unbroken = new Int32Array(groups);
    this.lastSeen = new Int32Array(groups).fill(-1);
    this.touched = new Int32Array(groups);
  }

  /** Takes the rows of the rank that starts at `first`, and gives the row after them. */
  addRank({ rank: ranks, key, value }: KeyedRows, groupOfKey: Int32Array, first: number): number {
    const { own, lastSeen, touched, min, max, sum, unbroken } = this;
    const rank = ranks[first];
    const position = this.order.push(rank) - 1;
    let count = 0;
    let row = first;
    for (; row < ranks.length && ranks[row] === rank; row++) {
      const group = groupOfKey[key[row]];
      if (group < 0) continue;
      if (lastSeen[group] !== position) {
        lastSeen[group] = position;
        own[group] = 0;
        touched[count++] = group;
      }
      own[group] += value[row];
    }
    for (let at = 0; at < count; at++) {
      const group = touched[at];
      const total = own[group];
      sum[group] += total;
      if (unbroken[group] === position) unbroken[group]++;
      if (total < min[group]) {
        min[group] = total;
        this.minRank[group] = rank;
      }
      if (total > max[group]) {
        max[group] = total;
        this.maxRank[group] = rank;
      }
    }
    return row;
  }

  /** `silent` is a recorded rank with no rows at all. */
  spread(group: number, ranks: number, silent: number | undefined): Spread | null {
    if (this.max[group] < 0 || Number.isNaN(this.sum[group])) return null;
    const lacking = this.order.at(this.unbroken[group]) ?? silent;
    return {
      min: lacking === undefined ? this.min[group] : 0,
      mean: this.sum[group] / ranks,
      max: this.max[group],
      minRank: lacking ?? this.minRank[group],
      maxRank: this.maxRank[group],
    };
  }
}
