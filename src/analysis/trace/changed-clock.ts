import { type TraceThread, zeroSeconds } from "../../model/trace.ts";
import { type Change, Pace } from "./change.ts";

/** Where one location is in the changed run. */
export class ChangedClock {
  now = zeroSeconds;
  /** The parts of the time so far that were not waiting. */
  computeSeconds = zeroSeconds;
  callSeconds = zeroSeconds;
  /** When its link to the network is free again, in each direction. */
  sendsUntil = zeroSeconds;
  receivesUntil = zeroSeconds;
  /** With the load balanced: its step, the factor of that, and how far it would be by now if it had not waited in it. */
  step = 0;
  stepFactor = 1;
  stepBusyUntil = zeroSeconds;
  readonly pace: Pace;

  constructor(change: Change, thread: TraceThread) {
    this.now = this.stepBusyUntil = thread.start;
    this.pace = new Pace(change, thread);
  }
}
