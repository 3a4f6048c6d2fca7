/** The profile's `calls`: a row for each rank and function. */
import { callSchema } from "../../model/profile.ts";
import type { Cell } from "../cells.ts";
import { RankSums } from "./sums.ts";

export enum CallSum {
  count,
  seconds,
  minSeconds,
  maxSeconds,
  waitCount,
  waitSeconds,
  sentBytes,
  receivedBytes,
}

/** Adds to the `CallSum` that starts at `at`. Its shortest and longest mean nothing until it has counted a call. */
export function addCalls(sums: Float64Array, at: number, cell: Cell): void {
  const { count, minSeconds, maxSeconds } = cell;
  const before = sums[at + CallSum.count];
  sums[at + CallSum.count] = before + count;
  sums[at + CallSum.seconds] += cell.seconds;
  if (cell.waitCount !== 0) sums[at + CallSum.waitCount] += cell.waitCount;
  if (cell.waitSeconds !== 0) sums[at + CallSum.waitSeconds] += cell.waitSeconds;
  if (count === 0 || !cell.type.isCall) return;
  if (before === 0 || minSeconds < sums[at + CallSum.minSeconds]) sums[at + CallSum.minSeconds] = minSeconds;
  if (maxSeconds > sums[at + CallSum.maxSeconds]) sums[at + CallSum.maxSeconds] = maxSeconds;
}

export function addBytes(sums: Float64Array, at: number, cell: Cell): void {
  sums[at + CallSum.sentBytes] += cell.sentBytes;
  sums[at + CallSum.receivedBytes] += cell.receivedBytes;
}

/** Its keys are functions. */
export class CallTable {
  readonly sums = new RankSums(callSchema, CallSum);

  /** Bytes belong to the call that started or posted the message. */
  add(cell: Cell): void {
    const { type } = cell;
    if (!type.isCall && !type.moves) return;
    const at = this.sums.placeOf(type.called.id);
    if (type.isCall) addCalls(this.sums.values, at, cell);
    if (type.moves) addBytes(this.sums.values, at, cell);
  }

  endRank(rank: number): void {
    const first = this.sums.endRank(rank);
    const { columns, length } = this.sums.rows;
    for (let row = first; row < length; row++) {
      columns.function[row] = this.sums.keys[row - first];
      if (columns.count[row] === 0) columns.minSeconds[row] = columns.maxSeconds[row] = Number.NaN;
    }
  }
}
