/** Replays a trace for its waiting, the causes of that, its critical path and its time on an ideal network. */
import { waitKinds } from "../../model/playback.ts";
import type { Watch } from "../../model/progress.ts";
import { TableBuilder } from "../../model/table.ts";
import { eventKind, none, type Trace } from "../../model/trace.ts";
import { Blame } from "./blame.ts";
import { describePath, Hops } from "./critical.ts";
import { type Lane, Message, type PlayedEvent } from "./lane.ts";
import { type Listener, Player } from "./player.ts";
import { type Replay, type TraceSummary, tracedWaitSchema } from "./result.ts";
import { type Rule, rulesOf } from "./rules.ts";
import { Stretches } from "./stretches.ts";

/** With less than this between its polls, a loop does nothing but wait. */
const spinSeconds = 20e-6;

function spins({ start, end, seconds, count }: PlayedEvent): boolean {
  return end - start - seconds <= Math.max(seconds, spinSeconds * count);
}

class Progress {
  path = none;
  end = 0;
  firstCall = Number.POSITIVE_INFINITY;
  mpiSeconds = 0;
  /** Rows of the table of waits, by path, peer and kind. */
  readonly rows = new Map<number, number>();

  constructor(start: number) {
    this.end = start;
  }
}

class Analyst implements Listener {
  readonly wary = true;
  calls = 0;
  readonly waits = new TableBuilder(tracedWaitSchema);
  readonly progress: readonly Progress[];
  readonly stretches: Stretches;
  readonly blame: Blame;
  readonly hops: Hops;
  readonly tracedRanks: number;
  private readonly trace: Trace;
  private readonly rules: readonly Rule[];
  /** By communicator: when its members were last brought into step, and the time before. */
  private readonly met: { ordinal: number; at: number; before: number }[] = [];

  constructor(trace: Trace) {
    const ranks = trace.threads.map((thread) => thread.rank);
    this.trace = trace;
    this.rules = rulesOf(trace);
    this.tracedRanks = new Set(ranks).size;
    this.progress = trace.threads.map((thread) => new Progress(thread.start));
    this.stretches = new Stretches(trace.paths.length);
    this.blame = new Blame(ranks);
    this.hops = new Hops(trace);
  }

  begin(lane: Lane, { path, start }: PlayedEvent): void {
    if (path === none) return;
    const progress = this.progress[lane.index];
    if (progress.path === none) progress.firstCall = start;
    this.blame.work(lane, progress.end, start, this.stretches.idOf(progress.path, path), start - progress.end);
  }

  end(lane: Lane, event: PlayedEvent): void {
    const { path, start, end } = event;
    if (path === none) return;
    const progress = this.progress[lane.index];
    progress.path = path;
    progress.end = end;
    progress.mpiSeconds += event.seconds;
    this.calls += event.count;
    const busyFrom = event.waitSeconds > 0 ? this.wait(lane, event) : start;
    if (busyFrom < end) {
      const inside = (event.seconds / (end - start)) * (end - busyFrom);
      this.blame.work(lane, busyFrom, end, path, inside);
      if (event.count > 1)
        this.blame.work(lane, busyFrom, end, this.stretches.idOf(path, path), end - busyFrom - inside);
    }
    if (event.kind === eventKind.call && event.partCount === 1) this.noteMeeting(lane, event);
  }

  /** Gives the time from which the thread was busy with work of its own. */
  private wait(lane: Lane, event: PlayedEvent): number {
    const { cause, partner, start } = event;
    const peer = cause instanceof Message ? this.trace.threads[partner].rank : none;
    if (event.kind !== eventKind.polls) this.count(lane, event, event.path, peer, 1);
    else {
      const { parts, seconds } = event;
      for (const part of parts) this.count(lane, event, part.path, peer, part.seconds / seconds, part.count);
    }
    if (cause === null) return event.end;
    const until = Math.min(event.partnerAt, event.end);
    const idle = spins(event);
    const met = cause instanceof Message ? undefined : this.met[cause.meeting.communicator];
    this.blame.wait(lane, event, idle ? until - start : 0, met ? (met.at <= start ? met.at : met.before) : 0);
    if (idle) this.hops.add(lane.index, until, partner);
    return idle ? until : start;
  }

  /** `share` of the event's time, in `calls` calls, belongs to the path. */
  private count(lane: Lane, event: PlayedEvent, path: number, peer: number, share: number, calls = 1): void {
    const { rows } = this.progress[lane.index];
    const key = (path * (this.trace.run.ranks + 1) + peer + 1) * waitKinds.length + event.waitKind;
    let row = rows.get(key);
    if (row === undefined) {
      row = this.waits.add({ rank: lane.rank, path, kind: event.waitKind, peer, count: 0, seconds: 0 });
      rows.set(key, row);
    }
    const { count, seconds } = this.waits.columns;
    // A call that never returned adds to no count.
    if (event.kind === eventKind.call) count[row]++;
    else if (event.kind === eventKind.polls) count[row] += Math.round((calls * event.waitSeconds) / event.seconds);
    seconds[row] += share * event.waitSeconds;
  }

  /** A blocking collective that nobody can leave before the last has come brings its members into step. */
  private noteMeeting(lane: Lane, event: PlayedEvent): void {
    const link = event.links[0];
    if (link === null || link instanceof Message) return;
    const { blocks, strict, needs } = this.rules[link.path];
    const { communicator, ordinal, arrived, expected, latestAt } = link.meeting;
    if (!blocks || !strict || needs !== "all" || arrived < expected) return;
    if (expected === this.tracedRanks) this.blame.meetAll(lane, latestAt);
    else if (this.met[communicator]?.ordinal !== ordinal) {
      this.met[communicator] = { ordinal, at: latestAt, before: this.met[communicator]?.at ?? 0 };
    }
  }
}

/** How each rank ends, judged by the thread that made its last call. */
function finishes(player: Player, analyst: Analyst): { lane: number; end: number; ideal: number; useful: number }[] {
  const leading = new Map<number, Lane>();
  for (const lane of player.lanes) {
    const rival = leading.get(lane.rank);
    if (!rival || analyst.progress[lane.index].end > analyst.progress[rival.index].end) leading.set(lane.rank, lane);
  }
  return [...leading.values()].map(({ index, thread, reached, ideal }) => {
    const end = Math.max(reached, Math.min(thread.end, player.stop?.seconds ?? thread.end));
    const useful = end - thread.start - analyst.progress[index].mpiSeconds;
    return { lane: index, end, ideal: ideal + end - reached, useful };
  });
}

function waitingByKind(waits: Replay["waits"]): TraceSummary["waitSeconds"] {
  const sums = waitKinds.map(() => 0);
  for (let row = 0; row < waits.length; row++) sums[waits.kind[row]] += waits.seconds[row];
  return Object.fromEntries(waitKinds.map((kind, at) => [kind, sums[at]])) as TraceSummary["waitSeconds"];
}

const ratio = (part: number, whole: number): number => (whole > 0 ? Math.min(1, part / whole) : 1);

/** The trace must have a thread. */
export async function replayTrace(trace: Trace, watch: Watch = {}): Promise<Replay> {
  const analyst = new Analyst(trace);
  const player = new Player(trace, analyst);
  await player.play(watch, "Replaying the trace");
  const { matcher, stop, correctedCalls, largestCorrectionSeconds } = player;
  const ends = finishes(player, analyst);
  const last = ends.reduce((latest, finish) => (finish.end > latest.end ? finish : latest));
  const most = (key: "ideal" | "useful"): number => ends.reduce((top, finish) => Math.max(top, finish[key]), 0);
  const firstCalls = analyst.progress.map((progress) => progress.firstCall);
  const criticalSpans = analyst.hops.walkBack(trace.threads, firstCalls, last.lane, last.end);
  const waits = analyst.waits.finish();
  const summary: TraceSummary = {
    seconds: last.end,
    calls: analyst.calls,
    bytes: trace.bytes,
    stop,
    untracedRanks: trace.run.ranks - analyst.tracedRanks,
    clock: { ...trace.clock, correctedCalls, largestCorrectionSeconds },
    messages: {
      matched: matcher.matched,
      unmatchedSends: matcher.sends - matcher.matched,
      unmatchedReceives: matcher.unmatchedReceives,
    },
    doubtful: trace.hasGaps && matcher.sends + matcher.unmatchedReceives > matcher.matched,
    waitSeconds: waitingByKind(waits),
    rootCauses: analyst.blame.rootCauses(analyst.stretches),
    criticalPath: await describePath(trace, criticalSpans, analyst.stretches, watch),
    idealSeconds: most("ideal"),
    serialisation: ratio(most("useful"), most("ideal")),
    transfer: ratio(most("ideal"), last.end),
  };
  return { summary, waits, criticalSpans };
}
