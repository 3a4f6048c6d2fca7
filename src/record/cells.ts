/**
 * One rank's cells, decoded. The objects are filled again for each rank. Their fractional fields start as NaN, since a
 * field that turns from whole to fractional makes V8 compile all of its readers again.
 */
import type { MpiFunction } from "../model/profile.ts";
import { cellFlag, cellRole } from "./layout/calls.ts";

/** A function with its id in the catalog. */
export interface Called extends MpiFunction {
  readonly id: number;
}

/** A cell's slow calls of like duration. */
export class Band {
  count = Number.NaN;
  seconds = Number.NaN;
  next: Band | null = null;
}

export class Cell {
  /** The refs of its record and of its `spread` record, or 0. */
  ref = 0;
  spread = 0;
  /** A `cellRole`, and `cellFlag` bits. */
  role = 0;
  flags = 0;
  /** Ids of the catalog. `via` is -1 where the role has none. */
  path = 0;
  via = 0;
  /** The function of `path`. */
  called: Called;
  /** A world rank or a `specialPeer`. */
  peer = 0;
  /** An id of the communicator group, the same on all its members, or -1. */
  group = 0;
  count = Number.NaN;
  seconds = Number.NaN;
  /** The record's own `size`, which gives the size class. */
  size = Number.NaN;
  /** `size` times `count`, corrected by its `spread`. */
  bytes = Number.NaN;
  /** For transfers, all bytes in the other direction; else 0. */
  otherBytes = Number.NaN;
  /** Only for calls. */
  minSeconds = Number.NaN;
  maxSeconds = Number.NaN;
  /** At first what the probe measured, or 0. The estimate fills in the rest, with NaN where it cannot tell. */
  waitCount = Number.NaN;
  waitSeconds = Number.NaN;
  /** The first of its bands, which are in no order. */
  bands: Band | null = null;
  /** For the estimate: the next of the messages that `via` completed. */
  nextCompleted: Cell | null = null;

  constructor(called: Called) {
    this.called = called;
  }

  /** It counts calls, and not messages or requests. */
  get isCall(): boolean {
    return this.role < cellRole.sentMessage;
  }

  /** It counts point-to-point messages that were started. */
  get sends(): boolean {
    return this.role === cellRole.send || this.role === cellRole.sentMessage;
  }

  /** It counts point-to-point messages that arrived. */
  get receives(): boolean {
    return this.role === cellRole.receive || this.role === cellRole.receivedMessage;
  }

  get transfers(): boolean {
    return this.role === cellRole.transfer || this.role === cellRole.transferPart;
  }

  get isEmpty(): boolean {
    return this.count + this.seconds === 0;
  }

  get sentBytes(): number {
    if (this.transfers) return this.flags & cellFlag.inward ? this.otherBytes : this.bytes;
    return this.sends ? this.bytes : 0;
  }

  get receivedBytes(): number {
    if (this.transfers) return this.flags & cellFlag.inward ? this.bytes : this.otherBytes;
    return this.receives ? this.bytes : 0;
  }

  /** Makes it count for nothing. */
  erase(): void {
    this.count = this.seconds = this.bytes = this.otherBytes = this.waitCount = this.waitSeconds = 0;
    this.bands = null;
  }
}

/** Valid until the next rank is read. */
export interface RankCells {
  readonly rank: number;
  /** The index of its host file. */
  readonly host: number;
  /** The `flags` of its process record. */
  readonly processFlags: number;
  readonly wallSeconds: number;
  /** Calls at least this long are in bands. */
  readonly slowSeconds: number;
  /** A call that has not returned comes last, as a `call` cell with time but a count of 0. */
  readonly cells: readonly Cell[];
  /** Some cell made no sense and was left out. */
  readonly damaged: boolean;
}
