/** The profile's `peers`: a row for each rank and each partner of its point-to-point messages. */
import { peerSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import type { Cell } from "../cells.ts";
import { cellRole, specialPeer } from "../layout/calls.ts";
import { RankSums } from "./sums.ts";

class PeerSum {
  sentCount = 0;
  sentBytes = 0;
  receivedCount = 0;
  receivedBytes = 0;
  sendSeconds = 0;
  receiveSeconds = 0;
  waitCount = 0;
  waitSeconds = 0;

  /** A send's message is counted when it starts, so completing it adds only time. */
  addMessages(cell: Cell): void {
    this.waitCount += cell.waitCount;
    this.waitSeconds += cell.waitSeconds;
    if (cell.receives) {
      this.receivedCount += cell.count;
      this.receivedBytes += cell.bytes;
      this.receiveSeconds += cell.seconds;
      return;
    }
    this.sendSeconds += cell.seconds;
    if (!cell.sends) return;
    this.sentCount += cell.count;
    this.sentBytes += cell.bytes;
  }

  /** Probing for a peer's message is part of receiving it: that is where the receiver waits. */
  addProbes(cell: Cell): void {
    this.receiveSeconds += cell.seconds;
    this.waitSeconds += cell.waitSeconds;
    // Each poll of a loop has waited, but all for one message.
    if (cell.role === cellRole.post) this.waitCount += cell.waitCount;
  }

  clear(): void {
    this.sentCount = this.sentBytes = this.receivedCount = this.receivedBytes = 0;
    this.sendSeconds = this.receiveSeconds = this.waitCount = this.waitSeconds = 0;
  }
}

export class PeerTable {
  readonly rows = new TableBuilder(peerSchema);
  /** By peer plus 1, so that 0 stands for those outside the world. */
  private readonly byPeer = new RankSums(() => new PeerSum());

  /** Probes count only for a peer that has messages, so they wait for the end of the rank. */
  private readonly probes: Cell[] = [];

  constructor(ranks: number) {
    this.byPeer.allow(ranks + 1);
  }

  addMessages(cell: Cell): void {
    if (cell.peer === specialPeer.none || cell.peer === specialPeer.any) return;
    this.byPeer.at(cell.peer < 0 ? 0 : cell.peer + 1).addMessages(cell);
  }

  addProbes(cell: Cell): void {
    if (cell.peer >= 0 && (cell.called.kind === "probe" || cell.called.kind === "poll")) this.probes.push(cell);
  }

  endRank(rank: number): void {
    const { byPeer } = this;
    for (const cell of this.probes) if (byPeer.has(cell.peer + 1)) byPeer.at(cell.peer + 1).addProbes(cell);
    this.probes.length = 0;
    this.write(rank);
    byPeer.endRank();
  }

  private write(rank: number): void {
    const { sums, keys, length } = this.byPeer;
    const first = this.rows.extend(length);
    const { columns } = this.rows;
    for (let place = 0, row = first; place < length; place++, row++) {
      const sum = sums[place];
      columns.rank[row] = rank;
      columns.peer[row] = keys[place] - 1;
      columns.sentCount[row] = sum.sentCount;
      columns.sentBytes[row] = sum.sentBytes;
      columns.receivedCount[row] = sum.receivedCount;
      columns.receivedBytes[row] = sum.receivedBytes;
      columns.sendSeconds[row] = sum.sendSeconds;
      columns.receiveSeconds[row] = sum.receiveSeconds;
      columns.waitCount[row] = sum.waitCount;
      columns.waitSeconds[row] = sum.waitSeconds;
      sum.clear();
    }
  }
}
