/**
 * One rank's cells, decoded. The objects are filled again for each rank. Their fractional fields start as NaN, since a
 * field that turns from whole to fractional makes V8 compile all of its readers again.
 */
import type { CellType } from "./cell-type.ts";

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
  type: CellType;
  /** The catalog's path of the call that completed its messages or requests, or -1. */
  via = 0;
  /** A world rank or a `specialPeer`. */
  peer = 0;
  /** An id of the communicator group, the same on all its members, or -1. */
  group = 0;
  count = Number.NaN;
  seconds = Number.NaN;
  /** The record's own `size`. */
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

  constructor(type: CellType) {
    this.type = type;
  }

  /** These two are only for a type that `moves`. */
  get sentBytes(): number {
    return this.type.inward ? this.otherBytes : this.bytes;
  }

  get receivedBytes(): number {
    return this.type.inward ? this.bytes : this.otherBytes;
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
