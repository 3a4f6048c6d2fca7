/** The critical path: back from the end of the run, changing threads wherever one had waited for another. */
import { sumOf } from "../../model/lists.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { type Table, TableBuilder } from "../../model/table.ts";
import { type EventCursor, eventKind, none, type Trace, type TraceEvent, type TraceThread } from "../../model/trace.ts";
import { type CriticalPath, criticalSpanSchema } from "./result.ts";
import { byRank, costSchema, type Stretches } from "./stretches.ts";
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

const eventsPerBatch = 2 ** 17;

/** One thread's spans, against which its stretches are held in order of time. */
class Overlap {
  /** The time on the path, by stretch. */
  readonly sums = new Sums();
  /** The path of the last call that has been followed, and its end. */
  private after = none;
  reached = 0;
  /** The thread's first span that does not end before that. */
  private row = none;
  private readonly spans: Spans;
  /** By span, the next of the same thread. */
  private readonly later: Int32Array;
  private readonly stretches: Stretches;

  constructor(spans: Spans, later: Int32Array, stretches: Stretches) {
    this.spans = spans;
    this.later = later;
    this.stretches = stretches;
  }

  begin(thread: TraceThread, firstSpan: number): void {
    this.sums.length = 0;
    this.after = none;
    this.reached = thread.start;
    this.row = firstSpan;
  }

  /** Follows a batch of the thread's events, and says whether there is more to do. */
  follow(event: EventCursor): boolean {
    for (let left = eventsPerBatch; left > 0; left--) {
      if (this.row === none || !event.next()) {
        this.sums.add(this.stretches.idOf(this.after, none), this.within(this.reached, Number.POSITIVE_INFINITY));
        return false;
      }
      if (event.path === none) continue;
      if (event.end > this.spans.start[this.row]) this.addEvent(event);
      this.after = event.path;
      this.reached = event.end;
    }
    return true;
  }

  /** How much of the time from `from` to `to` is on the path. */
  private within(from: number, to: number): number {
    const { start, end } = this.spans;
    let seconds = 0;
    while (this.row !== none && start[this.row] < to) {
      seconds += Math.max(0, Math.min(to, end[this.row]) - Math.max(from, start[this.row]));
      if (end[this.row] > to) break;
      this.row = this.later[this.row];
    }
    return seconds;
  }

  /** Adds the event, and the code since the one before. */
  private addEvent(event: TraceEvent): void {
    const { stretches, after, reached } = this;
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
  const overlap = new Overlap(spans, later, stretches);
  const found = new TableBuilder(costSchema);
  for (const [lane, thread] of trace.threads.entries()) {
    if (first[lane] === none) continue;
    const cursor = thread.open(false);
    overlap.begin(thread, first[lane]);
    do
      await checkpoint(
        watch,
        "Following the critical path",
        lane + overlap.reached / (thread.end || 1),
        trace.threads.length,
      );
    while (overlap.follow(cursor));
    const { keys, values, length } = overlap.sums;
    for (let at = 0; at < length; at++) found.add({ stretch: keys[at], rank: thread.rank, seconds: values[at] });
  }
  const costs = found.finish();
  return {
    seconds: sumOf(costs.seconds, (seconds) => seconds),
    ranks: byRank(costs, costs.rank.keys()),
    stretches: stretches.costliest(costs).map(({ stretch }) => stretch),
  };
}
