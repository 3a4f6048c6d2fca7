/** The critical path: back from the end of the run, changing threads wherever one had waited for another. */
import { sumOf } from "../../model/lists.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { type Table, TableBuilder } from "../../model/table.ts";
import { type EventCursor, eventKind, none, type Trace, type TraceEvent, type TraceThread } from "../../model/trace.ts";
import { type Bursts, byRank, costSchema } from "./bursts.ts";
import { type CriticalPath, criticalSpanSchema } from "./result.ts";
import { type Rule, rulesOf } from "./rules.ts";
import { Sums } from "./sums.ts";

type Spans = Table<typeof criticalSpanSchema>;

const releaseSchema = { at: "number", partner: "index", earlier: "index" } as const;

/** The moments at which one location ended the wait of another. They are all that a replay keeps to its end. */
export class Releases {
  private readonly releases = new TableBuilder(releaseSchema);
  /** By location: its last release, from which `earlier` leads back. */
  private readonly last: Int32Array;

  constructor({ threads }: Trace) {
    this.last = new Int32Array(threads.length).fill(none);
  }

  add(location: number, at: number, partner: number): void {
    const row = this.releases.append();
    const { columns } = this.releases;
    columns.at[row] = at;
    columns.partner[row] = partner;
    columns.earlier[row] = this.last[location];
    this.last[location] = row;
  }

  /**
   * Walks back from `end` on `lastLocation`, and moves to the partner at each release. It can be done only once.
   * `firstCalls` says when each location first called MPI. Before that, the path runs through the rank's main thread.
   */
  walkBack(threads: readonly TraceThread[], firstCalls: readonly number[], lastLocation: number, end: number): Spans {
    const spans = new TableBuilder(criticalSpanSchema);
    const { at, partner, earlier } = this.releases.columns;
    for (let location = lastLocation, time = end; location !== none; ) {
      let release = this.last[location];
      while (release !== none && at[release] > time) release = earlier[release];
      this.last[location] = release === none ? none : earlier[release];
      const { thread, start: rankStart } = threads[location];
      const start = release !== none ? at[release] : Math.min(time, thread > 0 ? firstCalls[location] : rankStart);
      const row = spans.append();
      spans.columns.thread[row] = location;
      spans.columns.start[row] = start;
      spans.columns.end[row] = time;
      location = release !== none ? partner[release] : thread > 0 ? location - thread : none;
      time = start;
    }
    const table = spans.finish();
    for (const column of [table.thread, table.start, table.end]) column.reverse();
    return table;
  }
}

const eventsPerBatch = 2 ** 17;

/** Sums, for one location at a time, how much of each compute burst and call lies on the critical path. */
class Overlap {
  /** The time on the path, by burst. */
  readonly sums = new Sums();
  /** The path of the last call that has been followed, and its end. */
  private after = none;
  reached = 0;
  /** The thread's first span that does not end before that. */
  private row = none;
  private readonly spans: Spans;
  /** By span, the next of the same thread. */
  private readonly later: Int32Array;
  private readonly bursts: Bursts;
  private readonly rules: readonly Rule[];

  constructor(spans: Spans, later: Int32Array, bursts: Bursts, rules: readonly Rule[]) {
    this.rules = rules;
    this.spans = spans;
    this.later = later;
    this.bursts = bursts;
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
        this.sums.add(this.bursts.idOf(this.after, none), this.within(this.reached, Number.POSITIVE_INFINITY));
        return false;
      }
      if (event.path === none || this.rules[event.path].local) continue;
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
    const { bursts, after, reached } = this;
    const { kind, start, end, path } = event;
    const before = this.within(reached, start);
    if (before > 0) this.sums.add(bursts.idOf(after, path), before);
    const during = this.within(start, end);
    if (during > 0 && kind === eventKind.polls) {
      let inside = 0;
      for (let at = 0; at < event.partCount; at++) inside += event.parts[at].seconds / (end - start);
      this.sums.add(path, during * inside);
      this.sums.add(bursts.idOf(path, path), during * (1 - inside));
    } else if (during > 0) this.sums.add(path, during);
  }
}

/** Reads the threads on the path once more, to say which code it ran through. */
export async function describePath(trace: Trace, spans: Spans, bursts: Bursts, watch: Watch): Promise<CriticalPath> {
  const first = new Int32Array(trace.threads.length).fill(none);
  const later = new Int32Array(spans.length);
  for (let row = spans.length - 1; row >= 0; row--) {
    later[row] = first[spans.thread[row]];
    first[spans.thread[row]] = row;
  }
  const overlap = new Overlap(spans, later, bursts, rulesOf(trace));
  const found = new TableBuilder(costSchema);
  for (const [location, thread] of trace.threads.entries()) {
    if (first[location] === none) continue;
    const cursor = thread.open(false);
    overlap.begin(thread, first[location]);
    do
      await checkpoint(
        watch,
        "Following the critical path",
        location + overlap.reached / (thread.end || 1),
        trace.threads.length,
      );
    while (overlap.follow(cursor));
    const { keys, values, length } = overlap.sums;
    for (let at = 0; at < length; at++) found.add({ burst: keys[at], rank: thread.rank, seconds: values[at] });
  }
  const costs = found.finish();
  return {
    seconds: sumOf(costs.seconds, (seconds) => seconds),
    ranks: byRank(costs, costs.rank.keys()),
    stretches: bursts.costliest(costs).map(({ burst }) => burst),
  };
}
