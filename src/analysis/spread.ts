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

/** The sum of `values` for each of `keys`, which are below `length`. */
export function sumsByKey(keys: Int32Array, values: Float64Array, length: number): Float64Array {
  const sums = new Float64Array(length);
  for (let row = 0; row < keys.length; row++) sums[keys[row]] += values[row];
  return sums;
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
  const tracker = new SpreadTracker(groups);
  const unvisited = recorded.slice();
  for (let row = 0; row < rows.rank.length; ) {
    const rank = rows.rank[row];
    if (rank < 0) return new Array(groups).fill(null);
    unvisited[rank] = 0;
    row = tracker.addRank(rows, groupOfKey, row);
  }
  const ranks = recorded.reduce((count, flag) => count + flag, 0);
  const silent = unvisited.includes(1) ? unvisited.indexOf(1) : undefined;
  return Array.from({ length: groups }, (_, group) => tracker.spread(group, ranks, silent));
}

/** The figures of one group, which lie side by side. */
enum Track {
  /** The present rank's sum, and that rank's place in the order of the rows, from 1. */
  own,
  position,
  sum,
  min,
  max,
  minRank,
  maxRank,
  /** How many of the first ranks have the group, so that the next one is known to lack it. */
  unbroken,
  width,
}

class SpreadTracker {
  private readonly tracks: Float64Array;
  /** Where the present rank's groups start in `tracks`. */
  private readonly touched: Int32Array;
  private readonly order: number[] = [];

  constructor(groups: number) {
    this.tracks = new Float64Array(groups * Track.width);
    this.touched = new Int32Array(groups);
    for (let at = 0; at < this.tracks.length; at += Track.width) {
      this.tracks[at + Track.min] = Number.POSITIVE_INFINITY;
      this.tracks[at + Track.max] = -1;
    }
  }

  /** Takes the rows of the rank that starts at `first`, and gives the row after them. */
  addRank({ rank: ranks, key, value }: KeyedRows, groupOfKey: Int32Array, first: number): number {
    const { tracks, touched } = this;
    const rank = ranks[first];
    const position = this.order.push(rank);
    let count = 0;
    let row = first;
    for (; row < ranks.length && ranks[row] === rank; row++) {
      const at = groupOfKey[key[row]] * Track.width;
      const added = value[row];
      if (at < 0) continue;
      if (tracks[at + Track.position] === position) tracks[at + Track.own] += added;
      else {
        touched[count++] = at;
        tracks[at + Track.own] = added;
        tracks[at + Track.position] = position;
      }
    }
    this.endRank(rank, position, count);
    return row;
  }

  private endRank(rank: number, position: number, count: number): void {
    const { tracks, touched } = this;
    for (let index = 0; index < count; index++) {
      const at = touched[index];
      const own = tracks[at + Track.own];
      tracks[at + Track.sum] += own;
      if (tracks[at + Track.unbroken] === position - 1) tracks[at + Track.unbroken] = position;
      if (own < tracks[at + Track.min]) {
        tracks[at + Track.min] = own;
        tracks[at + Track.minRank] = rank;
      }
      if (own > tracks[at + Track.max]) {
        tracks[at + Track.max] = own;
        tracks[at + Track.maxRank] = rank;
      }
    }
  }

  /** `silent` is a recorded rank with no rows at all. */
  spread(group: number, ranks: number, silent: number | undefined): Spread | null {
    const figure = (track: Track): number => this.tracks[group * Track.width + track];
    if (figure(Track.max) < 0 || Number.isNaN(figure(Track.sum))) return null;
    const lacking = this.order.at(figure(Track.unbroken)) ?? silent;
    return {
      min: lacking === undefined ? figure(Track.min) : 0,
      mean: figure(Track.sum) / ranks,
      max: figure(Track.max),
      minRank: lacking ?? figure(Track.minRank),
      maxRank: figure(Track.maxRank),
    };
  }
}
