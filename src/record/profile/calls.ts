/** The profile's `calls`: a row for each rank and function. */
import { callSchema, type Profile } from "../../model/profile.ts";
import { RankRows } from "../../model/table.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { TableReader } from "./table-reader.ts";

export class CallReader implements TableReader {
  private readonly rows: RankRows<typeof callSchema>;

  constructor(ranks: number) {
    this.rows = new RankRows(callSchema, ranks, ["waitCount", "waitSeconds"]);
  }

  /** Bytes belong to the call that started or posted the message. */
  add({ rank, counters }: DecodedRank): void {
    const { rows } = this;
    for (const counter of counters) {
      const { type } = counter;
      if (!type.isCall && !type.moves) continue;
      const row = rows.rowOf(type.function);
      const { columns } = rows;
      columns.function[row] = type.function;
      if (type.moves) {
        columns.sentBytes[row] += counter.sentBytes;
        columns.receivedBytes[row] += counter.receivedBytes;
      }
      if (!type.isCall) continue;
      columns.seconds[row] += counter.seconds;
      if (counter.count === 0) continue;
      const { minSeconds, maxSeconds } = counter;
      if (columns.count[row] === 0 || minSeconds < columns.minSeconds[row]) columns.minSeconds[row] = minSeconds;
      if (maxSeconds > columns.maxSeconds[row]) columns.maxSeconds[row] = maxSeconds;
      columns.count[row] += counter.count;
    }
    rows.endRank(rank);
  }

  finish(): Partial<Profile> {
    const calls = this.rows.finish();
    for (let row = 0; row < calls.length; row++) {
      if (calls.count[row] === 0) calls.minSeconds[row] = calls.maxSeconds[row] = Number.NaN;
    }
    return { calls };
  }
}
