/** Numbers the stretches of code in a run, and ranks them by some cost. */
import { groupRows, heaviestRows, rowsWithKey } from "../../model/lists.ts";
import type { Table } from "../../model/table.ts";
import { TripleIndex } from "../../model/triples.ts";
import { type CostlyStretch, mostListed, type RankShare, type Stretch } from "./result.ts";
import { Sums } from "./sums.ts";

export const costSchema = { stretch: "index", rank: "index", seconds: "number" } as const;
export type Costs = Table<typeof costSchema>;

const tabledPaths = 511;

/** Ids below the number of paths are the time inside the call with that path. */
export class Stretches {
  private readonly paths: number;
  private readonly ids = new TripleIndex();
  /** For pairs of the first paths, and `none`: the id plus 1. Every call asks for one, and this spares the hashing. */
  private readonly table = new Int32Array((tabledPaths + 1) ** 2);
  private readonly between: Stretch[] = [];

  constructor(paths: number) {
    this.paths = paths;
  }

  idOf(after: number, before: number): number {
    if (after >= tabledPaths || before >= tabledPaths) return this.lookUp(after, before);
    const at = (after + 1) * (tabledPaths + 1) + before + 1;
    this.table[at] ||= this.lookUp(after, before) + 1;
    return this.table[at] - 1;
  }

  /** The costliest, largest first, each with the rows that add up to it. */
  costliest(costs: Costs): { stretch: CostlyStretch; rows: Int32Array }[] {
    const grouping = groupRows(costs.stretch, this.paths + this.between.length);
    return heaviestKeys(costs.stretch, costs.seconds, costs.stretch.keys())
      .filter(({ seconds }) => seconds > 0)
      .map(({ key, seconds }) => {
        const rows = rowsWithKey(grouping, key);
        return { stretch: { ...this.describe(key), seconds, ranks: byRank(costs, rows) }, rows };
      });
  }

  private lookUp(after: number, before: number): number {
    const id = this.ids.idOf(after, before);
    if (id === this.between.length) this.between.push({ after, before, inMpi: false });
    return this.paths + id;
  }

  private describe(id: number): Stretch {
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
