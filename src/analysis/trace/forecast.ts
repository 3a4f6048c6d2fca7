/**
 * Times a run again under a change, while its trace is played. Each location has a second clock, for the changed run.
 *
 * Computing moves that clock on by its changed length. A call ends when its partners have come by their own second
 * clocks, plus the time that it took beyond its waiting. So with A twice as fast:
 *
 *     measured   A  computes 6 s, sends          changed   A  computes 3 s, sends
 *                B  waits 5 s from second 1,               B  waits 2 s from second 1,
 *                   receives for 1 s: ends at 7               receives for 1 s: ends at 4
 *
 * With no change, the second clock follows the first.
 */
import { eventKind, type Trace, type TraceThread } from "../../model/trace.ts";
import { BalancePlan, type StepEnds } from "./balance.ts";
import type { Change } from "./change.ts";
import { ChangedClock } from "./changed-clock.ts";
import type { Location, PlayedEvent } from "./location.ts";
import { NetworkModel } from "./network-model.ts";
import { type Rule, rulesOf } from "./rules.ts";

export class Forecast {
  readonly network: NetworkModel;
  private readonly change: Change;
  private readonly rules: readonly Rule[];
  /** By call path. */
  private readonly callFactors: Float64Array;
  private readonly plan: BalancePlan | null;

  constructor(trace: Trace, change: Change, stepEnds: StepEnds = new Uint8Array()) {
    this.change = change;
    this.rules = rulesOf(trace);
    this.network = new NetworkModel(trace, this.rules, change.network);
    this.callFactors = Float64Array.from(trace.paths, (_, path) => change.callFactors?.get(path) ?? 1);
    this.plan = change.balance ? new BalancePlan(trace, this.rules, stepEnds, change, change.balance) : null;
  }

  clockOf(location: number, thread: TraceThread): ChangedClock {
    const clock = new ChangedClock(this.change, thread);
    clock.stepFactor = this.plan?.factor(location, 0) ?? 1;
    return clock;
  }

  /** The location has computed since its last event, and now begins its next. */
  enter(location: Location): void {
    const { clock, event } = location;
    this.compute(clock, event.start - location.reached);
    clock.pace.pass(event, this.rules);
    if (event.kind === eventKind.call && this.plan?.stepEnds[event.path]) this.endStep(location, this.plan);
  }

  /** Moves the clock on by time that was measured outside MPI. */
  compute(clock: ChangedClock, measured: number): void {
    const seconds = measured * clock.pace.computing * clock.stepFactor;
    clock.now += seconds;
    clock.computeSeconds += seconds;
    clock.stepBusyUntil += seconds;
  }

  /** The partners of the location's call have all come by `partnersAt`, in the changed run. */
  awaitPartners({ clock, event }: Location, partnersAt: number): void {
    if (partnersAt > clock.now && !this.change.unlinked?.has(event.path)) clock.now = partnersAt;
  }

  /** Moves the clock on by what a call or a run of polls took beyond its waiting. */
  leave(location: Location, event: PlayedEvent): void {
    const { clock } = location;
    const { path } = event;
    const measured = event.seconds - event.waitSeconds;
    if (this.rules[path].local) this.compute(clock, measured * this.callFactors[path]);
    else {
      const seconds = this.network.secondsIn(location, event, measured) * this.callFactors[path] * clock.pace.regions;
      clock.now += seconds;
      clock.callSeconds += seconds;
    }
    const endedStep = this.plan !== null && event.kind === eventKind.call && this.plan.stepEnds[path];
    if (endedStep) clock.stepBusyUntil = clock.now;
  }

  /** The location computes until the measured time `end`, which is its last. */
  finish(location: Location, end: number): void {
    this.compute(location.clock, end - location.reached);
    if (this.plan) this.endStep(location, this.plan);
  }

  private endStep({ clock, index }: Location, plan: BalancePlan): void {
    const leftOver = plan.leftOver(index, clock.step);
    clock.now = Math.max(clock.now, clock.stepBusyUntil + leftOver);
    clock.computeSeconds += leftOver;
    clock.stepFactor = plan.factor(index, ++clock.step);
  }
}
