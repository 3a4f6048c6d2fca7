/** What one location has lately spent its time on, in bounded memory. */
import { widened } from "../../model/slabs.ts";
import { zeroSeconds } from "../../model/trace.ts";
import { Sums } from "./sums.ts";

/** `seconds` is the part of the time from `start` to `end` that belongs to the key. */
enum entry {
  start,
  end,
  key,
  seconds,
  width,
}
const firstEntries = 32;
const usualEntries = 512;

/** May set some merged sums to 0, which drops their keys. */
export type Thinning = (merged: Sums) => void;

const scratch = new Sums();

/** When the log is full, its older entries are merged by key. They keep their totals, and lose only their order. */
export class TimeLog {
  /** When the location last left a collective that synchronized all ranks. */
  synchronizedAt = zeroSeconds;
  private entries = new Float64Array(entry.width * firstEntries);
  private used = 0;
  private readonly thin: Thinning;

  constructor(thin: Thinning) {
    this.thin = thin;
  }

  /** All ranks were synchronized at `time`. From now on, nothing before `keptFrom` will be asked for. */
  synchronize(time: number, keptFrom: number): void {
    const first = this.firstAfter(keptFrom);
    this.entries.copyWithin(0, first, this.used);
    this.used -= first;
    this.synchronizedAt = time;
  }

  /** Entries come in the order of their ends. */
  add(start: number, end: number, key: number, seconds: number): void {
    if (!(seconds > 0 && end > start)) return;
    if (this.used === this.entries.length) this.makeSpace();
    this.put(start, end, key, seconds);
  }

  /** Adds the time between two moments to `sums`, or with a `sign` of -1 takes it from the keys that are there. */
  sum(from: number, to: number, sign: 1 | -1, sums: Sums): void {
    const { entries } = this;
    for (let at = this.used - entry.width; at >= 0 && entries[at + entry.end] > from; at -= entry.width) {
      const start = entries[at + entry.start];
      const end = entries[at + entry.end];
      if (start >= to) continue;
      const share = start >= from && end <= to ? 1 : (Math.min(end, to) - Math.max(start, from)) / (end - start);
      const key = entries[at + entry.key] | 0;
      if (sign > 0) sums.add(key, share * entries[at + entry.seconds]);
      else sums.subtract(key, share * entries[at + entry.seconds]);
    }
  }

  private put(start: number, end: number, key: number, seconds: number): void {
    const { entries, used } = this;
    entries[used + entry.start] = start;
    entries[used + entry.end] = end;
    entries[used + entry.key] = key;
    entries[used + entry.seconds] = seconds;
    this.used += entry.width;
  }

  private makeSpace(): void {
    const { length } = this.entries;
    if (length >= entry.width * usualEntries) this.mergeUpTo(length - length / 4);
    if (this.used > length / 2) this.entries = widened(this.entries, 2 * length);
  }

  private mergeUpTo(recent: number): void {
    const { entries, used } = this;
    const synchronized = Math.min(recent, this.firstAfter(this.synchronizedAt));
    this.used = 0;
    this.merge(0, synchronized);
    this.merge(synchronized, recent);
    entries.copyWithin(this.used, recent);
    this.used += used - recent;
  }

  /** The first entry that ends after this time. */
  private firstAfter(time: number): number {
    let low = 0;
    for (let high = this.used / entry.width; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.entries[entry.width * middle + entry.end] <= time) low = middle + 1;
      else high = middle;
    }
    return entry.width * low;
  }

  private merge(from: number, to: number): void {
    if (from >= to) return;
    const { entries } = this;
    const [start, end] = [entries[from + entry.start], entries[to - entry.width + entry.end]];
    scratch.length = 0;
    for (let at = from; at < to; at += entry.width)
      scratch.add(entries[at + entry.key] | 0, entries[at + entry.seconds]);
    this.thin(scratch);
    const { keys, values, length } = scratch;
    for (let at = 0; at < length; at++) if (values[at] > 0) this.put(start, end, keys[at], values[at]);
  }
}
