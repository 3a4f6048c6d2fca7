/** Turns each thread's events, as they are played, into waiting, blame and the hops of the critical path. */
import { waitKinds } from "../../model/playback.ts";
import { TableBuilder } from "../../model/table.ts";
import { eventKind, none, type Trace, zeroSeconds } from "../../model/trace.ts";
import { TripleIndex } from "../../model/triples.ts";
import { Blame, ownKey } from "./blame.ts";
import { Hops } from "./critical.ts";
import { holdsAll } from "./dependence.ts";
import type { History } from "./history.ts";
import type { Attendance, Listener, PlayedEvent } from "./lane.ts";
import { tracedWaitSchema } from "./result.ts";
import { type Rule, rulesOf } from "./rules.ts";
import { Stretches } from "./stretches.ts";

/** With less than this between its polls, a loop does nothing but wait. */
const spinSeconds = 20e-6;

function spins({ start, end, seconds, count }: PlayedEvent): boolean {
  return end - start - seconds <= Math.max(seconds, spinSeconds * count);
}

/** What the analysts of all threads gather together. */
export class Ledger {
  readonly trace: Trace;
  readonly rules: readonly Rule[];
  readonly tracedRanks: number;
  readonly waits = new TableBuilder(tracedWaitSchema);
  /** The rows of `waits`. */
  readonly rows = new TripleIndex();
  readonly stretches: Stretches;
  readonly blame: Blame;
  readonly hops: Hops;
  /** By communicator: when its members were last brought into step, and the time before. */
  readonly met: { ordinal: number; at: number; before: number }[] = [];

  constructor(trace: Trace) {
    this.trace = trace;
    this.rules = rulesOf(trace);
    this.tracedRanks = new Set(trace.threads.map((thread) => thread.rank)).size;
    this.stretches = new Stretches(trace.paths.length);
    this.blame = new Blame(trace.threads);
    this.hops = new Hops(trace);
  }
}

export class Analyst implements Listener {
  calls = 0;
  mpiSeconds = zeroSeconds;
  /** The start of its first call, and the end and path of its last. */
  firstCall = Number.POSITIVE_INFINITY;
  lastCall = zeroSeconds;
  /** The start of a wait that never ended. */
  stuckAt = Number.POSITIVE_INFINITY;
  private path = none;
  private readonly ledger: Ledger;
  private readonly stretches: Stretches;
  private readonly history: History;
  private readonly lane: number;

  constructor(ledger: Ledger, lane: number) {
    this.ledger = ledger;
    this.stretches = ledger.stretches;
    this.history = ledger.blame.histories[lane];
    this.lane = lane;
    this.lastCall = ledger.trace.threads[lane].start;
  }

  begin({ path, start }: PlayedEvent): void {
    if (path === none) return;
    if (this.path === none) this.firstCall = start;
    this.work(this.lastCall, start, this.stretches.idOf(this.path, path), start - this.lastCall);
  }

  end(event: PlayedEvent): void {
    const { path, start, end, seconds } = event;
    if (path === none) return;
    this.path = path;
    this.lastCall = end;
    this.mpiSeconds += seconds;
    this.calls += event.count;
    const busyFrom = event.waitSeconds > 0 ? this.wait(event) : start;
    if (event.kind === eventKind.polls) this.workInPolls(event, busyFrom);
    else this.work(busyFrom, end, path, end - busyFrom);
    const link = event.kind === eventKind.call && event.partCount === 1 ? event.links[0] : null;
    if (link !== null && link.meeting !== null) this.noteMeeting(link);
  }

  /** Of the time from `start` to `end`, the thread spent `seconds` in a stretch. */
  private work(start: number, end: number, stretch: number, seconds: number): void {
    this.history.add(start, end, ownKey(stretch), seconds);
  }

  private workInPolls({ path, start, end, seconds }: PlayedEvent, from: number): void {
    const inside = (seconds / (end - start)) * (end - from);
    this.work(from, end, path, inside);
    this.work(from, end, this.stretches.idOf(path, path), end - from - inside);
  }

  /** Gives the time from which the thread was busy with work of its own. */
  private wait(event: PlayedEvent): number {
    const { cause, partner, start } = event;
    const { blame, hops } = this.ledger;
    const peer = cause !== null && cause.meeting === null ? blame.ranks[partner] : none;
    if (event.kind === eventKind.polls) this.countPolls(event, peer);
    // A call that never returned adds to no count.
    else this.count(event.path, peer, event.waitKind, event.kind === eventKind.call ? 1 : 0, event.waitSeconds);
    if (cause === null) {
      this.stuckAt = start;
      return event.end;
    }
    const until = Math.min(event.partnerAt, event.end);
    const idle = spins(event);
    const met = cause.meeting === null ? undefined : this.ledger.met[cause.meeting.communicator];
    blame.wait(this.lane, event, idle ? until - start : 0, met ? (met.at <= start ? met.at : met.before) : 0);
    if (idle) hops.add(this.lane, until, partner);
    return idle ? until : start;
  }

  private countPolls({ parts, seconds, waitSeconds, waitKind }: PlayedEvent, peer: number): void {
    const share = waitSeconds / seconds;
    for (const part of parts)
      this.count(part.path, peer, waitKind, Math.round(share * part.count), share * part.seconds);
  }

  private count(path: number, peer: number, kind: number, calls: number, seconds: number): void {
    const { waits, rows, blame } = this.ledger;
    const rank = blame.ranks[this.lane];
    const row = rows.idOf(rank, peer, path * waitKinds.length + kind);
    if (row === waits.length) waits.add({ rank, path, kind, peer, count: 0, seconds: 0 });
    waits.columns.count[row] += calls;
    waits.columns.seconds[row] += seconds;
  }

  /** A blocking collective that nobody can leave before the last has come brings its members into step. */
  private noteMeeting({ path, meeting, receivedBytes }: Attendance): void {
    const { trace, rules, met, tracedRanks } = this.ledger;
    const { blocks, strict, needs } = rules[path];
    const { communicator, ordinal, expected, latestAt } = meeting;
    if (!blocks || !strict || needs !== "all" || !meeting.isFull) return;
    if (expected === tracedRanks) {
      // Those who have yet to leave will ask only what the latest did. A thread that was not held may ask anyone.
      const allHeld =
        trace.threads.length === tracedRanks && holdsAll(rules[path], receivedBytes, trace.communicators[communicator]);
      const isAsked = meeting.latest === this.lane || !allHeld;
      this.history.meet(latestAt, isAsked ? this.history.lastMeeting : latestAt);
    } else if (met[communicator]?.ordinal !== ordinal) {
      met[communicator] = { ordinal, at: latestAt, before: met[communicator]?.at ?? 0 };
    }
  }
}
