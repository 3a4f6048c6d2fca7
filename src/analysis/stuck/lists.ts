/** Sorting numbers into lists and sets. */

/** The rows that have one key. */
export type Buckets = (key: number) => Int32Array;

/** A counting sort of rows by their keys, which lie below `keyCount`. Negative keys are left out. */
export function bucket(keys: ArrayLike<number>, keyCount: number): Buckets {
  const starts = new Int32Array(keyCount + 2);
  const inRange = (key: number): boolean => key >= 0 && key < keyCount;
  for (let row = 0; row < keys.length; row++) if (inRange(keys[row])) starts[keys[row] + 2]++;
  for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
  const rows = new Int32Array(starts[keyCount + 1]);
  for (let row = 0; row < keys.length; row++) if (inRange(keys[row])) rows[starts[keys[row] + 1]++] = row;
  return (key) => rows.subarray(starts[key], starts[key + 1]);
}

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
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
