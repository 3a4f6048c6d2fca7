/**
 * Plays all threads of a trace together, in order of time, so that whatever a call waited for has been seen when it
 * ends. Where the clocks say otherwise, the call is held until its partner comes, and its end is moved.
 */
import { checkpoint, type Watch } from "../../model/progress.ts";
import { eventKind, none, partKind, type Trace } from "../../model/trace.ts";
import { Dependence, isIndependent } from "./dependence.ts";
import { Lane, PlayedEvent } from "./lane.ts";
import { Matcher } from "./matcher.ts";
import type { TraceSummary } from "./result.ts";
import { type Rule, rulesOf, waitKind } from "./rules.ts";
import { Schedule } from "./schedule.ts";

/** A lane's events come in its own order. They are reused, so keep none. */
export interface Listener {
  /** Whether playing is to end where the first thread's events do, if they end early. */
  readonly wary?: boolean;
  /** Only its kind, start and path are settled. */
  begin?(lane: Lane, event: PlayedEvent): void;
  end(lane: Lane, event: PlayedEvent): void;
}

/** The most messages and collectives that may be half begun at once. */
export const mostBacklog = 2_000_000;
const turnsPerBatch = 2 ** 15;
/** Far above the drift between the clocks of working hosts. */
const mostDrift = 2e-4;

export function lengthOf(trace: Trace): number {
  return trace.threads.reduce((latest, thread) => Math.max(latest, thread.end), 0);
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
  /** Playing ends when every lane has finished the calls that began by this time. A listener may lower it. */
  until = Number.POSITIVE_INFINITY;
  private readonly schedule = new Schedule();
  private readonly dependence: Dependence;
  private readonly rules: readonly Rule[];
  private readonly listener: Listener;
  private readonly tolerance: number;
  private readonly seconds: number;

  constructor(trace: Trace, listener: Listener) {
    this.listener = listener;
    this.seconds = lengthOf(trace);
    this.tolerance = toleranceOf(trace);
    this.rules = rulesOf(trace);
    this.lanes = trace.threads.map((thread, index) => new Lane(index, thread));
    this.matcher = new Matcher(trace, this.rules, (index) => this.wake(this.lanes[index]));
    this.dependence = new Dependence(trace, this.rules);
    for (const lane of this.lanes) this.schedule.add(lane, 0);
    for (const lane of this.lanes) this.advance(lane);
  }

  /** Plays to the end, and pauses now and then with the share that is done. */
  *batches(): Generator<number> {
    for (let lane = this.schedule.first; lane; lane = this.schedule.first) {
      const { due } = lane;
      this.playBatch();
      yield Math.min(1, due / Math.min(this.seconds, this.until));
    }
  }

  async play(watch: Watch, step: string): Promise<void> {
    for (const done of this.batches()) await checkpoint(watch, step, done, 1);
  }

  private playBatch(): void {
    for (let turn = 0; turn < turnsPerBatch; turn++) {
      const lane = this.schedule.first;
      if (lane === undefined) return;
      if (lane.inside) this.leave(lane);
      else if (lane.event.start > this.until) this.retire(lane);
      else this.enter(lane);
    }
    const lane = this.schedule.first;
    if (!lane || this.matcher.backlog <= mostBacklog) return;
    this.noteStop({ rank: lane.rank, seconds: lane.due, reason: "backlog" });
    this.until = Math.min(this.until, lane.due);
  }

  private noteStop(stop: NonNullable<TraceSummary["stop"]>): void {
    if (this.stop && this.stop.seconds <= stop.seconds) return;
    this.stop = stop;
    if (this.listener.wary) this.until = Math.min(this.until, stop.seconds);
  }

  private advance(lane: Lane): void {
    lane.inside = false;
    if (!lane.step()) {
      const { stop, end } = lane.cursor;
      if (stop) this.noteStop({ rank: lane.rank, seconds: end, reason: stop });
      this.retire(lane);
      return;
    }
    const { event } = lane;
    if (event.start < lane.reached) event.start = lane.reached;
    if (event.end < event.start) event.end = event.start;
    event.seconds = event.end - event.start;
    event.waitSeconds = 0;
    this.schedule.move(lane, event.start);
  }

  private retire(lane: Lane): void {
    this.passPolls(lane);
    this.schedule.remove(lane);
  }

  private enter(lane: Lane): void {
    const { event } = lane;
    lane.ideal += event.start - lane.reached;
    lane.reached = event.end;
    if (event.kind === eventKind.call) {
      if (lane.polls !== null && !this.rules[event.path].endsPolling) this.passPolls(lane);
      if (lane.polls === null) this.listener.begin?.(lane, event);
      this.matcher.begin(lane);
      lane.inside = lane.polls !== null || !isIndependent(event);
      if (lane.inside) this.schedule.move(lane, event.end);
      else this.finish(lane);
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
    if (!this.dependence.gather(lane) && !lane.held) {
      lane.held = true;
      this.schedule.move(lane, recordedEnd + this.tolerance);
      return;
    }
    lane.held = false;
    this.dependence.settle(lane);
    if (event.end > recordedEnd) {
      this.correctedCalls++;
      this.largestCorrectionSeconds = Math.max(this.largestCorrectionSeconds, event.end - recordedEnd);
    }
    this.matcher.end(event);
    lane.reached = event.end;
    lane.progressedAt = event.end;
    if (lane.polls !== null) {
      this.passPolls(lane);
      this.listener.begin?.(lane, event);
    }
    this.finish(lane);
  }

  private finish(lane: Lane): void {
    this.listener.end(lane, lane.event);
    this.advance(lane);
  }

  private wake(lane: Lane): void {
    if (!lane.held) return;
    lane.held = false;
    this.schedule.move(lane, lane.event.end);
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
    this.listener.begin?.(lane, event);
    this.listener.end(lane, event);
  }

  private keepPolls(lane: Lane): void {
    const { event } = lane;
    const polls = new PlayedEvent();
    polls.kind = event.kind;
    polls.start = event.start;
    polls.end = event.end;
    polls.path = event.path;
    polls.parts = event.parts.slice(0, event.partCount).map((part) => ({ ...part }));
    polls.partCount = event.partCount;
    polls.count = 0;
    for (const part of polls.parts) {
      polls.count += part.count;
      polls.seconds += part.seconds;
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
    this.listener.begin?.(lane, polls);
    this.listener.end(lane, polls);
  }
}
