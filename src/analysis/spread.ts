/** Statistics over ranks, computed in one pass and without a rank-by-key matrix. NaN is unknown. */
import { marked, sumOf } from "../model/lists.ts";
import type { Spread } from "./results.ts";

/** The minimum, mean and maximum of one value for each rank. Unknown values are left out. */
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

/** The spread of some rows of a column. Rows come in the order in which ranks started, so a tie goes to the lowest. */
export function spreadAt(column: Float64Array, ranks: Int32Array, rows: readonly number[]): Spread | null {
  const spread = spreadOf(rows.map((row) => column[row]));
  const lowestWith = (value: number): number =>
    rows.reduce(
      (lowest, row) => (column[row] === value ? Math.min(lowest, ranks[row]) : lowest),
      Number.POSITIVE_INFINITY,
    );
  return spread && { ...spread, minRank: lowestWith(spread.min), maxRank: lowestWith(spread.max) };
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

/** The sum of `values` for each of `keys`, which are below `length`. */
export function sumsByKey(keys: Int32Array, values: Float64Array, length: number): Float64Array {
  const sums = new Float64Array(length);
  for (let row = 0; row < keys.length; row++) sums[keys[row]] += values[row];
  return sums;
}

/** For each key below `length`, the index of the last group that holds it, or -1. */
export function groupOfKeys(length: number, groups: readonly (readonly number[])[]): Int32Array {
  const indices = new Int32Array(length).fill(-1);
  groups.forEach((keys, group) => {
    for (const key of keys) indices[key] = group;
  });
  return indices;
}

/** Columns of a table that keeps each rank's rows together. */
export interface KeyedRows {
  readonly rank: Int32Array;
  readonly key: Int32Array;
  readonly value: Float64Array;
}

/** For each group of keys, what the ranks that have been added spent in it. */
class GroupTotals {
  /** The ranks in the order of their rows. A rank's position in it counts from 1. */
  readonly order: number[] = [];
  readonly sum: Float64Array;
  readonly min: Float64Array;
  readonly max: Float64Array;
  readonly minRank: Int32Array;
  readonly maxRank: Int32Array;
  /** The number of leading ranks that all have the group. */
  readonly unbroken: Int32Array;
  /** The position of the last rank that had the group, and that rank's sum. */
  private readonly lastSeen: Int32Array;
  private readonly own: Float64Array;
  /** It starts with the groups of the rank in hand. */
  private readonly touched: Int32Array;

  constructor(
    private readonly rows: KeyedRows,
    private readonly groupOfKey: Int32Array,
    groups: number,
    private readonly parents?: Int32Array,
  ) {
    [this.own, this.sum, this.min, this.max] = [0, 0, Infinity, -1].map((start) =>
      new Float64Array(groups).fill(start),
    );
    [this.minRank, this.maxRank, this.lastSeen, this.unbroken, this.touched] = Array.from(
      { length: 5 },
      () => new Int32Array(groups),
    );
  }

  /** Adds the rank whose rows start at `row`, and gives the row after them. */
  addRank(row: number): number {
    const { groupOfKey, parents, own, lastSeen, touched } = this;
    const { rank: ranks, key, value } = this.rows;
    const rank = ranks[row];
    const position = this.order.push(rank);
    let count = 0;
    while (row < ranks.length && ranks[row] === rank) {
      // Neighbouring rows are often of one group, and are summed before that is looked up.
      const first = groupOfKey[key[row]];
      let ofRows = value[row++];
      while (row < ranks.length && groupOfKey[key[row]] === first && ranks[row] === rank) ofRows += value[row++];
      for (let group = first; group >= 0; group = parents ? parents[group] : -1) {
        if (lastSeen[group] === position) own[group] += ofRows;
        else {
          touched[count++] = group;
          own[group] = ofRows;
          lastSeen[group] = position;
        }
      }
    }
    this.endRank(rank, position, count);
    return row;
  }

  private endRank(rank: number, position: number, count: number): void {
    const { own, sum, min, max, unbroken, touched } = this;
    for (let at = 0; at < count; at++) {
      const group = touched[at];
      const value = own[group];
      sum[group] += value;
      if (unbroken[group] === position - 1) unbroken[group] = position;
      if (value < min[group]) [min[group], this.minRank[group]] = [value, rank];
      if (value > max[group]) [max[group], this.maxRank[group]] = [value, rank];
    }
  }
}

/**
 * For each group of keys, the spread over ranks of each rank's sum of values. `groupOfKey` gives a key's group, or -1 to
 * ignore the key. A recorded rank without a row in a group counts as 0 there. A spread is `null` if any of its values is
 * unknown, and all are if the rows are sums over ranks. Groups may form a tree, given by `parents`; each then includes
 * the groups under it.
 */
export function spreadsByGroup(
  rows: KeyedRows,
  groupOfKey: Int32Array,
  groups: number,
  recorded: Uint8Array,
  parents?: Int32Array,
): (Spread | null)[] {
  const totals = new GroupTotals(rows, groupOfKey, groups, parents);
  for (let row = 0; row < rows.rank.length; row = totals.addRank(row)) {
    if (rows.rank[row] < 0) return new Array(groups).fill(null);
  }
  const { order, sum, min, max, minRank, maxRank, unbroken } = totals;
  const hasRows = marked(recorded.length, order);
  const withoutRows = recorded.findIndex((flag, rank) => flag > hasRows[rank]);
  const rankCount = sumOf(recorded, (flag) => flag);
  return Array.from(sum, (total, group) => {
    if (max[group] < 0 || Number.isNaN(total)) return null;
    const absent = order.at(unbroken[group]) ?? withoutRows;
    const [least, leastRank] = absent < 0 ? [min[group], minRank[group]] : [0, absent];
    return { min: least, mean: total / rankCount, max: max[group], minRank: leastRank, maxRank: maxRank[group] };
  });
}
