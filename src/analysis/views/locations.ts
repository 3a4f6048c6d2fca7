/** A timeline indexed so that the time to draw it grows with the pixels on the screen, and not with the events. */

import { groupRows, largestOf } from "../../model/lists.ts";
import type { Timeline } from "../../model/timeline.ts";
import type { TraceThread } from "../../model/trace.ts";
import { pickRows } from "./rows.ts";

/** Rows by location and, within a location, by time: those of location k run from `starts[k]` up to `starts[k + 1]`. */
export type ByLocation<T> = T & { readonly starts: Int32Array };

export interface IndexedTimeline extends Omit<Timeline, "locations" | "calls" | "regions"> {
  /** Outside `from` to `to`, the rank was not running or not traced. */
  readonly locations: readonly (Timeline["locations"][number] & { readonly from: number; readonly to: number })[];
  readonly calls: ByLocation<Timeline["calls"]>;
  /** Each depth of each location is a location of its own: depth d of location k is `k * regionDepths + d`. */
  readonly regions: ByLocation<Timeline["regions"]>;
  readonly regionDepths: number;
}

function byLocation<T extends { length: number }>(
  table: T,
  locationOfRow: Int32Array,
  locations: number,
): ByLocation<T> {
  const { starts, rows } = groupRows(locationOfRow, locations);
  return { ...pickRows(table, rows), starts };
}

/** What a timeline does not hold: when each thread lived, and when tracing first stopped early, if it did. */
export interface Coverage {
  readonly threads: readonly Pick<TraceThread, "rank" | "thread" | "start" | "end">[];
  readonly stopSeconds?: number;
}

function coveredLocations(
  locations: Timeline["locations"],
  calls: IndexedTimeline["calls"],
  coverage: Coverage,
): IndexedTimeline["locations"] {
  const threads = new Map(coverage.threads.map((thread) => [`${thread.rank}.${thread.thread}`, thread]));
  return locations.map((location, at) => {
    const { start = 0, end = 0 } = threads.get(`${location.rank}.${location.thread}`) ?? {};
    const lastEnd = calls.starts[at + 1] > calls.starts[at] ? calls.end[calls.starts[at + 1] - 1] : start;
    return { ...location, from: start, to: Math.max(lastEnd, Math.min(end, coverage.stopSeconds ?? end)) };
  });
}

/** Regions nested deeper than `mostDepths` are left out. */
export function sortIntoLocations(timeline: Timeline, coverage: Coverage, mostDepths: number): IndexedTimeline {
  const { regions, locations } = timeline;
  const calls = byLocation(timeline.calls, timeline.calls.location, locations.length);
  const regionDepths = Math.min(
    mostDepths,
    largestOf(regions.depth, (depth) => depth + 1),
  );
  const regionLocations = regions.location.map((location, row) =>
    regions.depth[row] < regionDepths ? location * regionDepths + regions.depth[row] : -1,
  );
  return {
    ...timeline,
    locations: coveredLocations(locations, calls, coverage),
    calls,
    regions: byLocation(regions, regionLocations, locations.length * regionDepths),
    regionDepths,
  };
}

/** The first row from `from` up to `to` whose value is above `limit`, or `to`. Costs the logarithm of how far that is. */
export function firstAbove(ascending: Float64Array, limit: number, from: number, to: number): number {
  let [low, step] = [from, 1];
  while (low + step <= to && ascending[low + step - 1] <= limit) {
    low += step;
    step *= 2;
  }
  let high = Math.min(to, low + step - 1);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Running sums over the calls that count: element r is the sum over the rows before r. */
export interface CallSums {
  readonly mpi: Float64Array;
  readonly waiting: Float64Array;
}

export function sumCalls(calls: IndexedTimeline["calls"], counts: (row: number) => boolean): CallSums {
  const mpi = new Float64Array(calls.length + 1);
  const waiting = new Float64Array(calls.length + 1);
  for (let row = 0; row < calls.length; row++) {
    const seconds = counts(row) ? calls.end[row] - calls.start[row] : 0;
    mpi[row + 1] = mpi[row] + seconds;
    waiting[row + 1] = waiting[row] + Math.min(seconds, calls.waitSeconds[row] || 0);
  }
  return { mpi, waiting };
}

/** Adds to `shares` the part of each of its equal parts of `span` that one location spent in MPI, and waiting. */
export function addLocationShares(
  calls: IndexedTimeline["calls"],
  sums: CallSums,
  location: number,
  span: { readonly from: number; readonly to: number },
  shares: CallSums,
): void {
  const step = (span.to - span.from) / shares.mpi.length;
  const end = calls.starts[location + 1];
  let row = calls.starts[location];
  let [mpiBefore, waitingBefore] = [0, 0];
  for (let edge = 0; edge <= shares.mpi.length; edge++) {
    const time = span.from + edge * step;
    if (row < end && calls.end[row] <= time) row = firstAbove(calls.end, time, row, end);
    // A call that is under way has spent its waiting first.
    const elapsed = row < end ? Math.max(0, time - calls.start[row]) : 0;
    const mpi = elapsed > 0 ? Math.min(sums.mpi[row] + elapsed, sums.mpi[row + 1]) : sums.mpi[row];
    const waiting = elapsed > 0 ? Math.min(sums.waiting[row] + elapsed, sums.waiting[row + 1]) : sums.waiting[row];
    if (edge > 0) {
      shares.mpi[edge - 1] += (mpi - mpiBefore) / step;
      shares.waiting[edge - 1] += (waiting - waitingBefore) / step;
    }
    mpiBefore = mpi;
    waitingBefore = waiting;
  }
}

/** Rows of the messages that are in flight at some time in `span` and pass `keep`, or `null` if there are over `most`. */
export function messagesIn(
  { sent, received, length }: Timeline["messages"],
  span: { readonly from: number; readonly to: number },
  keep: (row: number) => boolean,
  most: number,
): number[] | null {
  const rows: number[] = [];
  for (let row = 0; row < length; row++) {
    if (received[row] >= span.from && sent[row] <= span.to && keep(row) && rows.push(row) > most) return null;
  }
  return rows;
}
