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
    const count = this.paths + this.between.length;
    const grouping = groupRows(costs.stretch, count);
    const totals = new Float64Array(count);
    for (let row = 0; row < costs.length; row++) totals[costs.stretch[row]] += costs.seconds[row];
    return heaviestRows(count, mostListed, (id) => totals[id] || Number.NaN).map((id) => {
      const rows = rowsWithKey(grouping, id);
      return { stretch: { ...this.describe(id), seconds: totals[id], ranks: byRank(costs, rows) }, rows };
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

/** The ranks with the most of these rows' costs, largest first. */
export function byRank({ rank, seconds }: Costs, rows: Iterable<number>): RankShare[] {
  const sums = new Sums();
  for (const row of rows) sums.add(rank[row], seconds[row]);
  const { keys, values, length } = sums;
  return heaviestRows(length, mostListed, (at) => values[at]).map((at) => ({ rank: keys[at], seconds: values[at] }));
}
