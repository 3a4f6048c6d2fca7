/** A window of a trace as exporters see it: with times corrected, messages matched and waiting known. */
import { isRooted, type MpiFunction } from "./functions.ts";
import type { Trace, TraceEvent } from "./trace.ts";

/** `allToAll` includes scans and neighbour collectives. `unfinished` is the time in calls that never returned. */
export const waitKinds = [
  "lateSender",
  "lateReceiver",
  "barrier",
  "allToAll",
  "rooted",
  "unfinished",
  "oneSided",
] as const;
export type WaitKind = (typeof waitKinds)[number];

/** The kind of the waiting in a collective. One without a shape, such as MPI_Comm_dup, counts as a barrier. */
export function collectiveWaitKind(called: MpiFunction): WaitKind {
  if (isRooted(called)) return "rooted";
  return called.shape === "barrier" || !called.shape ? "barrier" : "allToAll";
}

export interface MatchedMessage {
  /** From 1. Those of one sender rise in the order of sending. */
  readonly id: number;
  /** Index into the trace's `threads`. */
  readonly sender: number;
  /** The start of the sending call, and its path. */
  readonly sentAt: number;
  readonly sendPath: number;
}

/** It is reused for the thread's next call, so keep none. */
export interface PlayedCall extends TraceEvent {
  /** Calls, and the time inside them: 1 and all of it, but for a run of polls. */
  readonly count: number;
  readonly seconds: number;
  readonly waitSeconds: number;
  /** If it waited: an index into `waitKinds`, and one into the trace's `threads` or -1. */
  readonly waitKind: number;
  readonly partner: number;
  /** The message that a part starts, posts for or completes; `null` if its other end is not in the trace. */
  messageAt(part: number): MatchedMessage | null;
  /** When the first member joined the collective of a part; NaN if it has none. */
  collectiveStartAt(part: number): number;
  total(direction: "sentBytes" | "receivedBytes"): number;
}

/** A thread is named by its place in `Playback.locations`. Regions nest, and all that open close. */
export interface Viewer {
  call(place: number, call: PlayedCall): void;
  enter?(place: number, region: number, time: number): void;
  /** `depth` is 0 for an outermost region. */
  leave?(place: number, region: number, start: number, end: number, depth: number): void;
}

export interface Playback {
  readonly trace: Trace;
  readonly from: number;
  /** No later than the end of the trace. */
  readonly to: number;
  /** The window's threads, as ascending indices into the trace's. */
  readonly locations: readonly number[];
  /** For each of the trace's threads, its index in `locations`, or -1. */
  readonly places: Int32Array;
  /**
   * Shows the window to a viewer, each thread in its own order. It pauses now and then with the share that is done, so
   * that the caller can write out what the viewer has gathered. Calls are shown whole, and regions cut to the window.
   */
  play(viewer: Viewer): Iterable<number>;
}

/** Whether the call that sends a message began within the window's time. */
export function isSentWithin({ sentAt }: MatchedMessage, { from, to }: Playback): boolean {
  return sentAt >= from && sentAt <= to;
}

/** Trace formats keep time in whole numbers. */
export function nanoseconds(seconds: number): number {
  return Math.round(seconds * 1e9);
}
