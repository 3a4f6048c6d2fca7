/** Turns each location's events, as they are played, into waits, their root causes, and the critical path's releases. */
import { waitKinds } from "../../model/playback.ts";
import { TableBuilder } from "../../model/table.ts";
import { eventKind, none, type Trace, zeroSeconds } from "../../model/trace.ts";
import { TripleIndex } from "../../model/triples.ts";
import { waitTableSchema } from "../../model/waits.ts";
import { Bursts } from "./bursts.ts";
import type { Participant } from "./communication.ts";
import { Releases } from "./critical-path.ts";
import { holdsAll } from "./dependence.ts";
import type { Listener, PlayedEvent } from "./location.ts";
import { ownKey, RootCauses } from "./root-causes.ts";
import { type Rule, rulesOf } from "./rules.ts";
import type { TimeLog } from "./time-log.ts";

/** With less than this between its polls, a loop does nothing but wait. */
const spinSeconds = 20e-6;

function spins({ start, end, seconds, count }: PlayedEvent): boolean {
  return end - start - seconds <= Math.max(seconds, spinSeconds * count);
}

/** What the analyses of all locations add to. */
export class SharedTotals {
  readonly trace: Trace;
  readonly rules: readonly Rule[];
  readonly tracedRanks: number;
  readonly waits = new TableBuilder(waitTableSchema);
  /** The rows of `waits`. */
  readonly rows = new TripleIndex();
  readonly bursts: Bursts;
  readonly causes: RootCauses;
  readonly releases: Releases;
  /** By communicator: when a collective last synchronized its members, and the time before that. */
  readonly synchronized: { ordinal: number; at: number; before: number }[] = [];

  constructor(trace: Trace) {
    this.trace = trace;
    this.rules = rulesOf(trace);
    this.tracedRanks = new Set(trace.threads.map((thread) => thread.rank)).size;
    this.bursts = new Bursts(trace.paths.length);
    this.causes = new RootCauses(trace.threads);
    this.releases = new Releases(trace);
  }
}

export class WaitAnalysis implements Listener {
  calls = 0;
  mpiSeconds = zeroSeconds;
  /** The start of its first call, and the end and path of its last. Local calls are part of compute bursts. */
  firstCall = Number.POSITIVE_INFINITY;
  lastCall = zeroSeconds;
  /** The start of a wait that never ended. */
  stuckAt = Number.POSITIVE_INFINITY;
  private path = none;
  private readonly totals: SharedTotals;
  private readonly bursts: Bursts;
  private readonly log: TimeLog;
  private readonly location: number;

  constructor(totals: SharedTotals, location: number) {
    this.totals = totals;
    this.bursts = totals.bursts;
    this.log = totals.causes.logs[location];
    this.location = location;
    this.lastCall = totals.trace.threads[location].start;
  }

  begin({ path, start }: PlayedEvent): void {
    if (path === none || this.totals.rules[path].local) return;
    if (this.path === none) this.firstCall = start;
    this.work(this.lastCall, start, this.bursts.idOf(this.path, path), start - this.lastCall);
  }

  end(event: PlayedEvent): void {
    const { path, start, end, seconds } = event;
    if (path === none) return;
    this.mpiSeconds += seconds;
    this.calls += event.count;
    if (this.totals.rules[path].local) return;
    this.path = path;
    this.lastCall = end;
    const busyFrom = event.waitSeconds > 0 ? this.wait(event) : start;
    if (event.kind === eventKind.polls) this.workInPolls(event, busyFrom);
    else this.work(busyFrom, end, path, end - busyFrom);
    const link = event.kind === eventKind.call && event.partCount === 1 ? event.links[0] : null;
    if (link !== null && link.instance !== null) this.noteSynchronization(link);
  }

  /** Of the time from `start` to `end`, the thread spent `seconds` in a burst. */
  private work(start: number, end: number, burst: number, seconds: number): void {
    this.log.add(start, end, ownKey(burst), seconds);
  }

  private workInPolls({ path, start, end, seconds }: PlayedEvent, from: number): void {
    const inside = (seconds / (end - start)) * (end - from);
    this.work(from, end, path, inside);
    this.work(from, end, this.bursts.idOf(path, path), end - from - inside);
  }

  /** Records the event's wait, and gives the time from which the location did work of its own again. */
  private wait(event: PlayedEvent): number {
    const { cause, partner, start } = event;
    const { causes, releases } = this.totals;
    const instance = cause?.instance ?? null;
    const peer = partner !== none && instance === null ? causes.ranks[partner] : none;
    if (event.kind === eventKind.polls) this.countPolls(event, peer);
    // A call that never returned adds to no count.
    else this.count(event.path, peer, event.waitKind, event.kind === eventKind.call ? 1 : 0, event.waitSeconds);
    if (partner === none) {
      this.stuckAt = start;
      return event.end;
    }
    const until = Math.min(event.partnerAt, event.end);
    const idle = spins(event);
    const last = instance === null ? undefined : this.totals.synchronized[instance.communicator];
    causes.wait(this.location, event, idle ? until - start : 0, last ? (last.at <= start ? last.at : last.before) : 0);
    if (idle) releases.add(this.location, until, partner);
    return idle ? until : start;
  }

  private countPolls({ parts, seconds, waitSeconds, waitKind }: PlayedEvent, peer: number): void {
    const share = waitSeconds / seconds;
    for (const part of parts)
      this.count(part.path, peer, waitKind, Math.round(share * part.count), share * part.seconds);
  }

  private count(path: number, peer: number, kind: number, calls: number, seconds: number): void {
    const { waits, rows, causes } = this.totals;
    const rank = causes.ranks[this.location];
    const row = rows.idOf(rank, peer, path * waitKinds.length + kind);
    if (row === waits.length) waits.add({ rank, path, kind, peer, count: 0, seconds: 0 });
    waits.columns.count[row] += calls;
    waits.columns.seconds[row] += seconds;
  }

  /** A blocking collective that nobody can leave before the last has come synchronizes its members. */
  private noteSynchronization({ path, instance, receivedBytes }: Participant): void {
    const { trace, rules, synchronized, tracedRanks } = this.totals;
    const { blocks, strict, needs } = rules[path];
    const { communicator, ordinal, expected, latestAt } = instance;
    if (!blocks || !strict || needs !== "all" || !instance.isFull) return;
    if (expected === tracedRanks) {
      // Members that have yet to leave will read only the latest one's log, unless some location was not held here.
      const allHeld =
        trace.threads.length === tracedRanks && holdsAll(rules[path], receivedBytes, trace.communicators[communicator]);
      const isAsked = instance.latest === this.location || !allHeld;
      this.log.synchronize(latestAt, isAsked ? this.log.synchronizedAt : latestAt);
    } else if (synchronized[communicator]?.ordinal !== ordinal) {
      synchronized[communicator] = { ordinal, at: latestAt, before: synchronized[communicator]?.at ?? 0 };
    }
  }
}
