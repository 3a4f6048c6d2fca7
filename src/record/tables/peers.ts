/** The profile's `peers`: a row for each rank and each partner of its point-to-point messages. */
import { peerSchema } from "../../model/profile.ts";
import type { Cell } from "../cells.ts";
import { counterRole, specialPeer } from "../layout/calls.ts";
import { RankSums } from "./sums.ts";

enum PeerSum {
  sentCount,
  sentBytes,
  receivedCount,
  receivedBytes,
  sendSeconds,
  receiveSeconds,
  waitCount,
  waitSeconds,
}

/** Its keys are peers plus 1, so that 0 stands for those outside the world. */
export class PeerTable {
  readonly sums = new RankSums(peerSchema, PeerSum);

  /** A send's message is counted when it starts, so completing it adds only time. */
  addMessages(cell: Cell): void {
    const { peer } = cell;
    if (peer < 0 && (peer === specialPeer.none || peer === specialPeer.any)) return;
    const at = this.sums.placeOf(peer < 0 ? 0 : peer + 1);
    const { values } = this.sums;
    values[at + PeerSum.waitCount] += cell.waitCount;
    values[at + PeerSum.waitSeconds] += cell.waitSeconds;
    if (cell.type.receives) {
      values[at + PeerSum.receivedCount] += cell.count;
      values[at + PeerSum.receivedBytes] += cell.bytes;
      values[at + PeerSum.receiveSeconds] += cell.seconds;
      return;
    }
    values[at + PeerSum.sendSeconds] += cell.seconds;
    if (!cell.type.sends) return;
    values[at + PeerSum.sentCount] += cell.count;
    values[at + PeerSum.sentBytes] += cell.bytes;
  }

  /**
   * Probing for a peer's message is part of receiving it: that is where the receiver waits. Probes count only for a peer
   * that has messages, so add those first.
   */
  addProbes(cell: Cell): void {
    if (cell.peer < 0 || !this.sums.has(cell.peer + 1)) return;
    const at = this.sums.placeOf(cell.peer + 1);
    this.sums.values[at + PeerSum.receiveSeconds] += cell.seconds;
    this.sums.values[at + PeerSum.waitSeconds] += cell.waitSeconds;
    // Each poll of a loop has waited, but all for one message.
    if (cell.type.role === counterRole.post) this.sums.values[at + PeerSum.waitCount] += cell.waitCount;
  }

  endRank(rank: number): void {
    const first = this.sums.endRank(rank);
    const { columns, length } = this.sums.rows;
    for (let row = first; row < length; row++) columns.peer[row] = this.sums.keys[row - first] - 1;
  }
}
