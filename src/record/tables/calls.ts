/** The profile's `calls`: a row for each rank and function. */
import { callSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import type { Cell } from "../cells.ts";
import { RankSums } from "./sums.ts";

class CallSum {
  count = 0;
  seconds = 0;
  minSeconds = Number.NaN;
  maxSeconds = Number.NaN;
  waitCount = 0;
  waitSeconds = 0;
  sentBytes = 0;
  receivedBytes = 0;

  addCalls(cell: Cell): void {
    if (cell.count > 0) {
      if (!(cell.minSeconds >= this.minSeconds)) this.minSeconds = cell.minSeconds;
      if (!(cell.maxSeconds <= this.maxSeconds)) this.maxSeconds = cell.maxSeconds;
    }
    this.count += cell.count;
    this.seconds += cell.seconds;
    this.waitCount += cell.waitCount;
    this.waitSeconds += cell.waitSeconds;
  }

  clear(): void {
    this.count = this.seconds = this.waitCount = this.waitSeconds = this.sentBytes = this.receivedBytes = 0;
    this.minSeconds = this.maxSeconds = Number.NaN;
  }
}

export class CallTable {
  readonly rows = new TableBuilder(callSchema);
  readonly byFunction = new RankSums(() => new CallSum());

  endRank(rank: number): void {
    const { sums, keys, length } = this.byFunction;
    const first = this.rows.extend(length);
    const { columns } = this.rows;
    for (let place = 0, row = first; place < length; place++, row++) {
      const sum = sums[place];
      columns.rank[row] = rank;
      columns.function[row] = keys[place];
      columns.count[row] = sum.count;
      columns.seconds[row] = sum.seconds;
      columns.minSeconds[row] = sum.minSeconds;
      columns.maxSeconds[row] = sum.maxSeconds;
      columns.waitCount[row] = sum.waitCount;
      columns.waitSeconds[row] = sum.waitSeconds;
      columns.sentBytes[row] = sum.sentBytes;
      columns.receivedBytes[row] = sum.receivedBytes;
      sum.clear();
    }
    this.byFunction.endRank();
  }
}
