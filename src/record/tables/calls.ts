/** The profile's `calls`: a row for each rank and function. */
import { callSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import { CallSum } from "./call-sum.ts";
import { RankSums } from "./sums.ts";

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
