/**
 * Plays all threads of a trace together, in order of time, so that whatever a call waited for has been seen when it
 * ends. Where the clocks say otherwise, the call is held until its partner comes, and its end is moved.
 */
import { largestOf } from "../../model/lists.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { eventKind, none, partKind, type Trace } from "../../model/trace.ts";
import { Dependence, isIndependent } from "./dependence.ts";
import { Lane, type Listener, lanePhase, PlayedEvent, type Spares } from "./lane.ts";
import { Matcher } from "./matcher.ts";
import type { TraceSummary } from "./result.ts";
import { type Rule, rulesOf, waitKind } from "./rules.ts";
import { Schedule } from "./schedule.ts";
import { hasShortcuts, Shortcuts } from "./shortcuts.ts";

export interface PlayerOptions {
  /** Playing ends where the first thread's events do, if they end early. */
  readonly wary?: boolean;
  /** Threads may go ahead of each other where that changes no waiting. */
  readonly eager?: boolean;
  /** Playing ends soon after all calls that began by this time have, so listeners may hear of later ones too. */
  readonly until?: number;
}

/** The most messages and collectives that may be half begun at once: in all, or for each thread. */
const mostBacklog = { inAll: 2_000_000, each: 32 } as const;
/** About one for each event. What viewers gather in a batch should die young. */
const stepsPerBatch = 2 ** 12;
/** From here on, memory counts for more than the time that it takes to share it. */
const manyLanes = 256;
/** Far above the drift between the clocks of working hosts. */
const mostDrift = 2e-4;

export function lengthOf(trace: Trace): number {
  return largestOf(trace.threads, ({ end }) => end);
}

/** How long after a call's end its partner may still seem to come. One that has not by then is not in the trace. */
function toleranceOf(trace: Trace): number {
  const { method, uncertaintySeconds } = trace.clock;
  if (method === "shared") return 1e-6;
  if (uncertaintySeconds === null) return 1;
  return 1e-3 + 2 * uncertaintySeconds + mostDrift * lengthOf(trace);
}

export class Player {
  readonly lanes: readonly Lane[];
  readonly matcher: Matcher;
  /** The first moment from which events are missing. */
  stop: TraceSummary["stop"] = null;
  correctedCalls = 0;
  largestCorrectionSeconds = 0;
  /** Unless the player is eager, a listener may lower it. */
  until: number;
  /** The trace's, lowered by what playing has found. */
  regularUntil: number;
  /** Calls that begin later are not played, even as partners of earlier ones. */
  private cutOff = Number.POSITIVE_INFINITY;
  /** The first lanes, which are known to be past `until`. */
  private lanesPast = 0;
  private readonly schedule: Schedule;
  private readonly dependence: Dependence;
  private readonly rules: readonly Rule[];
  private readonly wary: boolean;
  private readonly shortcuts: Shortcuts | null;
  private readonly tolerance: number;
  private readonly seconds: number;

  /** `listeners` has one for each of the trace's threads. */
  constructor(trace: Trace, listeners: readonly Listener[], options: PlayerOptions) {
    const { wary = false, eager = false, until = Number.POSITIVE_INFINITY } = options;
    this.until = until;
    this.regularUntil = trace.regularUntil;
    this.wary = wary;
    this.seconds = lengthOf(trace);
    this.tolerance = toleranceOf(trace);
    this.rules = rulesOf(trace);
    const takesShortcuts = eager && hasShortcuts(trace);
    this.shortcuts = takesShortcuts ? new Shortcuts(trace, this.rules, Math.min(until, trace.regularUntil)) : null;
    const spares: Spares = { events: [], parts: [] };
    this.lanes = trace.threads.map((thread, index) => new Lane(index, thread, listeners[index], spares));
    this.schedule = new Schedule(this.lanes.length);
    this.matcher = new Matcher(trace, this.rules, (index) => this.wake(this.lanes[index]));
    this.dependence = new Dependence(trace, this.rules);
    for (const lane of this.lanes) {
      this.advance(lane);
      this.reschedule(lane);
    }
  }

  /** The result is wrong, since a thread had gone ahead of something that should have stopped it. */
  get isSpoiled(): boolean {
    return this.shortcuts?.wentBeyond(this.regularUntil) ?? false;
  }

  /** Plays to the end, and pauses now and then with the share that is done. */
  *batches(): Generator<number> {
    const { schedule } = this;
    while (!this.isOver()) {
      const { now } = schedule;
      this.playBatch();
      this.limitBacklog();
      yield Math.min(1, now / Math.min(this.seconds, this.until));
    }
  }

  async play(watch: Watch, step: string): Promise<void> {
    for (const done of this.batches()) await checkpoint(watch, step, done, 1);
  }

  private isOver(): boolean {
    const { lanes } = this;
    while (this.lanesPast < lanes.length && lanes[this.lanesPast].isPast(this.until)) this.lanesPast++;
    return this.lanesPast === lanes.length;
  }

  private endAt(seconds: number): void {
    this.cutOff = Math.min(this.cutOff, seconds);
    this.until = Math.min(this.until, seconds);
  }

  private playBatch(): void {
    for (let steps = 0; steps < stepsPerBatch && this.schedule.first !== none; ) steps += this.takeTurn();
  }

  private limitBacklog(): void {
    const { schedule, lanes } = this;
    const most = Math.max(mostBacklog.inAll, mostBacklog.each * lanes.length);
    if (schedule.first === none || this.matcher.backlog <= most) return;
    this.noteStop({ rank: lanes[schedule.first].rank, seconds: schedule.now, reason: "backlog" });
    this.endAt(schedule.now);
  }

  /** Gives the number of steps that it took. */
  private takeTurn(): number {
    const { schedule, shortcuts } = this;
    const early = shortcuts === null ? none : shortcuts.next();
    const lane = this.lanes[early === none ? schedule.first : early];
    shortcuts?.refresh(lane, schedule.now);
    if (early !== none && !shortcuts?.allows(lane)) return 0;
    let steps = 0;
    do {
      steps++;
      if (lane.phase === lanePhase.before) this.enter(lane);
      else this.leave(lane);
    } while (shortcuts?.allows(lane));
    if (this.lanes.length > manyLanes) lane.event.trim();
    this.reschedule(lane);
    return steps;
  }

  private reschedule({ index, phase, event }: Lane): void {
    const due = phase === lanePhase.before ? event.start : event.end;
    if (phase === lanePhase.done) this.schedule.remove(index);
    else this.schedule.move(index, phase === lanePhase.held ? due + this.tolerance : due);
  }

  private wake(lane: Lane): void {
    this.shortcuts?.offer(lane.index);
    if (lane.phase !== lanePhase.held) return;
    lane.phase = lanePhase.inside;
    this.reschedule(lane);
  }

  private noteStop(stop: NonNullable<TraceSummary["stop"]>): void {
    if (this.stop && this.stop.seconds <= stop.seconds) return;
    this.stop = stop;
    if (this.wary) this.endAt(stop.seconds);
  }

  private noteIrregularity(seconds: number): void {
    this.regularUntil = Math.min(this.regularUntil, seconds);
    this.shortcuts?.forbidFrom(seconds);
  }

  private advance(lane: Lane): void {
    if (!lane.step()) {
      const { stop } = lane.cursor;
      if (stop) {
        this.noteStop({ rank: lane.rank, ...stop });
        this.noteIrregularity(stop.seconds);
      }
      this.retire(lane);
      return;
    }
    const { event } = lane;
    if (event.start < lane.reached) event.start = lane.reached;
    if (event.end < event.start) event.end = event.start;
    event.seconds = event.end - event.start;
    event.waitSeconds = 0;
    event.settledParts = 0;
    lane.phase = lanePhase.before;
  }

  private retire(lane: Lane): void {
    this.passPolls(lane);
    lane.phase = lanePhase.done;
  }

  private enter(lane: Lane): void {
    const { event } = lane;
    if (event.start > this.cutOff) {
      this.retire(lane);
      return;
    }
    lane.ideal += event.start - lane.reached;
    lane.reached = event.end;
    if (event.kind === eventKind.call) {
      if (lane.polls !== null && !this.rules[event.path].endsPolling) this.passPolls(lane);
      if (lane.polls === null) lane.listener.begin?.(event);
      this.matcher.begin(lane);
      if (lane.polls === null && isIndependent(event)) this.finish(lane);
      else lane.phase = lanePhase.inside;
      return;
    }
    this.passPolls(lane);
    if (event.kind === eventKind.polls) this.keepPolls(lane);
    else this.passAlone(lane);
    this.advance(lane);
  }

  private leave(lane: Lane): void {
    const { event } = lane;
    const recordedEnd = event.end;
    if (event.partCount > 0 && event.parts[0].kind === partKind.probe) {
      event.links[0] = this.matcher.probed(lane, event.parts[0]);
    }
    if (!this.dependence.gather(lane) && lane.phase !== lanePhase.held) {
      lane.phase = lanePhase.held;
      return;
    }
    this.dependence.settle(lane);
    if (event.end > recordedEnd) this.noteCorrection(recordedEnd, event.end - recordedEnd);
    this.matcher.end(event);
    lane.reached = event.end;
    lane.progressedAt = event.end;
    if (lane.polls !== null) {
      this.passPolls(lane);
      lane.listener.begin?.(event);
    }
    this.finish(lane);
  }

  private noteCorrection(recordedEnd: number, seconds: number): void {
    this.correctedCalls++;
    this.largestCorrectionSeconds = Math.max(this.largestCorrectionSeconds, seconds);
    // In order of time, the call would have given up on its partner.
    if (seconds > this.tolerance) this.noteIrregularity(recordedEnd);
  }

  private finish(lane: Lane): void {
    lane.listener.end?.(lane.event);
    this.advance(lane);
  }

  /** For regions, and calls that never returned, which no network would have shortened. */
  private passAlone(lane: Lane): void {
    const { event } = lane;
    if (event.kind === eventKind.unfinished && this.rules[event.path].blocks) {
      event.waitSeconds = event.seconds;
      event.waitKind = waitKind.unfinished;
      event.partner = none;
      event.cause = null;
    }
    lane.ideal += event.seconds;
    lane.listener.begin?.(event);
    lane.listener.end?.(event);
  }

  private keepPolls(lane: Lane): void {
    const { event } = lane;
    const polls = new PlayedEvent();
    polls.begin(event.kind, event.start, event.end, event.path);
    polls.count = 0;
    for (let index = 0; index < event.partCount; index++) {
      const { count, seconds } = Object.assign(polls.addPart(), event.parts[index]);
      polls.count += count;
      polls.seconds += seconds;
    }
    polls.seconds = Math.min(polls.seconds, event.seconds);
    lane.ideal += event.seconds - polls.seconds;
    lane.progressedAt = event.end;
    lane.polls = polls;
  }

  private passPolls(lane: Lane): void {
    const { polls } = lane;
    if (!polls) return;
    lane.polls = null;
    lane.listener.begin?.(polls);
    lane.listener.end?.(polls);
  }
}
