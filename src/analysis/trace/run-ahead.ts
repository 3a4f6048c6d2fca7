/**
 * Lets locations run ahead of the order of time wherever that changes no result.
 *
 * Strict order of time jumps between ranks at random, so with many ranks nearly every access misses the processor's
 * caches. Running ahead sweeps through the ranks in their order, and reaches a neighbour while both are still cached.
 * That halves the time of a replay of 10,000 ranks.
 */

import { none, type Part, partKind, type Trace } from "../../model/trace.ts";
import type { Link } from "./communication.ts";
import { holdsAll, onlyStarts } from "./dependence.ts";
import { type Location, locationPhase, type PlayedEvent } from "./location.ts";
import { LocationSet } from "./location-set.ts";
import type { Rule } from "./rules.ts";
import { needsSignals } from "./signals.ts";

/**
 * A quantum is the number of events that a location may play ahead in one go. It is never more than two quanta ahead,
 * so that its time log still holds the order of events at the others' time.
 */
const eventsPerQuantum = 16;

/**
 * No location may run ahead where the order of playing decides what is matched: in a trace with gaps, several threads
 * on a rank, cancelled requests, or the one-sided and partitioned calls of signals.ts.
 */
export function mayRunAhead({ hasGaps, threads, functions }: Trace): boolean {
  return !hasGaps && !needsSignals(functions) && !threads.some(({ thread, cancels }) => thread > 0 || cancels);
}

/** Whether all is known that other threads can ever tell about a part. If not, the location watches its message. */
function isSettled(part: Part, link: Link, { index, event }: Location): boolean {
  if (part.kind === partKind.probe) return false;
  if (link === null || onlyStarts(part)) return true;
  if (link.instance !== null) return link.instance.isFull;
  const sends = part.kind === partKind.send || part.kind === partKind.complete;
  const settled = sends
    ? link.receiver !== none && (link.isAwaited || link.postedAt > event.end)
    : link.sender !== none;
  if (!settled) link.watcher = index;
  return settled;
}

export class RunAhead {
  /** Events that begin later wait for their time. If it is negative, all do. */
  private until: number;
  private readonly trace: Trace;
  private readonly rules: readonly Rule[];
  /** Locations that may be able to go ahead. */
  private readonly ready: LocationSet;
  /** Locations at the end of their quantum. */
  private readonly resting: number[] = [];
  /** By location: when its quantum began, and the events that are left of it. */
  private readonly quantumStart: Float64Array;
  private readonly quantumLeft: Uint8Array;
  /** By location: the start of the last event that it began ahead of time. */
  private readonly furthest: Float64Array;

  constructor(trace: Trace, rules: readonly Rule[], until: number) {
    const { length } = trace.threads;
    this.trace = trace;
    this.rules = rules;
    this.until = until;
    this.ready = new LocationSet(length);
    for (let location = 0; location < length; location++) this.ready.add(location);
    this.quantumStart = new Float64Array(length);
    this.furthest = new Float64Array(length).fill(Number.NEGATIVE_INFINITY);
    this.quantumLeft = new Uint8Array(length);
  }

  wentBeyond(seconds: number): boolean {
    return this.furthest.some((start) => start > seconds);
  }

  forbidFrom(seconds: number): void {
    this.until = Math.min(this.until, seconds);
  }

  /** Something has come that the location may be waiting for. */
  offer(location: number): void {
    this.ready.add(location);
  }

  /** A location to try, or `none` if time must move on. */
  next(): number {
    const location = this.ready.take();
    if (location !== none || this.resting.length === 0) return location;
    for (const rested of this.resting.splice(0)) this.ready.add(rested);
    return this.ready.take();
  }

  /** Gives the location a new quantum, if all others have reached the start of its last. */
  refresh({ index, event }: Location, now: number): void {
    if (now < this.quantumStart[index]) return;
    this.quantumStart[index] = event.start;
    this.quantumLeft[index] = eventsPerQuantum;
  }

  /** Whether the location may enter or leave its event at once, which it then must. */
  allows(location: Location): boolean {
    if (this.until < 0) return false;
    if (location.phase === locationPhase.before) return this.allowsEntering(location);
    // Polls reach their thread's log only with the call after them, so others must not see that early or late.
    return location.phase === locationPhase.inside && location.polls === null && this.allowsLeaving(location);
  }

  private allowsEntering({ index, event }: Location): boolean {
    if (this.quantumLeft[index] === 0 || event.start > this.until || !this.joinsInAnyOrder(event)) return false;
    if (--this.quantumLeft[index] === 0) this.resting.push(index);
    this.furthest[index] = event.start;
    return true;
  }

  /** A collective instance knows only its latest member, so where any may leave before the last has come, all must join in order. */
  private joinsInAnyOrder({ parts, partCount }: PlayedEvent): boolean {
    for (let index = 0; index < partCount; index++) {
      const { kind, path, communicator, receivedBytes } = parts[index];
      if (kind !== partKind.collective || communicator === none) continue;
      if (!holdsAll(this.rules[path], receivedBytes, this.trace.communicators[communicator])) return false;
    }
    return true;
  }

  private allowsLeaving(location: Location): boolean {
    const { event } = location;
    const { parts, partCount, links } = event;
    let index = event.settledParts;
    while (index < partCount && isSettled(parts[index], links[index], location)) index++;
    event.settledParts = index;
    return index === partCount;
  }
}
