/** The profile's `peers`: a row for each rank and each partner of its point-to-point messages. */
import type { Counter } from "../../model/counters.ts";
import { type Profile, peerSchema } from "../../model/profile.ts";
import { RankRows } from "../../model/table.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { TableReader } from "./table-reader.ts";

export class PeerReader implements TableReader {
  /** A row's key is its peer plus 1, so that 0 stands for the peers that have no world rank. */
  private readonly rows: RankRows<typeof peerSchema>;

  constructor(ranks: number) {
    this.rows = new RankRows(peerSchema, ranks, ["waitCount", "waitSeconds"]);
  }

  add({ rank, counters }: DecodedRank): void {
    const { rows } = this;
    const probes: Counter[] = [];
    for (const counter of counters) {
      const { type } = counter;
      if (type.probes && counter.peer >= 0) probes.push(counter);
      if (!type.isMessage || (counter.peer < 0 && !counter.hasUnnamedPeer)) continue;
      const row = rows.rowOf(counter.peer + 1);
      const { columns } = rows;
      columns.peer[row] = counter.peer;
      if (type.receives) {
        columns.receiveSeconds[row] += counter.seconds;
        columns.receivedCount[row] += counter.count;
        columns.receivedBytes[row] += counter.bytes;
        continue;
      }
      columns.sendSeconds[row] += counter.seconds;
      // A message is counted when its send starts, so completing the send adds only time.
      if (!type.sends) continue;
      columns.sentCount[row] += counter.count;
      columns.sentBytes[row] += counter.bytes;
    }
    // Probing for a message is part of receiving it. It counts only for a peer with which there were messages.
    for (const { peer, seconds } of probes) {
      const row = rows.find(peer + 1);
      if (row >= 0) rows.columns.receiveSeconds[row] += seconds;
    }
    rows.endRank(rank);
  }

  finish(): Partial<Profile> {
    return { peers: this.rows.finish() };
  }
}
