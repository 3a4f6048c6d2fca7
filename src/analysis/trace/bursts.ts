/** Numbers the compute bursts of a run, and sorts them by some cost. */
import { groupRows, heaviestRows, rowsWithKey } from "../../model/lists.ts";
import type { Table } from "../../model/table.ts";
import { TripleIndex } from "../../model/triples.ts";
import { type Burst, type CostlyBurst, mostListed, type RankShare } from "./result.ts";
import { Sums } from "./sums.ts";

export const costSchema = { burst: "index", rank: "index", seconds: "number" } as const;
export type Costs = Table<typeof costSchema>;

/** An id below the number of call paths stands for the time inside the call with that path. */
export class Bursts {
  private readonly paths: number;
  private readonly ids = new TripleIndex();
  private readonly between: Burst[] = [];

  constructor(paths: number) {
    this.paths = paths;
  }

  /** The id of the code between two call paths, either of which may be `none`. */
  idOf(after: number, before: number): number {
    const id = this.ids.idOf(after, before);
    if (id === this.between.length) this.between.push({ after, before, inMpi: false });
    return this.paths + id;
  }

  /** The costliest, largest first, each with the rows that add up to it. */
  costliest(costs: Costs): { burst: CostlyBurst; rows: Int32Array }[] {
    const grouping = groupRows(costs.burst, this.paths + this.between.length);
    return heaviestKeys(costs.burst, costs.seconds, costs.burst.keys())
      .filter(({ seconds }) => seconds > 0)
      .map(({ key, seconds }) => {
        const rows = rowsWithKey(grouping, key);
        return { burst: { ...this.describe(key), seconds, ranks: byRank(costs, rows) }, rows };
      });
  }

  private describe(id: number): Burst {
    return id < this.paths ? { after: id, before: id, inMpi: true } : this.between[id - this.paths];
  }
}

/** Sums some rows by their keys, and gives the largest sums first. */
function heaviestKeys(
  keyOfRow: Int32Array,
  seconds: Float64Array,
  rows: Iterable<number>,
): { key: number; seconds: number }[] {
  const sums = new Sums();
  for (const row of rows) sums.add(keyOfRow[row], seconds[row]);
  const { keys, values, length } = sums;
  return heaviestRows(length, mostListed, (at) => values[at]).map((at) => ({ key: keys[at], seconds: values[at] }));
}

export function byRank(costs: Costs, rows: Iterable<number>): RankShare[] {
  return heaviestKeys(costs.rank, costs.seconds, rows).map(({ key, seconds }) => ({ rank: key, seconds }));
}
