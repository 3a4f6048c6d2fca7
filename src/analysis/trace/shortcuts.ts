/**
 * Lets threads go ahead of the order of time wherever that changes no result. Time jumps between ranks at random, so
 * with many ranks nearly every access would miss the processor's caches. Going ahead sweeps through the ranks in their
 * order, and meets a neighbour while both are still at hand.
 */
import { none, type Part, partKind, type Trace } from "../../model/trace.ts";
import { holdsAll, onlyStarts } from "./dependence.ts";
import { type Lane, type Link, lanePhase, type PlayedEvent } from "./lane.ts";
import { LaneSet } from "./lane-set.ts";
import type { Rule } from "./rules.ts";

/** A thread is at most two stints ahead. Its history must still tell in what order it did things at the others' time. */
const eventsPerStint = 16;

/** With fewer, the turns that are spared cost less than finding out that they can be. */
export const leastThreads = 9;

/** There are none where the order decides what is matched: around a gap, within a rank, or for a cancelled send. */
export function hasShortcuts({ hasGaps, threads }: Trace): boolean {
  return threads.length >= leastThreads && !hasGaps && !threads.some(({ thread, cancels }) => thread > 0 || cancels);
}

/** Whether all is known that other threads can ever tell about a part. If not, the lane watches its message. */
function isSettled(part: Part, link: Link, { index, event }: Lane): boolean {
  if (part.kind === partKind.probe) return false;
  if (link === null || onlyStarts(part)) return true;
  if (link.meeting !== null) return link.meeting.isFull;
  const sends = part.kind === partKind.send || part.kind === partKind.complete;
  const settled = sends ? link.receiver !== none && (link.awaited || link.postedAt > event.end) : link.sender !== none;
  if (!settled) link.watcher = index;
  return settled;
}

export class Shortcuts {
  /** Events that begin later wait for their time. */
  private until: number;
  private readonly trace: Trace;
  private readonly rules: readonly Rule[];
  /** Lanes that may be able to go ahead. */
  private readonly ready: LaneSet;
  /** Lanes at the end of a stint. */
  private readonly resting: number[] = [];
  /** By lane: when its stint began, and the events that are left of it. */
  private readonly stintStart: Float64Array;
  private readonly stintLeft: Uint8Array;
  /** By lane: the start of the last event that it began ahead of time. */
  private readonly furthest: Float64Array;

  constructor(trace: Trace, rules: readonly Rule[], until: number) {
    const { length } = trace.threads;
    this.trace = trace;
    this.rules = rules;
    this.until = until;
    this.ready = new LaneSet(length);
    this.stintStart = new Float64Array(length);
    this.furthest = new Float64Array(length).fill(Number.NEGATIVE_INFINITY);
    this.stintLeft = new Uint8Array(length);
    for (let lane = 0; lane < length; lane++) this.ready.add(lane);
  }

  wentBeyond(seconds: number): boolean {
    return this.furthest.some((start) => start > seconds);
  }

  forbidFrom(seconds: number): void {
    this.until = Math.min(this.until, seconds);
  }

  /** Something has come that the lane may be waiting for. */
  offer(lane: number): void {
    this.ready.add(lane);
  }

  /** A lane to try, or `none` if time must move on. */
  next(): number {
    const { ready, resting } = this;
    const lane = ready.take();
    if (lane !== none || resting.length === 0) return lane;
    for (let rested = resting.pop(); rested !== undefined; rested = resting.pop()) ready.add(rested);
    return ready.take();
  }

  /** Gives the lane a new stint, if all others have reached the start of its last. */
  refresh({ index, event }: Lane, now: number): void {
    if (now < this.stintStart[index]) return;
    this.stintStart[index] = event.start;
    this.stintLeft[index] = eventsPerStint;
  }

  /** Whether the lane may enter or leave its event at once, which it then must. */
  allows(lane: Lane): boolean {
    if (lane.phase === lanePhase.before) return this.allowsEntering(lane);
    // Polls reach their thread's history only with the call after them, so others must not see that early or late.
    return lane.phase === lanePhase.inside && lane.polls === null && this.allowsLeaving(lane);
  }

  private allowsEntering({ index, event }: Lane): boolean {
    if (this.stintLeft[index] === 0 || event.start > this.until || !this.joinsInAnyOrder(event)) return false;
    if (--this.stintLeft[index] === 0) this.resting.push(index);
    this.furthest[index] = event.start;
    return true;
  }

  /** A meeting knows only its latest member, so where any may leave before the last has come, all must join in order. */
  private joinsInAnyOrder({ parts, partCount }: PlayedEvent): boolean {
    for (let index = 0; index < partCount; index++) {
      const { kind, path, communicator, receivedBytes } = parts[index];
      if (kind !== partKind.collective || communicator === none) continue;
      if (!holdsAll(this.rules[path], receivedBytes, this.trace.communicators[communicator])) return false;
    }
    return true;
  }

  private allowsLeaving(lane: Lane): boolean {
    const { event } = lane;
    const { parts, partCount, links } = event;
    let index = event.settledParts;
    while (index < partCount && isSettled(parts[index], links[index], lane)) index++;
    event.settledParts = index;
    return index === partCount;
  }
}
