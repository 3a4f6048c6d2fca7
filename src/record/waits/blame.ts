/** Who waited where for whom: the `waits` table of a profile. */
import { waitSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import { TripleIndex } from "../../model/triples.ts";

/** The table holds rows above this share of the rank's wall time. */
const listedShare = 1e-3;

/** Takes waiting only between `startRank` and `endRank`. */
export class Blame {
  readonly table = new TableBuilder(waitSchema);
  /** The present rank's paths, peers and directions, and the waiting for each. */
  private readonly places = new TripleIndex();
  private readonly seconds: number[] = [];
  private least = Number.POSITIVE_INFINITY;

  startRank(wallSeconds: number): void {
    this.least = wallSeconds * listedShare;
  }

  /** `sending` if the peer is a late receiver. */
  add(path: number, peer: number, sending: boolean, seconds: number): void {
    // A row is the sum of several size classes, each of which may be too small by itself.
    if (peer < 0 || !(seconds > this.least / 4)) return;
    const known = this.places.length;
    const id = this.places.idOf(path, peer, sending ? 1 : 0);
    this.seconds[id] = id < known ? this.seconds[id] + seconds : seconds;
  }

  endRank(rank: number): void {
    const { places, seconds, table } = this;
    for (let id = 0; id < places.length; id++) {
      if (seconds[id] <= this.least) continue;
      const row = table.append();
      const { columns } = table;
      columns.rank[row] = rank;
      columns.path[row] = places.part(id, 0);
      columns.peer[row] = places.part(id, 1);
      columns.sending[row] = places.part(id, 2);
      columns.waitSeconds[row] = seconds[id];
    }
    places.clear();
    this.least = Number.POSITIVE_INFINITY;
  }
}
