/** What one thread has lately spent its time on, in bounded memory. */

/** Sums by small whole keys, which cost nothing to clear. */
export class Sums {
  length = 0;
  keys = new Int32Array(64);
  values = new Float64Array(64);
  /** By key: its place in `keys`, if that holds the key. */
  private places = new Int32Array(64);

  add(key: number, value: number): void {
    if (key >= this.places.length) this.grow(2 * key);
    const place = this.places[key];
    if (place < this.length && this.keys[place] === key) {
      this.values[place] += value;
      return;
    }
    this.places[key] = this.length;
    this.keys[this.length] = key;
    this.values[this.length++] = value;
  }

  private grow(size: number): void {
    const { keys, values, places } = this;
    this.keys = new Int32Array(size);
    this.values = new Float64Array(size);
    this.places = new Int32Array(size);
    this.keys.set(keys);
    this.values.set(values);
    this.places.set(places);
  }
}

/** An entry is a start, an end, a key, and the seconds between the two that belong to the key. */
const stride = 4;
const firstEntries = 16;
const usualEntries = 512;

/** Old entries are merged by key, so that they keep their totals and lose only their order. */
export class History {
  /** When the thread last met all others, and the time before. Nothing earlier is asked for. */
  private metAt = 0;
  private metBefore = 0;
  private entries = new Float64Array(stride * firstEntries);
  private used = 0;
  private readonly scratch: Sums;

  /** `scratch` may be shared with other histories. */
  constructor(scratch: Sums) {
    this.scratch = scratch;
  }

  get lastMeeting(): number {
    return this.metAt;
  }

  meet(time: number): void {
    this.metBefore = this.metAt;
    this.metAt = time;
  }

  /** Entries come in the order of their ends. */
  add(start: number, end: number, key: number, seconds: number): void {
    if (!(seconds > 0 && end > start)) return;
    if (this.used === this.entries.length) this.makeRoom();
    this.put(start, end, key, seconds);
  }

  /** Adds the time between two moments to `sums`, times `sign`. */
  sum(from: number, to: number, sign: number, sums: Sums): void {
    const { entries } = this;
    for (let at = this.used - stride; at >= 0 && entries[at + 1] > from; at -= stride) {
      const start = entries[at];
      const end = entries[at + 1];
      if (start >= to) continue;
      const share = start >= from && end <= to ? 1 : (Math.min(end, to) - Math.max(start, from)) / (end - start);
      sums.add(entries[at + 2] | 0, sign * share * entries[at + 3]);
    }
  }

  private put(start: number, end: number, key: number, seconds: number): void {
    const { entries, used } = this;
    entries[used] = start;
    entries[used + 1] = end;
    entries[used + 2] = key;
    entries[used + 3] = seconds;
    this.used += stride;
  }

  private makeRoom(): void {
    const { entries } = this;
    const { length } = entries;
    const first = this.firstAfter(this.metBefore);
    const recent = length >= stride * usualEntries ? Math.max(first, length - length / 4) : first;
    const met = Math.min(recent, this.firstAfter(this.metAt));
    this.used = 0;
    this.merge(first, met);
    this.merge(met, recent);
    entries.copyWithin(this.used, recent);
    this.used += length - recent;
    if (this.used <= length / 2) return;
    this.entries = new Float64Array(2 * length);
    this.entries.set(entries);
  }

  /** The first entry that ends after this time. */
  private firstAfter(time: number): number {
    let low = 0;
    for (let high = this.used / stride; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.entries[stride * middle + 1] <= time) low = middle + 1;
      else high = middle;
    }
    return stride * low;
  }

  private merge(from: number, to: number): void {
    if (from >= to) return;
    const { entries, scratch } = this;
    const [start, end] = [entries[from], entries[to - stride + 1]];
    scratch.length = 0;
    for (let at = from; at < to; at += stride) scratch.add(entries[at + 2] | 0, entries[at + 3]);
    for (let at = 0; at < scratch.length; at++) this.put(start, end, scratch.keys[at], scratch.values[at]);
  }
}
