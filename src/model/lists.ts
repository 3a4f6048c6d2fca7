/** Grouping, summing and picking from lists and columns. */

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** As `Map.groupBy`, which Node.js 20 lacks. */
export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

/** Rows in order of their keys: those of key k are `rows[starts[k]]` up to `rows[starts[k + 1]]`. */
export interface Grouping {
  readonly starts: Int32Array;
  readonly rows: Int32Array;
}

/** A stable counting sort, for columns too long for `groupBy`. Keys outside 0 to `keyCount - 1` are left out. */
export function groupRows(keys: ArrayLike<number>, keyCount: number): Grouping {
  const starts = new Int32Array(keyCount + 2);
  const inRange = (key: number): boolean => key >= 0 && key < keyCount;
  for (let row = 0; row < keys.length; row++) if (inRange(keys[row])) starts[keys[row] + 2]++;
  for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
  const rows = new Int32Array(starts[keyCount + 1]);
  for (let row = 0; row < keys.length; row++) if (inRange(keys[row])) rows[starts[keys[row] + 1]++] = row;
  return { starts: starts.subarray(0, keyCount + 1), rows };
}

export function rowsWithKey({ starts, rows }: Grouping, key: number): Int32Array {
  return rows.subarray(starts[key], starts[key + 1]);
}

/** The `most` heaviest of `length` rows, heaviest and then earliest first. A weight below 0, or NaN, leaves a row out. */
export function heaviestRows(length: number, most: number, weightOf: (row: number) => number): number[] {
  const trimmed = (rows: number[]): number[] => rows.sort((a, b) => weightOf(b) - weightOf(a) || a - b).slice(0, most);
  let kept: number[] = [];
  let lightest = -Number.MIN_VALUE;
  for (let row = 0; row < length; row++) {
    if (!(weightOf(row) > lightest) || kept.push(row) < 2 * most) continue;
    kept = trimmed(kept);
    lightest = weightOf(kept[most - 1]);
  }
  return trimmed(kept);
}

/** NaN if any value is unknown. */
export function sumOf<Item>(items: Iterable<Item>, value: (item: Item) => number | null): number {
  let sum = 0;
  for (const item of items) sum += value(item) ?? Number.NaN;
  return sum;
}

/** Of the known values, and at least 0. */
export function largestOf<Item>(items: Iterable<Item>, value: (item: Item) => number | null | undefined): number {
  let largest = 0;
  for (const item of items) largest = Math.max(largest, value(item) || 0);
  return largest;
}

export function distinct(numbers: readonly number[]): readonly number[] {
  return numbers.length < 2 ? numbers : [...new Set(numbers)];
}

/** Without repeats. */
export function ascending(numbers: Iterable<number>): number[] {
  return [...new Set(numbers)].sort((a, b) => a - b);
}

/** 1 at each of `places`. */
export function marked(length: number, places: Iterable<number>): Uint8Array {
  const marks = new Uint8Array(length);
  for (const place of places) marks[place] = 1;
  return marks;
}
