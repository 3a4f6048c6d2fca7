/** The critical path: back from the end of the run, changing threads wherever one had waited for another. */
import { sumOf } from "../../model/lists.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { type Table, TableBuilder } from "../../model/table.ts";
import { eventKind, none, type Trace, type TraceEvent, type TraceThread } from "../../model/trace.ts";
import { type CriticalPath, criticalSpanSchema } from "./result.ts";
import { byRank, byStretch, type Cost, type Stretches } from "./stretches.ts";
import { Sums } from "./sums.ts";

type Spans = Table<typeof criticalSpanSchema>;

const hopSchema = { at: "number", partner: "index", earlier: "index" } as const;
/** Growing the table is slow, so it starts with room for as many hops as a trace of its size is likely to have. */
const bytesPerHop = 16;
const mostReserved = 2 ** 23;

/** The moments at which threads were released by others: the one thing that a replay keeps to its end. */
export class Hops {
  private readonly hops = new TableBuilder(hopSchema);
  /** By lane: its last hop, from which `earlier` leads back. */
  private readonly last: Int32Array;

  constructor({ threads, bytes }: Trace) {
    this.last = new Int32Array(threads.length).fill(none);
    this.hops.reserve(Math.min(mostReserved, bytes / bytesPerHop));
  }

  add(lane: number, at: number, partner: number): void {
    const row = this.hops.append();
    const { columns } = this.hops;
    columns.at[row] = at;
    columns.partner[row] = partner;
    columns.earlier[row] = this.last[lane];
    this.last[lane] = row;
  }

  /** Uses the hops up. `firstCalls` says when each lane first called MPI: before that, a thread is its rank's first. */
  walkBack(threads: readonly TraceThread[], firstCalls: readonly number[], lastLane: number, end: number): Spans {
    const spans = new TableBuilder(criticalSpanSchema);
    spans.reserve(this.hops.length + 1);
    const { at, partner, earlier } = this.hops.columns;
    for (let lane = lastLane, time = end; lane !== none; ) {
      let hop = this.last[lane];
      while (hop !== none && at[hop] > time) hop = earlier[hop];
      this.last[lane] = hop === none ? none : earlier[hop];
      const { thread, start: rankStart } = threads[lane];
      const start = hop !== none ? at[hop] : Math.min(time, thread > 0 ? firstCalls[lane] : rankStart);
      const row = spans.append();
      spans.columns.thread[row] = lane;
      spans.columns.start[row] = start;
      spans.columns.end[row] = time;
      lane = hop !== none ? partner[hop] : thread > 0 ? lane - thread : none;
      time = start;
    }
    const table = spans.finish();
    for (const column of [table.thread, table.start, table.end]) column.reverse();
    return table;
  }
}

/** One thread's spans, against which its stretches are held in order of time. */
class Overlap {
  readonly sums = new Sums();
  row = none;
  private readonly spans: Spans;
  private readonly later: Int32Array;

  constructor(spans: Spans, later: Int32Array) {
    this.spans = spans;
    this.later = later;
  }

  /** How much of the time from `from` to `to` is on the path. */
  within(from: number, to: number): number {
    const { start, end } = this.spans;
    let seconds = 0;
    while (this.row !== none && start[this.row] < to) {
      seconds += Math.max(0, Math.min(to, end[this.row]) - Math.max(from, start[this.row]));
      if (end[this.row] > to) break;
      this.row = this.later[this.row];
    }
    return seconds;
  }

  /** Sums the time on the path by stretch. */
  follow(thread: TraceThread, stretches: Stretches): void {
    const event = thread.open(false);
    let after = none;
    let reached = thread.start;
    this.sums.length = 0;
    while (this.row !== none && event.next()) {
      const { kind, end, path } = event;
      if (kind === eventKind.enterRegion || kind === eventKind.leaveRegion) continue;
      if (end > this.spans.start[this.row]) this.addEvent(event, stretches, after, reached);
      after = path;
      reached = end;
    }
    this.sums.add(stretches.idOf(after, none), this.within(reached, Number.POSITIVE_INFINITY));
  }

  /** Adds the event, and the code since the one before, which had the path `after` and ended at `reached`. */
  private addEvent(event: TraceEvent, stretches: Stretches, after: number, reached: number): void {
    const { kind, start, end, path } = event;
    const before = this.within(reached, start);
    if (before > 0) this.sums.add(stretches.idOf(after, path), before);
    const during = this.within(start, end);
    if (during > 0 && kind === eventKind.polls) {
      let inside = 0;
      for (let at = 0; at < event.partCount; at++) inside += event.parts[at].seconds / (end - start);
      this.sums.add(path, during * inside);
      this.sums.add(stretches.idOf(path, path), during * (1 - inside));
    } else if (during > 0) this.sums.add(path, during);
  }
}

/** Reads the threads on the path once more, to say which code it ran through. */
export async function describePath(
  trace: Trace,
  spans: Spans,
  stretches: Stretches,
  watch: Watch,
): Promise<CriticalPath> {
  const first = new Int32Array(trace.threads.length).fill(none);
  const later = new Int32Array(spans.length);
  for (let row = spans.length - 1; row >= 0; row--) {
    later[row] = first[spans.thread[row]];
    first[spans.thread[row]] = row;
  }
  const overlap = new Overlap(spans, later);
  const costs: Cost[] = [];
  for (const [lane, thread] of trace.threads.entries()) {
    if (first[lane] === none) continue;
    await checkpoint(watch, "Following the critical path", lane, trace.threads.length);
    overlap.row = first[lane];
    overlap.follow(thread, stretches);
    const { keys, values, length } = overlap.sums;
    for (let at = 0; at < length; at++) costs.push({ stretch: keys[at], rank: thread.rank, seconds: values[at] });
  }
  return {
    seconds: sumOf(costs, ({ seconds }) => seconds),
    ranks: byRank(costs),
    stretches: byStretch(costs).map((group) => ({
      ...stretches.describe(group.stretch),
      seconds: group.seconds,
      ranks: byRank(group.costs),
    })),
  };
}
