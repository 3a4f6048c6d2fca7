/** The rank-to-rank matrix, summed into as many cells as a screen can show. */

import { groupRows, heaviestRows } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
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

/** Sums for each bin of rows in turn and each bin of columns. Takes time by the pairs in those rows alone. */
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

/** Rows of the `most` heaviest pairs in which a chosen rank takes part, heaviest first. */
export function heaviestPairs(matrix: Matrix, measure: Measure, chosen: Uint8Array, most: number): number[] {
  const { rank, peer, [measure]: values } = matrix;
  const counts = (row: number): boolean => values[row] > 0 && (chosen[rank[row]] === 1 || chosen[peer[row]] === 1);
  return heaviestRows(matrix.length, most, (row) => (counts(row) ? values[row] : -1));
}
