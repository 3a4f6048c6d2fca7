/** Takes from the counters what tells who has sent, received or joined what. */
import { collectiveCallSchema, receiptSchema, sendSchema } from "../../model/snapshot.ts";
import { TableBuilder } from "../../model/table.ts";
import type { RecordedCounter } from "../decode/counters.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { SnapshotLists } from "./lists.ts";

export class TrafficReader {
  readonly sends = new TableBuilder(sendSchema);
  readonly receipts = new TableBuilder(receiptSchema);
  readonly collectiveCalls = new TableBuilder(collectiveCallSchema);

  constructor(private readonly lists: SnapshotLists) {}

  add({ rank, info, records }: DecodedRank): void {
    for (const counter of records) {
      const { type, peer } = counter;
      if (counter.count === 0 || type.failed) continue;
      if (type.kind === "collective" && type.isCall) this.addCollective(counter);
      else if (peer < 0 || peer >= info.size) continue;
      else if (type.sends) this.addSend(rank, counter);
      else if (type.receives) this.addReceipt(rank, counter);
    }
    for (const table of [this.sends, this.receipts, this.collectiveCalls]) table.passRank(info.size);
  }

  private addSend(rank: number, counter: RecordedCounter): void {
    const row = this.sends.append();
    const { columns } = this.sends;
    columns.from[row] = rank;
    columns.to[row] = counter.peer;
    columns.count[row] = counter.count;
    columns.tag[row] = counter.latestTag;
    columns.communicator[row] = counter.communicator;
    columns.path[row] = this.lists.path(counter.type.path);
    columns.bytes[row] = counter.latestBytes;
    columns.order[row] = counter.latestSendTicks;
  }

  private addReceipt(rank: number, { peer, count }: RecordedCounter): void {
    const row = this.receipts.append();
    const { columns } = this.receipts;
    columns.from[row] = peer;
    columns.to[row] = rank;
    columns.count[row] = count;
  }

  private addCollective({ communicator, type, count }: RecordedCounter): void {
    const row = this.collectiveCalls.append();
    const { columns } = this.collectiveCalls;
    columns.communicator[row] = communicator;
    columns.function[row] = type.function;
    columns.count[row] = count;
  }
}
