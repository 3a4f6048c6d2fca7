/** The rank-to-rank matrix, summed into as many cells as a screen can show. */

import { groupRows, heaviestRows } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import { ranksWhere } from "../spread.ts";
import type { RankBins } from "./rank-bins.ts";
import type { RankOrder } from "./rank-order.ts";
import { pickRows } from "./rows.ts";

export const measures = ["sentBytes", "sentCount", "waitSeconds"] as const;
export type Measure = (typeof measures)[number];
export type Pairs = Pick<NonNullable<Profile["peers"]>, "rank" | "peer" | "length" | Measure>;

/** Pairs by the position of their rank: those at position p are the rows from `starts[p]` up to `starts[p + 1]`. */
export interface Matrix extends Pairs {
  readonly starts: Int32Array;
  /** The position of each pair's peer. */
  readonly column: Int32Array;
}

/** Sorts the pairs by the position of their rank. Peers outside MPI_COMM_WORLD are left out. */
export function matrixOf(pairs: Pairs, { positionOf }: RankOrder): Matrix {
  const positions = pairs.rank.map((rank, row) => (pairs.peer[row] < 0 ? -1 : positionOf[rank]));
  const { starts, rows } = groupRows(positions, positionOf.length);
  const sorted = pickRows(pairs, rows);
  return { ...sorted, starts, column: sorted.peer.map((peer) => positionOf[peer]) };
}

/** Sums for each bin of rows in turn and each bin of columns. It visits only the pairs in those rows. */
export function binMatrix(matrix: Matrix, measure: Measure, rows: RankBins, columns: RankBins): Float64Array {
  const { starts, column, [measure]: values } = matrix;
  const cells = new Float64Array(rows.count * columns.count);
  const startOf = (bin: number): number => starts[Math.min(starts.length - 1, rows.first + bin * rows.size)];
  const width = columns.count * columns.size;
  for (let bin = 0; bin < rows.count; bin++) {
    for (let pair = startOf(bin), end = startOf(bin + 1); pair < end; pair++) {
      const offset = column[pair] - columns.first;
      if (offset >= 0 && offset < width && values[pair] > 0) {
        cells[bin * columns.count + ((offset / columns.size) | 0)] += values[pair];
      }
    }
  }
  return cells;
}

/** The messages from one rank to another, and the time that each of the two waited for the other. */
export interface PairRow {
  readonly sender: number;
  readonly receiver: number;
  readonly sentBytes: number;
  readonly sentCount: number;
  readonly senderWaitSeconds: number;
  readonly receiverWaitSeconds: number;
}

function pairRow(matrix: Matrix, { positionOf }: RankOrder, sender: number, receiver: number): PairRow {
  const measured = (measure: Measure, rank: number, peer: number): number => {
    const [first, end] = matrix.starts.subarray(positionOf[rank]);
    const at = matrix.peer.subarray(first, end).indexOf(peer);
    // A pair without a row has 0, unless the source lacks that measure altogether.
    return at < 0 ? 0 * matrix[measure][0] : matrix[measure][first + at];
  };
  return {
    sender,
    receiver,
    sentBytes: measured("sentBytes", sender, receiver),
    sentCount: measured("sentCount", sender, receiver),
    senderWaitSeconds: measured("waitSeconds", sender, receiver),
    receiverWaitSeconds: measured("waitSeconds", receiver, sender),
  };
}

/**
 * The `most` heaviest pairs in which a chosen rank takes part, heaviest first. Waiting is listed with the messages that
 * were waited for: those from the peer, or those to it if the peer sent none.
 */
export function heaviestPairs(
  matrix: Matrix,
  order: RankOrder,
  measure: Measure,
  chosen: Uint8Array,
  most: number,
): PairRow[] {
  const { rank, peer, [measure]: values } = matrix;
  const counts = (row: number): boolean => values[row] > 0 && (chosen[rank[row]] === 1 || chosen[peer[row]] === 1);
  const pairs = heaviestRows(matrix.length, most, (row) => (counts(row) ? values[row] : -1)).map((row) => {
    const incoming = measure === "waitSeconds" && pairRow(matrix, order, peer[row], rank[row]);
    return incoming && incoming.sentCount > 0 ? incoming : pairRow(matrix, order, rank[row], peer[row]);
  });
  return [...new Map(pairs.map((pair) => [`${pair.sender} ${pair.receiver}`, pair])).values()];
}

/** The chosen ranks and all ranks with which they exchange messages, ascending. */
export function withPeers({ rank, peer, length }: Matrix, chosen: Uint8Array): number[] {
  const marks = chosen.slice();
  for (let row = 0; row < length; row++) {
    if (chosen[rank[row]] || chosen[peer[row]]) marks[rank[row]] = marks[peer[row]] = 1;
  }
  return ranksWhere(marks, Boolean);
}
