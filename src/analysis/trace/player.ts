/**
 * Plays all threads of a trace together, in order of time, so that whatever a call waited for has been seen when it
 * ends. Where the clocks say otherwise, the call is held until its partner comes, and its end is moved.
 */
import { largestOf } from "../../model/lists.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { eventKind, none, partKind, type Trace } from "../../model/trace.ts";
import { Dependence, isIndependent } from "./dependence.ts";
import { Forecast } from "./forecast.ts";
import { type Listener, Location, locationPhase, PlayedEvent } from "./location.ts";
import { Matcher } from "./matcher.ts";
import type { TraceSummary } from "./result.ts";
import { type Rule, rulesOf, waitKind } from "./rules.ts";
import { mayRunAhead, RunAhead } from "./run-ahead.ts";
import { Schedule } from "./schedule.ts";
import { needsSignals, Signals } from "./signals.ts";

export interface PlayerOptions {
  /** Playing ends where the first location's events do, if they end early. */
  readonly endsAtFirstStop?: boolean;
  /** Listeners hear all locations in the order of time, which is slower than letting some run ahead. */
  readonly inOrder?: boolean;
  /** Playing ends soon after all calls that began by this time have, so listeners may hear of later ones too. */
  readonly until?: number;
  /** Times a changed run on the side. */
  readonly forecast?: Forecast;
}

/** The most messages and collectives that may be half begun at once: in all, or for each thread. */
const mostBacklog = { inAll: 2_000_000, each: 32 } as const;
/** An event takes about one step. Batches are short, so that what a viewer gathers in one is soon garbage. */
const stepsPerBatch = 2 ** 12;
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
  readonly locations: readonly Location[];
  readonly matcher: Matcher;
  readonly forecast: Forecast;
  /** The first moment from which events are missing. */
  stop: TraceSummary["stop"] = null;
  correctedCalls = 0;
  largestCorrectionSeconds = 0;
  /** A listener may lower it, if the player plays in order. */
  until: number;
  /** The trace's `regularUntil`, lowered by the damage and the unmatched receives that playing has found. */
  regularUntil: number;
  /** Calls that begin later are not played, even as partners of earlier ones. */
  private cutOff = Number.POSITIVE_INFINITY;
  /** The first locations, which are known to be past `until`. */
  private locationsPast = 0;
  private readonly schedule: Schedule;
  private readonly dependence: Dependence;
  private readonly signals: Signals | null;
  private readonly rules: readonly Rule[];
  private readonly endsAtFirstStop: boolean;
  private readonly runAhead: RunAhead;
  private readonly tolerance: number;
  private readonly seconds: number;

  /** `listeners` has one for each of the trace's threads. */
  constructor(trace: Trace, listeners: readonly Listener[], options: PlayerOptions) {
    const { endsAtFirstStop = false, inOrder = false, until = Number.POSITIVE_INFINITY } = options;
    this.until = until;
    this.regularUntil = trace.regularUntil;
    this.endsAtFirstStop = endsAtFirstStop;
    this.seconds = lengthOf(trace);
    this.tolerance = toleranceOf(trace);
    this.rules = rulesOf(trace);
    const aheadUntil = !inOrder && mayRunAhead(trace) ? Math.min(until, trace.regularUntil) : -1;
    this.runAhead = new RunAhead(trace, this.rules, aheadUntil);
    this.forecast = options.forecast ?? new Forecast(trace, {});
    this.locations = trace.threads.map(
      (thread, index) => new Location(index, thread, listeners[index], this.forecast.clockOf(index, thread)),
    );
    this.signals = needsSignals(trace.functions) ? new Signals(this.rules) : null;
    const { network } = this.forecast;
    this.schedule = new Schedule(this.locations.length);
    this.matcher = new Matcher(trace, this.rules, network, (index) => this.wake(this.locations[index]));
    this.dependence = new Dependence(trace, this.rules, network, this.signals);
    for (const location of this.locations) {
      this.advance(location);
      this.reschedule(location);
    }
  }

  /** Whether the result is wrong, because a location ran ahead past damage that was found only later. */
  get isSpoiled(): boolean {
    return this.runAhead.wentBeyond(this.regularUntil);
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

  /** After playing: lets each rank compute to its end, on the thread that made its last call, and gives those threads. */
  finishRanks(): Location[] {
    const leading: Location[] = [];
    for (const location of this.locations) {
      const rival = leading.at(-1);
      if (rival?.rank !== location.rank) leading.push(location);
      else if (location.reached > rival.reached) leading[leading.length - 1] = location;
    }
    for (const location of leading) {
      const { thread, reached } = location;
      const end = Math.max(reached, Math.min(thread.end, this.stop?.seconds ?? thread.end));
      this.forecast.finish(location, end);
      location.reached = end;
    }
    return leading;
  }

  private isOver(): boolean {
    const { locations } = this;
    while (this.locationsPast < locations.length && locations[this.locationsPast].isPast(this.until))
      this.locationsPast++;
    return this.locationsPast === locations.length;
  }

  private endAt(seconds: number): void {
    this.cutOff = Math.min(this.cutOff, seconds);
    this.until = Math.min(this.until, seconds);
  }

  private playBatch(): void {
    for (let steps = 0; steps < stepsPerBatch && this.schedule.first !== none; ) steps += this.takeTurn();
  }

  private limitBacklog(): void {
    const { schedule, locations } = this;
    const most = Math.max(mostBacklog.inAll, mostBacklog.each * locations.length);
    if (schedule.first === none || this.matcher.backlog <= most) return;
    this.noteStop({ rank: locations[schedule.first].rank, seconds: schedule.now, reason: "backlog" });
    this.endAt(schedule.now);
  }

  /** Plays one location for as long as it may go on, and gives the number of steps that it took. */
  private takeTurn(): number {
    const { schedule, runAhead } = this;
    const early = runAhead.next();
    const location = this.locations[early === none ? schedule.first : early];
    runAhead.refresh(location, schedule.now);
    if (early !== none && !runAhead.allows(location)) return 0;
    let steps = 0;
    do {
      steps++;
      if (location.phase === locationPhase.before) this.enter(location);
      else this.leave(location);
    } while (runAhead.allows(location));
    this.reschedule(location);
    return steps;
  }

  private reschedule({ index, phase, event }: Location): void {
    const due = phase === locationPhase.before ? event.start : event.end;
    if (phase === locationPhase.done) this.schedule.remove(index);
    else this.schedule.move(index, phase === locationPhase.held ? due + this.tolerance : due);
  }

  private wake(location: Location): void {
    this.runAhead.offer(location.index);
    if (location.phase !== locationPhase.held) return;
    location.phase = locationPhase.inside;
    this.reschedule(location);
  }

  private noteStop(stop: NonNullable<TraceSummary["stop"]>): void {
    if (this.stop && this.stop.seconds <= stop.seconds) return;
    this.stop = stop;
    if (this.endsAtFirstStop) this.endAt(stop.seconds);
  }

  private noteIrregularity(seconds: number): void {
    this.regularUntil = Math.min(this.regularUntil, seconds);
    this.runAhead.forbidFrom(seconds);
  }

  private advance(location: Location): void {
    if (!location.cursor.next(location.event)) {
      const { stop } = location.cursor;
      if (stop) {
        this.noteStop({ rank: location.rank, ...stop });
        this.noteIrregularity(stop.seconds);
      }
      this.retire(location);
      return;
    }
    const { event } = location;
    if (event.start < location.reached) event.start = location.reached;
    if (event.end < event.start) event.end = event.start;
    event.seconds = event.end - event.start;
    event.waitSeconds = 0;
    event.settledParts = 0;
    location.phase = locationPhase.before;
  }

  private retire(location: Location): void {
    this.passPolls(location);
    location.phase = locationPhase.done;
  }

  private enter(location: Location): void {
    const { event } = location;
    if (event.start > this.cutOff) {
      this.retire(location);
      return;
    }
    const isCall = event.kind === eventKind.call;
    if (location.polls !== null && !(isCall && this.rules[event.path].endsPolling)) this.passPolls(location);
    this.forecast.enter(location);
    location.reached = event.end;
    if (isCall) {
      if (location.polls === null) location.listener.begin?.(event);
      const isAlone = location.polls === null && isIndependent(event, this.rules[event.path]);
      this.noteProgress(location, !isAlone);
      this.matcher.begin(location);
      if (isAlone) this.finish(location);
      else location.phase = locationPhase.inside;
      return;
    }
    if (event.kind === eventKind.polls) this.keepPolls(location);
    else this.passAlone(location);
    this.advance(location);
  }

  /** The location begins a call or a run of polls, in which MPI `progresses` or not. */
  private noteProgress(location: Location, progresses: boolean): void {
    this.signals?.begin(location, progresses);
    if (progresses) this.matcher.progress(location);
  }

  private leave(location: Location): void {
    const { event } = location;
    const recordedEnd = event.end;
    if (event.partCount > 0 && event.parts[0].kind === partKind.probe) {
      event.links[0] = this.matcher.probed(location, event.parts[0]);
    }
    if (!this.dependence.gather(location) && location.phase !== locationPhase.held) {
      location.phase = locationPhase.held;
      return;
    }
    this.forecast.awaitPartners(location, this.dependence.settle(location));
    if (event.end > recordedEnd) this.noteCorrection(recordedEnd, event.end - recordedEnd);
    this.matcher.end(event);
    location.reached = event.end;
    location.progressedAt = event.end;
    if (location.polls !== null) {
      this.passPolls(location);
      location.listener.begin?.(event);
    }
    this.finish(location);
  }

  private noteCorrection(recordedEnd: number, seconds: number): void {
    this.correctedCalls++;
    this.largestCorrectionSeconds = Math.max(this.largestCorrectionSeconds, seconds);
    // In order of time, the call would have given up on its partner.
    if (seconds > this.tolerance) this.noteIrregularity(recordedEnd);
  }

  private finish(location: Location): void {
    this.forecast.leave(location, location.event);
    location.listener.end?.(location.event);
    this.advance(location);
  }

  /** For regions, and calls that never returned, which no change would have shortened. */
  private passAlone(location: Location): void {
    const { event } = location;
    if (event.kind === eventKind.unfinished && this.rules[event.path].blocks) {
      event.waitSeconds = event.seconds;
      event.waitKind = waitKind.unfinished;
      event.partner = none;
      event.cause = null;
    }
    location.clock.now += event.seconds;
    location.listener.begin?.(event);
    location.listener.end?.(event);
  }

  private keepPolls(location: Location): void {
    const { event } = location;
    const polls = new PlayedEvent();
    polls.begin(event.kind, event.start, event.end, event.path);
    polls.count = 0;
    for (let index = 0; index < event.partCount; index++) {
      const { count, seconds } = Object.assign(polls.addPart(), event.parts[index]);
      polls.count += count;
      polls.seconds += seconds;
    }
    polls.seconds = Math.min(polls.seconds, event.seconds);
    this.noteProgress(location, true);
    this.forecast.compute(location.clock, event.seconds - polls.seconds);
    location.progressedAt = event.end;
    location.polls = polls;
  }

  private passPolls(location: Location): void {
    const { polls } = location;
    if (!polls) return;
    location.polls = null;
    this.forecast.leave(location, polls);
    location.listener.begin?.(polls);
    location.listener.end?.(polls);
  }
}
