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
} from "../../model/trace.ts";
import { traceChange, traceConstants, traceItem } from "../layout/trace.ts";
import type { BlockReader } from "./blocks.ts";
import type { Ending } from "./ending.ts";
import { type CellMemo, cellForm, type Meanings } from "./meanings.ts";

export interface Stream {
  readonly meanings: Meanings;
  /** The trace's time at the stream's time 0, and the length of its unit. */
  readonly origin: number;
  readonly unitSeconds: number;
  /** The rank's wall time. */
  readonly start: number;
  readonly end: number;
  /** The process's last sign of life, which for one that finished is the return of Finalize. */
  readonly last: number;
  /** This MPI's value of MPI_ANY_TAG. */
  readonly anyTag: number;
  readonly ending: Ending;
  /** The files of a running process change while they are read, which looks like damage. */
  readonly alive: boolean;
}

/** An event that ends later than this after its process did is damage. */
const slackSeconds = 1e-3;
const noUnits = new Uint16Array(0);

class Damage extends Error {}

function unfold(number: number): number {
  if (number < 2 ** 31) return (number >>> 1) ^ -(number & 1);
  return number % 2 === 0 ? number / 2 : -(number + 1) / 2;
}

export class Cursor extends EventRoom implements EventCursor {
  stop: Stop | null = null;
  private readonly stream: Stream;
  private readonly readBlock: BlockReader;
  private readonly detailed: boolean;
  private readonly cells: CellMemo[] = [];
  private units: Uint16Array = noUnits;
  private length = 0;
  private at = 0;
  /** The end of the last event, in the stream's units. */
  private time = 0;
  private serial = 0;
  private ending: Ending;
  private drained = false;

  constructor(stream: Stream, readBlock: BlockReader, detailed: boolean) {
    super();
    this.detailed = detailed;
    this.stream = stream;
    this.readBlock = readBlock;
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
    this.drained = true;
    this.length = 0;
    this.ending = { polls: null, unfinished: null, stop: this.stream.alive ? null : { seconds: 0, reason: "damage" } };
  }

  private hasItem(): boolean {
    while (this.at >= this.length) {
      if (this.drained) return false;
      const block = this.readBlock();
      this.at = 0;
      this.units = typeof block === "string" ? noUnits : block;
      this.length = this.units.length;
      if (block === "damage") this.abandon();
      else this.drained = block === "end";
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

  private cell(ordinal: number): CellMemo {
    const cell = this.cells[ordinal - 1];
    if (cell === undefined) throw new Damage();
    return cell;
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
      const cell = this.cell(head >> 3);
      if (cell.form !== cellForm.part) {
        if (begun) return this.backTo(mark);
        this.beginTimed(event, eventKind.call, cell.path, this.number(), this.number());
        begun = cell.form === cellForm.call && event.start < this.stream.end;
      }
      if ((head & 7) !== 0) this.readChanges(cell, head);
      if (this.detailed) this.addTally(event, cell);
    }
    return begun;
  }

  private backTo(mark: number): true {
    this.at = mark;
    return true;
  }

  /** Begins an event that comes `gap` units after the last and takes `length`. */
  private beginTimed(event: EventRoom, kind: number, path: number, gap: number, length: number): void {
    const { origin, unitSeconds, start, end } = this.stream;
    const entered = this.time + gap;
    this.time = entered + length;
    event.begin(kind, origin + entered * unitSeconds, origin + this.time * unitSeconds, path);
    if (event.start < start || event.end > end) this.confine(event);
  }

  private confine(event: EventRoom): void {
    if (event.end > this.stream.last + slackSeconds) throw new Damage();
    event.start = this.within(event.start);
    event.end = this.within(event.end);
  }

  /** The nearest moment of the rank's wall time. */
  private within(seconds: number): number {
    return Math.min(this.stream.end, Math.max(this.stream.start, seconds));
  }

  /** These two say whether the event is one to show. */
  private readPolls(event: EventRoom): boolean {
    this.beginTimed(event, eventKind.polls, none, this.number(), this.number());
    const cells = this.number();
    if (cells > traceConstants.pollCells) throw new Damage();
    for (let slot = 0; slot < cells; slot++) {
      addPolls(event, this.cell(this.number()), this.number(), this.number() * this.stream.unitSeconds);
    }
    return event.partCount > 0;
  }

  private readRegion(event: EventRoom, head: number): boolean {
    const kind = head === traceItem.enterRegion ? eventKind.enterRegion : eventKind.leaveRegion;
    this.beginTimed(event, kind, none, this.number(), 0);
    event.region = this.stream.meanings.region(this.number());
    return event.region !== none;
  }

  private readChanges(cell: CellMemo, head: number): void {
    if (head & traceChange.bytes) {
      const change = unfold(this.number());
      const other = cell.isTransfer ? unfold(this.number()) : 0;
      cell.sentBytes += cell.inward ? other : change;
      cell.receivedBytes += cell.inward ? change : other;
      if (cell.sentBytes < 0 || cell.receivedBytes < 0) throw new Damage();
    }
    if (head & traceChange.tag) cell.tagStep = unfold(this.number()) | 0;
    if (head & traceChange.request) {
      const code = this.number();
      cell.requestStep = code > 0 ? unfold(code - 1) | 0 : null;
    }
  }

  private addTally(event: EventRoom, cell: CellMemo): void {
    const { requestStep, path } = cell;
    const tag = (cell.tag + cell.tagStep) | 0;
    const request = requestStep === null ? none : serialOf(this.serial + requestStep);
    cell.tag = tag;
    if (request !== none) this.serial = request;
    if (cell.part === none) return;
    const part = event.addPart();
    // Without a number on its communicator, a call meets nobody.
    part.kind = cell.part === partKind.collective && tag === 0 ? partKind.transfer : cell.part;
    part.path = path === none ? event.path : path;
    part.peer = cell.peer;
    part.tag = cell.part === partKind.post ? this.postedTag(tag) : tag;
    part.communicator = cell.communicator;
    part.request = request;
    part.sentBytes = cell.sentBytes;
    part.receivedBytes = cell.receivedBytes;
  }

  private postedTag(tag: number): number {
    return tag === this.stream.anyTag ? any : tag;
  }

  private readAside(event: EventRoom, head: number): void {
    const { meanings } = this.stream;
    if (head === traceItem.cell) {
      const cell = meanings.cell(this.number());
      if (!cell) throw new Damage();
      this.cells.push(cell);
    } else if (head === traceItem.communicator) {
      const cell = this.cell(this.number());
      cell.communicator = meanings.communicator(this.number(), this.number(), cell.group);
    } else if (head === traceItem.post) {
      const part = addBarePart(event, partKind.post, event.path);
      part.request = serialOf(this.number());
      part.peer = meanings.peer(unfold(this.number()));
      part.tag = this.postedTag(unfold(this.number()) | 0);
      part.communicator = meanings.communicator(this.number(), this.number(), 0);
    } else throw new Damage();
  }

  private readEnding(event: EventRoom): boolean {
    const { polls, unfinished, stop } = this.ending;
    const { origin, unitSeconds, end } = this.stream;
    const reached = this.within(origin + this.time * unitSeconds);
    const later = (seconds: number): number => this.within(Math.max(reached, seconds));
    if (polls) {
      this.ending = { ...this.ending, polls: null };
      // A kill may come between writing a run of polls and forgetting it.
      if (polls.end < reached + 2 * unitSeconds) return this.readEnding(event);
      event.begin(eventKind.polls, later(polls.start), later(polls.end), none);
      for (const { ordinal, count, seconds } of polls.cells) addPolls(event, this.cell(ordinal), count, seconds);
      this.time = Math.ceil((event.end - origin) / unitSeconds);
      return event.partCount > 0 || this.readEnding(event);
    }
    if (unfinished) {
      this.ending = { ...this.ending, unfinished: null };
      event.begin(eventKind.unfinished, later(unfinished.start), end, unfinished.path);
      return true;
    }
    this.stop = stop && { seconds: later(stop.seconds), reason: stop.reason };
    return false;
  }
}

/** Requests are numbered in 31 bits. */
function serialOf(number: number): number {
  return number & 0x7fffffff;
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

function addPolls(event: EventRoom, cell: CellMemo, count: number, seconds: number): void {
  if (cell.path === none || count === 0) return;
  if (event.partCount === 0) event.path = cell.path;
  const part = addBarePart(event, partKind.poll, cell.path);
  part.count = count;
  part.seconds = Math.min(seconds, event.end - event.start);
}
