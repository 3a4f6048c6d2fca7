/** Samples in the form in which a page stores them: each frame once, and a bounded number of rows for single ranks. */

import { keepRows } from "../analysis/views/rows.ts";
import { groupRows, rowsWithKey, sumOf } from "../model/lists.ts";
import type { Frame } from "../model/profile.ts";
import type { Samples, Stack } from "../model/samples.ts";

export interface PackedStacks {
  readonly frames: readonly Frame[];
  readonly stacks: readonly (Omit<Stack, "frames"> & { readonly frames: readonly number[] })[];
}

export function packStacks(stacks: readonly Stack[]): PackedStacks {
  const frames: Frame[] = [];
  const ids = new Map<string, number>();
  const idOf = (frame: Frame): number => {
    const key = JSON.stringify(frame);
    if (!ids.has(key)) ids.set(key, frames.push(frame) - 1);
    return ids.get(key) ?? 0;
  };
  const packed = stacks.map((stack) => ({
    ...stack,
    frames: stack.frames.map(idOf),
    seconds: +stack.seconds.toPrecision(7),
  }));
  return { frames, stacks: packed };
}

export function unpackStacks({ frames, stacks }: PackedStacks): Stack[] {
  return stacks.map((stack) => ({ ...stack, frames: stack.frames.map((id) => frames[id]) }));
}

const goldenRatio = (1 + Math.sqrt(5)) / 2;

/**
 * Cuts the rows of each rank down to about `mostRows / ranks`, as if its small stacks had been sampled less often.
 *
 * With room for 4 rows, a rank of 8 s is kept in steps of 2 s. Of its stacks of 4, 1, 1, 1 and 1 s, the first is at least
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
