/** Decodes one thread's items into events. The format is described in layout/trace.ts. */
import {
  any,
  type EventCursor,
  EventRoom,
  eventKind,
  none,
  type Part,
  partKind,
  type Stop,
  type TraceThread,
} from "../../model/trace.ts";
import { traceChange, traceConstants, traceItem } from "../layout/trace.ts";
import { type HostClock, secondsAt } from "./clocks.ts";
import { type Ending, plainEnding } from "./ending.ts";
import type { Stream } from "./host.ts";
import { type CellKind, cellForm, unknownGroup } from "./meanings.ts";
import { Damage, Memos, serialOf } from "./memos.ts";

/** An event that ends later than this after its process did is damage. */
const slackSeconds = 1e-3;
const noUnits = new Uint16Array(0);

function unfold(number: number): number {
  if (number < 2 ** 31) return (number >>> 1) ^ -(number & 1);
  return number % 2 === 0 ? number / 2 : -(number + 1) / 2;
}

export class Cursor extends EventRoom implements EventCursor {
  stop: Stop | null = null;
  private readonly stream: Stream;
  private readonly clock: HostClock;
  private readonly thread: TraceThread;
  /** The trace's time at the stream's time 0, and the length of its unit. */
  private readonly origin: number;
  private readonly unitSeconds: number;
  private readonly detailed: boolean;
  private readonly memos: Memos;
  /** The next block, or `none` after the last. */
  private ordinal = 0;
  private units: Uint16Array = noUnits;
  private length = 0;
  private at = 0;
  /** The end of the last event, in the stream's units. */
  private time = 0;
  private ending: Ending;

  constructor(thread: TraceThread, stream: Stream, clock: HostClock, detailed: boolean) {
    super();
    this.thread = thread;
    this.stream = stream;
    this.clock = clock;
    this.origin = secondsAt(clock, stream.originTicks);
    this.unitSeconds = 2 ** stream.shift * clock.secondsPerTick;
    this.detailed = detailed;
    this.memos = new Memos(stream.host.slabs, stream.likelyCells);
    this.ending = stream.ending;
  }

  next(event: EventRoom = this): boolean {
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
    let number = 0;
    this.at--;
    for (let scale = 1; scale <= 2 ** 60 && this.at < this.length; scale *= 0x8000) {
      const unit = this.units[this.at++];
      number += (unit & 0x7fff) * scale;
      if (unit < 0x8000) return number;
    }
    throw new Damage();
  }

  /** Reads up to the item that begins the event after. */
  private readEvent(event: EventRoom): boolean {
    let begun = false;
    while (this.at < this.length || this.hasItem()) {
      const mark = this.at;
      const head = this.number() | 0;
      if (head < 8) {
        const begins = head >= traceItem.polls && head <= traceItem.leaveRegion;
        if (begins && begun) return this.backTo(mark);
        if (!begins) this.readAside(event, head);
        else begun = head === traceItem.polls ? this.readPolls(event) : this.readRegion(event, head);
        continue;
      }
      const cell = this.memos.kindOf(head >> 3);
      if (cell.form !== cellForm.part) {
        if (begun) return this.backTo(mark);
        this.beginTimed(event, eventKind.call, cell.path, this.number(), this.number());
        begun = cell.form === cellForm.call && event.start < this.thread.end;
      }
      if (!this.detailed) {
        this.skipChanges(cell, head);
        continue;
      }
      if ((head & 7) !== 0) this.readChanges(cell, head);
      this.addTally(event, cell, head >> 3);
    }
    return begun;
  }

  private backTo(mark: number): true {
    this.at = mark;
    return true;
  }

  /** Begins an event that comes `gap` units after the last and takes `length`. */
  private beginTimed(event: EventRoom, kind: number, path: number, gap: number, length: number): void {
    const { origin, unitSeconds, thread } = this;
    const entered = this.time + gap;
    this.time = entered + length;
    event.begin(kind, origin + entered * unitSeconds, origin + this.time * unitSeconds, path);
    if (event.start < thread.start || event.end > thread.end) this.confine(event);
  }

  private confine(event: EventRoom): void {
    if (event.end > secondsAt(this.clock, this.stream.lastTicks) + slackSeconds) throw new Damage();
    event.start = this.within(event.start);
    event.end = this.within(event.end);
  }

  /** The nearest moment of the rank's wall time. */
  private within(seconds: number): number {
    return Math.min(this.thread.end, Math.max(this.thread.start, seconds));
  }

  /** These two say whether the event is one to show. */
  private readPolls(event: EventRoom): boolean {
    this.beginTimed(event, eventKind.polls, none, this.number(), this.number());
    const cells = this.number();
    if (cells > traceConstants.pollCounters) throw new Damage();
    for (let slot = 0; slot < cells; slot++) {
      addPolls(event, this.memos.kindOf(this.number()), this.number(), this.number() * this.unitSeconds);
    }
    return event.partCount > 0;
  }

  private readRegion(event: EventRoom, head: number): boolean {
    const kind = head === traceItem.enterRegion ? eventKind.enterRegion : eventKind.leaveRegion;
    this.beginTimed(event, kind, none, this.number(), 0);
    event.region = this.stream.host.regionAt(this.number());
    return event.region !== none;
  }

  private readChanges(cell: CellKind, head: number): void {
    const { memos } = this;
    const ordinal = head >> 3;
    if (head & traceChange.bytes) {
      const change = unfold(this.number());
      const other = cell.isTransfer ? unfold(this.number()) : 0;
      memos.addBytes(ordinal, cell.inward ? other : change, cell.inward ? change : other);
    }
    if (head & traceChange.tag) memos.setTagStep(ordinal, unfold(this.number()));
    if (head & traceChange.request) {
      const code = this.number();
      memos.setRequestStep(ordinal, code > 0 ? unfold(code - 1) : null);
    }
  }

  private skipChanges(cell: CellKind, head: number): void {
    let numbers = head & traceChange.bytes ? (cell.isTransfer ? 2 : 1) : 0;
    if (head & traceChange.tag) numbers++;
    if (head & traceChange.request) numbers++;
    for (; numbers > 0; numbers--) this.number();
  }

  private addTally(event: EventRoom, cell: CellKind, ordinal: number): void {
    const part = cell.part === none ? null : event.addPart();
    this.memos.advance(ordinal, part);
    if (part === null) return;
    // Without a number on its communicator, a call meets nobody.
    part.kind = cell.part === partKind.collective && part.tag === 0 ? partKind.transfer : cell.part;
    part.path = cell.path === none ? event.path : cell.path;
    if (cell.part === partKind.post) part.tag = this.postedTag(part.tag);
  }

  private postedTag(tag: number): number {
    return tag === this.stream.anyTag ? any : tag;
  }

  private readAside(event: EventRoom, head: number): void {
    const { memos, stream } = this;
    const { meanings, cells } = stream.host;
    if (head === traceItem.counter) {
      const row = stream.host.cellAt(this.number(), stream);
      if (row === none) throw new Damage();
      memos.add(meanings.kinds[cells.kind[row]], cells.peer[row]);
    } else if (head === traceItem.communicator) {
      const ordinal = this.number();
      const { group } = memos.kindOf(ordinal);
      memos.setCommunicator(ordinal, meanings.communicator(this.number(), this.number(), group));
    } else if (head === traceItem.post) {
      const part = addBarePart(event, partKind.post, event.path);
      part.request = serialOf(this.number());
      part.peer = meanings.peer(unfold(this.number()));
      part.tag = this.postedTag(unfold(this.number()) | 0);
      part.communicator = meanings.communicator(this.number(), this.number(), unknownGroup);
    } else throw new Damage();
  }

  private readEnding(event: EventRoom): boolean {
    const { polls, unfinished, stop } = this.ending;
    const { origin, unitSeconds, clock } = this;
    const reached = this.within(origin + this.time * unitSeconds);
    const later = (ticks: number): number => this.within(Math.max(reached, secondsAt(clock, ticks)));
    if (polls) {
      this.ending = { ...this.ending, polls: null };
      // A kill may come between writing a run of polls and forgetting it.
      if (secondsAt(clock, polls.left) < reached + 2 * unitSeconds) return this.readEnding(event);
      event.begin(eventKind.polls, later(polls.entered), later(polls.left), none);
      for (const { ordinal, count, ticks } of polls.cells) {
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

function addBarePart(event: EventRoom, kind: number, path: number): Part {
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

function addPolls(event: EventRoom, cell: CellKind, count: number, seconds: number): void {
  if (cell.path === none || count === 0) return;
  if (event.partCount === 0) event.path = cell.path;
  const part = addBarePart(event, partKind.poll, cell.path);
  part.count = count;
  part.seconds = Math.min(seconds, event.end - event.start);
}
