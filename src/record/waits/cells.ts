/** What the estimate of waiting needs to know of one rank's cells. The reader fills one such view again and again. */
import type { MpiFunction } from "../../model/profile.ts";
import { cellRole } from "../layout/calls.ts";

/** The first `length` entries of each column are valid. Times are in seconds. */
export interface WaitCells {
  readonly rank: number;
  /** Tells hosts apart; the same in both passes. */
  readonly host: number;
  /** The `flags` of the rank's process record. */
  readonly processFlags: number;
  readonly wallSeconds: number;
  /** Calls at least this long are in bands. */
  readonly slowSeconds: number;
  readonly length: number;
  /** A `cellRole`, and `cellFlag` bits. */
  readonly role: Uint8Array;
  readonly flags: Uint8Array;
  /** Ids of call paths, the same on all ranks and in both passes. `via` is -1 where the role has none. */
  readonly path: Int32Array;
  readonly via: Int32Array;
  /** A world rank or a `specialPeer`. */
  readonly peer: Int32Array;
  /** An id of the communicator group, the same on all its members and in both passes, or -1. */
  readonly group: Int32Array;
  readonly count: Float64Array;
  readonly seconds: Float64Array;
  /** The cell's `size` times its count, corrected by its `spread`. */
  readonly bytes: Float64Array;
  /** The cell's `other` for transfers, else 0. */
  readonly otherBytes: Float64Array;
  readonly minSeconds: Float64Array;
  readonly maxSeconds: Float64Array;
  /** The cell's first band, or -1; `nextBand` links the others, in any order. */
  readonly firstBand: Int32Array;
  readonly nextBand: Int32Array;
  readonly bandCount: Float64Array;
  readonly bandSeconds: Float64Array;
  /** In: the cell's `waited` record, or 0. Out: its waiting, NaN where that is unknown. */
  readonly waitCount: Float64Array;
  readonly waitSeconds: Float64Array;
}

/** What the estimate needs to know of the whole job. */
export interface WaitContext {
  readonly ranks: number;
  functionOf(path: number): MpiFunction;
  /** The `host` of each rank, or -1 while it is unknown. */
  readonly hostOf: Int32Array;
  groupSize(group: number): number;
}

export function isCall(cells: WaitCells, cell: number): boolean {
  return cells.role[cell] < cellRole.sentMessage;
}

/** A peer whose host is unknown is on one that has not been read yet, so not on this rank's. */
export function isRemote(context: WaitContext, cells: WaitCells, cell: number): boolean {
  const peer = cells.peer[cell];
  return peer >= 0 && context.hostOf[peer] !== cells.host;
}

/** A cell's calls in groups of like duration: its bands, and then those too fast for any band. Used again and again. */
export class Levels {
  length = 0;
  readonly count: number[] = [];
  /** Seconds for one call. */
  readonly each: number[] = [];

  of(cells: WaitCells, cell: number): this {
    const { bandCount, bandSeconds, nextBand } = cells;
    let count = cells.count[cell];
    let seconds = cells.seconds[cell];
    this.length = 0;
    for (let band = cells.firstBand[cell]; band >= 0; band = nextBand[band]) {
      this.add(bandCount[band], bandSeconds[band] / bandCount[band]);
      count -= bandCount[band];
      seconds -= bandSeconds[band];
    }
    if (count > 0) this.add(count, Math.min(cells.slowSeconds, Math.max(0, seconds) / count));
    return this;
  }

  private add(count: number, each: number): void {
    this.count[this.length] = count;
    this.each[this.length++] = each;
  }
}

export function slowCountOf(cells: WaitCells, cell: number): number {
  let count = 0;
  for (let band = cells.firstBand[cell]; band >= 0; band = cells.nextBand[band]) count += cells.bandCount[band];
  return count;
}
