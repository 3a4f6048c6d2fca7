/** Decodes one thread's items into events. The format is described in layout/trace.ts. */
import { any, type EventCursor, eventKind, none, type Part, partKind, type StopReason } from "../../model/trace.ts";
import { traceChange, traceConstants, traceItem } from "../layout/trace.ts";
import type { BlockReader } from "./blocks.ts";
import type { CellMemo, Meanings } from "./meanings.ts";

/** What follows a thread's last item. Times are the trace's. */
export interface Ending {
  readonly polls: {
    readonly start: number;
    readonly end: number;
    readonly cells: readonly { readonly ordinal: number; readonly count: number; readonly seconds: number }[];
  } | null;
  readonly unfinished: { readonly start: number; readonly path: number } | null;
  readonly stop: { readonly seconds: number; readonly reason: StopReason } | null;
}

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
const requestMask = 0x7fffffff;
const noUnits = new Uint16Array(0);

class Damage extends Error {}

function unfold(number: number): number {
  if (number < 2 ** 31) return (number >>> 1) ^ -(number & 1);
  return number % 2 === 0 ? number / 2 : -(number + 1) / 2;
}

export class Cursor implements EventCursor {
  kind = 0;
  start = 0;
  end = 0;
  path = none;
  region = none;
  parts: Part[] = [];
  partCount = 0;
  stop: StopReason | null = null;
  private readonly stream: Stream;
  private readonly readBlock: BlockReader;
  private readonly detailed: boolean;
  private readonly cells: CellMemo[] = [];
  private units: Uint16Array = noUnits;
  private length = 0;
  private at = 0;
  private time = 0;
  private serial = 0;
  private ending: Ending;
  private drained = false;

  constructor(stream: Stream, readBlock: BlockReader, detailed: boolean) {
    this.detailed = detailed;
    this.stream = stream;
    this.readBlock = readBlock;
    this.ending = stream.ending;
    this.end = stream.start;
  }

  next(room = this.parts): boolean {
    if (room !== this.parts) this.parts = room;
    const reached = this.end;
    try {
      return this.readEvent() || this.readEnding();
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      this.end = reached;
      this.abandon();
      return this.readEnding();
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
  private readEvent(): boolean {
    let begun = false;
    while (this.at < this.length || this.hasItem()) {
      const mark = this.at;
      const head = this.number() | 0;
      if (head < 8) {
        const begins = head >= traceItem.polls && head <= traceItem.leaveRegion;
        if (begins && begun) return this.backTo(mark);
        if (!begins) this.readAside(head);
        else begun = head === traceItem.polls ? this.readPolls() : this.readRegion(head);
        continue;
      }
      const cell = this.cell(head >> 3);
      if (cell.isCall) {
        if (begun) return this.backTo(mark);
        begun = this.readCall(cell);
      }
      if ((head & 7) !== 0) this.readChanges(cell, head);
      if (this.detailed) this.addTally(cell);
    }
    return begun;
  }

  private backTo(mark: number): true {
    this.at = mark;
    return true;
  }

  /** Begins an event whose times come next. */
  private beginTimed(kind: number, path: number, lasts: boolean): void {
    const { origin, unitSeconds, start, end, last } = this.stream;
    const entered = this.time + this.number();
    const left = lasts ? entered + this.number() : entered;
    const from = origin + entered * unitSeconds;
    const to = origin + left * unitSeconds;
    if (to > last + slackSeconds) throw new Damage();
    this.time = left;
    this.begin(kind, from, to, path);
    if (from >= start && to <= end) return;
    this.start = Math.min(end, Math.max(start, from));
    this.end = Math.min(end, Math.max(start, to));
  }

  private begin(kind: number, start: number, end: number, path: number): void {
    this.kind = kind;
    this.start = start;
    this.end = end;
    this.path = path;
    this.region = none;
    this.partCount = 0;
  }

  /** These three say whether the event is one to show. */
  private readCall(cell: CellMemo): boolean {
    this.beginTimed(eventKind.call, cell.path, true);
    return cell.path !== none && !cell.isLifecycle && this.start < this.stream.end;
  }

  private readPolls(): boolean {
    this.beginTimed(eventKind.polls, none, true);
    const cells = this.number();
    if (cells > traceConstants.pollCells) throw new Damage();
    for (let slot = 0; slot < cells; slot++) {
      this.addPolls(this.cell(this.number()), this.number(), this.number() * this.stream.unitSeconds);
    }
    return this.partCount > 0;
  }

  private readRegion(head: number): boolean {
    this.beginTimed(head === traceItem.enterRegion ? eventKind.enterRegion : eventKind.leaveRegion, none, false);
    this.region = this.stream.meanings.region(this.number());
    return this.region !== none;
  }

  private readChanges(cell: CellMemo, head: number): void {
    if (head & traceChange.bytes) {
      cell.bytes += unfold(this.number());
      if (cell.isTransfer) cell.otherBytes += unfold(this.number());
      if (cell.bytes < 0 || cell.otherBytes < 0) throw new Damage();
    }
    if (head & traceChange.tag) cell.tagStep = unfold(this.number()) | 0;
    if (head & traceChange.request) {
      const step = this.number();
      cell.hasRequest = step > 0;
      cell.requestStep = step > 0 ? unfold(step - 1) | 0 : 0;
    }
  }

  private addTally(cell: CellMemo): void {
    const tag = (cell.tag + cell.tagStep) | 0;
    cell.tag = tag;
    this.serial = (this.serial + cell.requestStep) & requestMask;
    if (cell.part === none) return;
    // Without a number on its communicator, a call meets nobody.
    const kind = cell.part === partKind.collective && tag === 0 ? partKind.transfer : cell.part;
    const part = this.addPart(kind, cell.path === none ? this.path : cell.path, cell.peer, tag);
    part.communicator = cell.communicator;
    part.request = cell.hasRequest ? this.serial : none;
    part.sentBytes = cell.inward ? cell.otherBytes : cell.bytes;
    part.receivedBytes = cell.inward ? cell.bytes : cell.otherBytes;
  }

  private readAside(head: number): void {
    const { meanings } = this.stream;
    if (head === traceItem.cell) {
      const cell = meanings.cell(this.number());
      if (!cell) throw new Damage();
      this.cells.push(cell);
    } else if (head === traceItem.communicator) {
      const cell = this.cell(this.number());
      cell.communicator = meanings.communicator(this.number(), this.number(), cell.group);
    } else if (head === traceItem.post) {
      const request = this.number() & requestMask;
      const part = this.addPart(
        partKind.post,
        this.path,
        meanings.peer(unfold(this.number())),
        unfold(this.number()) | 0,
      );
      part.request = request;
      part.communicator = meanings.communicator(this.number(), this.number(), 0);
    } else throw new Damage();
  }

  private addPart(kind: number, path: number, peer: number, tag: number): Part {
    if (this.partCount === this.parts.length) this.parts.push(blankPart());
    const part = this.parts[this.partCount++];
    part.kind = kind;
    part.path = path;
    part.peer = peer;
    part.tag = kind === partKind.post && tag === this.stream.anyTag ? any : tag;
    part.communicator = none;
    part.request = none;
    part.sentBytes = 0;
    part.receivedBytes = 0;
    return part;
  }

  private addPolls(cell: CellMemo, count: number, seconds: number): void {
    if (cell.path === none || count === 0) return;
    if (this.partCount === 0) this.path = cell.path;
    const part = this.addPart(partKind.poll, cell.path, none, none);
    part.count = count;
    part.seconds = Math.min(seconds, this.end - this.start);
  }

  private readEnding(): boolean {
    const { polls, unfinished, stop } = this.ending;
    const { end, unitSeconds } = this.stream;
    this.partCount = 0;
    if (polls) {
      this.ending = { ...this.ending, polls: null };
      // A kill may come between writing a run of polls and forgetting it.
      if (polls.end < this.end + 2 * unitSeconds) return this.readEnding();
      this.begin(eventKind.polls, Math.min(end, Math.max(this.end, polls.start)), Math.min(end, polls.end), none);
      for (const { ordinal, count, seconds } of polls.cells) this.addPolls(this.cell(ordinal), count, seconds);
      return this.partCount > 0 || this.readEnding();
    }
    if (unfinished) {
      this.ending = { ...this.ending, unfinished: null };
      this.begin(eventKind.unfinished, Math.min(end, Math.max(this.end, unfinished.start)), end, unfinished.path);
      return true;
    }
    this.stop = stop?.reason ?? null;
    this.end = Math.max(this.end, Math.min(end, stop?.seconds ?? 0));
    return false;
  }
}

function blankPart(): Part {
  return {
    kind: 0,
    peer: none,
    tag: none,
    communicator: none,
    request: none,
    sentBytes: 0,
    receivedBytes: 0,
    path: none,
    count: 0,
    seconds: 0,
  };
}
