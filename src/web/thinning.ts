/** Bounds the number of rows that a page keeps of the samples of single ranks. */

import { keepRows } from "../analysis/views/rows.ts";
import { groupRows, rowsWithKey, sumOf } from "../model/lists.ts";
import type { Samples } from "../model/samples.ts";

const goldenRatio = (1 + Math.sqrt(5)) / 2;

/**
 * Cuts the rows of each rank down to about `mostRows / ranks`, as if its small stacks had been sampled less often.
 *
 * With 4 rows for each, a rank of 8 s is kept in steps of 2 s. Of its stacks of 4, 1, 1, 1 and 1 s, the first is at least
 * a step and stays exact. The others are added up in turn, and each one that completes a step gets all of it: 4, 0, 2,
 * 0, 2. Each rank starts at another part of a step, so that the errors cancel in sums over ranks.
 */
export function thinned(table: Samples["stackRanks"], ranks: number, mostRows: number): Samples["stackRanks"] {
  if (table.length <= mostRows) return table;
  const byRank = groupRows(table.rank, ranks);
  const seconds = table.seconds.slice();
  for (let rank = 0; rank < ranks; rank++) {
    const rows = rowsWithKey(byRank, rank);
    if (rows.length <= mostRows / ranks) continue;
    const step = (sumOf(rows, (row) => seconds[row]) * ranks) / mostRows;
    let pooled = step * ((rank * goldenRatio) % 1);
    for (const row of rows.filter((row) => seconds[row] < step)) {
      pooled += seconds[row];
      seconds[row] = pooled >= step ? step : 0;
      pooled -= seconds[row];
    }
  }
  return keepRows({ ...table, seconds }, (row) => seconds[row] > 0);
}
