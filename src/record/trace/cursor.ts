/** Decodes one thread's items into events. The format is described in layout/trace.ts. */

import {
  any,
  EventBuffer,
  type EventCursor,
  eventKind,
  none,
  type Part,
  partKind,
  type Stop,
  type TraceThread,
} from "../../model/trace.ts";
import { indexOfRef } from "../decode/counters.ts";
import { traceChange, traceConstants, traceItem } from "../layout/trace.ts";
import { type HostClock, secondsAt } from "./clocks.ts";
import type { CounterKind } from "./counter-kinds.ts";
import { type Ending, plainEnding } from "./ending.ts";
import type { Stream } from "./host.ts";
import { Damage, Memos, serialOf } from "./memos.ts";

/** A call that ends later than this after the last one that the host file knows of is damage. */
const slackSeconds = 1e-3;
const noUnits = new Uint16Array(0);

/** Signed numbers are stored as 2n, or as -2n - 1 if they are negative. */
function signed(number: number): number {
  if (number < 2 ** 31) return (number >>> 1) ^ -(number & 1);
  return number % 2 === 0 ? number / 2 : -(number + 1) / 2;
}

export class Cursor extends EventBuffer implements EventCursor {
  stop: Stop | null = null;
  /** The trace's time at the stream's time 0, and the length of its unit. */
  private readonly origin: number;
  private readonly unitSeconds: number;
  private readonly memos: Memos;
  /** The next block, or `none` after the last. */
  private ordinal = 0;
  private units: Uint16Array = noUnits;
  private length = 0;
  private at = 0;
  /** The end of the last event, in the stream's units. */
  private time = 0;
  private ending: Ending;

  constructor(
    private readonly thread: TraceThread,
    private readonly stream: Stream,
    private readonly clock: HostClock,
    private readonly detailed: boolean,
  ) {
    super();
    this.origin = secondsAt(clock, stream.originTicks);
    this.unitSeconds = 2 ** stream.shift * clock.secondsPerTick;
    this.memos = new Memos(stream.host.slabs, stream.likelyCounters);
    this.ending = stream.ending;
  }

  next(event: EventBuffer = this): boolean {
    const { time } = this;
    try {
      return this.readEvent(event) || this.readEnding(event);
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      this.time = time;
      this.abandon();
      return this.readEnding(event);
    }
  }

  /** Gives up the rest of a damaged stream. */
  private abandon(): void {
    this.ordinal = none;
    this.length = 0;
    this.ending = this.stream.alive
      ? plainEnding
      : { ...plainEnding, stop: { at: Number.NEGATIVE_INFINITY, reason: "damage" } };
  }

  private hasItem(): boolean {
    while (this.at >= this.length) {
      if (this.ordinal === none) return false;
      const block = this.stream.host.blocks.unitsOf(this.stream.lastBlock, this.ordinal++, this.units);
      this.at = 0;
      this.units = typeof block === "string" ? noUnits : block;
      this.length = this.units.length;
      if (block === "damage") this.abandon();
      else if (block === "end") this.ordinal = none;
    }
    return true;
  }

  private number(): number {
    const unit = this.units[this.at++];
    return unit < 0x8000 ? unit : this.longNumber();
  }

  private longNumber(): number {
    const { units, at } = this;
    // Most take two units, and those need no floating point.
    if (at < this.length && units[at] < 0x8000) return (units[at - 1] & 0x7fff) | (units[this.at++] << 15);
    let number = 0;
    this.at--;
    for (let scale = 1; scale <= 2 ** 60 && this.at < this.length; scale *= 0x8000) {
      const unit = this.units[this.at++];
      number += (unit & 0x7fff) * scale;
      if (unit < 0x8000) return number;
    }
    throw new Damage();
  }

  /** Reads up to the first item of the next event. */
  private readEvent(event: EventBuffer): boolean {
    let begun = false;
    while (this.at < this.length || this.hasItem()) {
      const mark = this.at;
      const head = this.number() | 0;
      if (head < 8) {
        const begins = head >= traceItem.polls && head <= traceItem.leaveRegion;
        if (begins && begun) return this.backTo(mark);
        if (!begins) this.readDefinition(event, head);
        else begun = head === traceItem.polls ? this.readPolls(event) : this.readRegion(event, head);
        continue;
      }
      const counter = this.memos.kindOf(head >> 3);
      if (counter.type.isCall) {
        if (begun) return this.backTo(mark);
        this.beginTimed(event, eventKind.call, counter.path, this.number(), this.number(), counter.type.called.local);
        begun = counter.isShown && event.start < this.thread.end;
      }
      if (!this.detailed) {
        this.skipChanges(counter, head);
        continue;
      }
      if ((head & 7) !== 0) this.readChanges(counter, head);
      this.addPartOf(event, counter, head >> 3);
    }
    return begun;
  }

  private backTo(mark: number): true {
    this.at = mark;
    return true;
  }

  /** Begins an event that comes `gap` units after the last and takes `length`. */
  private beginTimed(
    event: EventBuffer,
    kind: number,
    path: number,
    gap: number,
    length: number,
    isLocal = false,
  ): void {
    const { origin, unitSeconds, thread } = this;
    const entered = this.time + gap;
    this.time = entered + length;
    event.begin(kind, origin + entered * unitSeconds, origin + this.time * unitSeconds, path);
    if (event.start < thread.start || event.end > thread.end) this.confine(event, isLocal);
  }

  /** The host file does not say when the last region or local call was, so any time is credible for those. */
  private confine(event: EventBuffer, isLocal: boolean): void {
    const isRegion = event.kind === eventKind.enterRegion || event.kind === eventKind.leaveRegion;
    if (!isRegion && !isLocal && event.end > secondsAt(this.clock, this.stream.lastTicks) + slackSeconds)
      throw new Damage();
    event.start = this.within(event.start);
    event.end = this.within(event.end);
  }

  /** The nearest moment of the rank's wall time. */
  private within(seconds: number): number {
    return Math.min(this.thread.end, Math.max(this.thread.start, seconds));
  }

  /** These two say whether the event is one to show. */
  private readPolls(event: EventBuffer): boolean {
    this.beginTimed(event, eventKind.polls, none, this.number(), this.number());
    const counters = this.number();
    if (counters > traceConstants.pollCounters) throw new Damage();
    for (let slot = 0; slot < counters; slot++) {
      addPolls(event, this.memos.kindOf(this.number()), this.number(), this.number() * this.unitSeconds);
    }
    return event.partCount > 0;
  }

  private readRegion(event: EventBuffer, head: number): boolean {
    const kind = head === traceItem.enterRegion ? eventKind.enterRegion : eventKind.leaveRegion;
    this.beginTimed(event, kind, none, this.number(), 0);
    event.region = this.stream.host.regions.get(this.number()) ?? none;
    return event.region !== none;
  }

  private readChanges(counter: CounterKind, head: number): void {
    const { memos } = this;
    const ordinal = head >> 3;
    if (head & traceChange.bytes) {
      const change = signed(this.number());
      const other = counter.type.transfers ? signed(this.number()) : 0;
      memos.addBytes(ordinal, counter.type.inward ? other : change, counter.type.inward ? change : other);
    }
    if (head & traceChange.tag) memos.setTagStep(ordinal, signed(this.number()));
    if (head & traceChange.request) {
      const code = this.number();
      memos.setRequestStep(ordinal, code > 0 ? signed(code - 1) : null);
    }
  }

  private skipChanges(counter: CounterKind, head: number): void {
    let numbers = head & traceChange.bytes ? (counter.type.transfers ? 2 : 1) : 0;
    if (head & traceChange.tag) numbers++;
    if (head & traceChange.request) numbers++;
    for (; numbers > 0; numbers--) this.number();
  }

  private addPartOf(event: EventBuffer, counter: CounterKind, ordinal: number): void {
    const part = counter.part === none ? null : event.addPart();
    this.memos.advance(ordinal, part);
    if (part === null) return;
    // A collective without a sequence number on its communicator cannot be matched with the calls of the other members.
    part.kind = counter.part === partKind.collective && part.tag === 0 ? partKind.transfer : counter.part;
    part.wildcard = counter.type.wildcard;
    part.synchronous = counter.type.synchronous;
    part.path = counter.path === none ? event.path : counter.path;
    if (counter.part === partKind.post) part.tag = this.postedTag(part.tag);
  }

  private postedTag(tag: number): number {
    return tag === this.stream.anyTag ? any : tag;
  }

  /** Reads an item that begins no event. */
  private readDefinition(event: EventBuffer, head: number): void {
    const { memos, stream } = this;
    const { kinds } = stream.host;
    const counters = stream.host.counters.columns;
    if (head === traceItem.counter) {
      const row = indexOfRef(counters.ref, this.number(), stream.firstCounter, stream.endCounter);
      if (row === none) throw new Damage();
      memos.add(kinds.all[counters.kind[row]], counters.peer[row]);
    } else if (head === traceItem.communicator) {
      const ordinal = this.number();
      const { commClass } = memos.kindOf(ordinal);
      memos.setCommunicator(ordinal, kinds.communicator(this.number(), this.number(), commClass));
    } else if (head === traceItem.post) {
      const part = addBarePart(event, partKind.post, event.path);
      part.request = serialOf(this.number());
      part.peer = kinds.peer(signed(this.number()));
      part.tag = this.postedTag(signed(this.number()) | 0);
      part.communicator = kinds.communicator(this.number(), this.number(), -1);
    } else throw new Damage();
  }

  private readEnding(event: EventBuffer): boolean {
    const { polls, unfinished, stop } = this.ending;
    const { origin, unitSeconds, clock } = this;
    const reached = this.within(origin + this.time * unitSeconds);
    const later = (ticks: number): number => this.within(Math.max(reached, secondsAt(clock, ticks)));
    if (polls) {
      this.ending = { ...this.ending, polls: null };
      // A kill may come between writing a run of polls and forgetting it.
      if (secondsAt(clock, polls.left) < reached + 2 * unitSeconds) return this.readEnding(event);
      event.begin(eventKind.polls, later(polls.entered), later(polls.left), none);
      for (const { ordinal, count, ticks } of polls.counters) {
        addPolls(event, this.memos.kindOf(ordinal), count, ticks * clock.secondsPerTick);
      }
      this.time = Math.ceil((event.end - origin) / unitSeconds);
      return event.partCount > 0 || this.readEnding(event);
    }
    if (unfinished) {
      this.ending = { ...this.ending, unfinished: null };
      event.begin(eventKind.unfinished, later(unfinished.entered), this.thread.end, unfinished.path);
      return true;
    }
    this.stop = stop && { seconds: later(stop.at), reason: stop.reason };
    return false;
  }
}

function addBarePart(event: EventBuffer, kind: number, path: number): Part {
  const part = event.addPart();
  part.kind = kind;
  part.path = path;
  part.peer = none;
  part.tag = none;
  part.communicator = none;
  part.request = none;
  part.sentBytes = 0;
  part.receivedBytes = 0;
  return part;
}

function addPolls(event: EventBuffer, counter: CounterKind, count: number, seconds: number): void {
  if (counter.path === none || count === 0) return;
  if (event.partCount === 0) event.path = counter.path;
  const part = addBarePart(event, partKind.poll, counter.path);
  part.count = count;
  part.seconds = Math.min(seconds, event.end - event.start);
}
