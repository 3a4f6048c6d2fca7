/** Adds each rank's cells to the profile's tables. */
import { sizeClasses } from "../../model/sizes.ts";
import type { Growing } from "../../model/table.ts";
import type { CellType } from "../cell-type.ts";
import type { Cell, RankCells } from "../cells.ts";
import type { Catalog } from "../decode/catalog.ts";
import { CallTable } from "./calls.ts";
import { PathTable } from "./paths.ts";
import { PeerTable } from "./peers.ts";
import { SizeTable } from "./sizes.ts";
import { Totals } from "./totals.ts";

/** Each of its loops is short enough for V8 to compile into it all that it calls. */
export class Tables {
  readonly calls = new CallTable();
  readonly paths = new PathTable();
  readonly peers = new PeerTable();
  readonly sizes: SizeTable | null;
  readonly totals = new Totals();
  private readonly catalog: Catalog;
  private readonly types: readonly CellType[];
  private readonly ranks: number;

  /** `catalog` and `types` grow as ranks are read. */
  constructor(catalog: Catalog, types: readonly CellType[], ranks: number, withSizes: boolean) {
    this.catalog = catalog;
    this.types = types;
    this.ranks = ranks;
    this.sizes = withSizes ? new SizeTable() : null;
  }

  get rows(): Growing[] {
    return [this.calls.sums.rows, this.paths.rows, this.peers.sums.rows, ...(this.sizes ? [this.sizes.sums.rows] : [])];
  }

  add(rank: RankCells): void {
    const { cells } = rank;
    const functions = this.catalog.functionNames.length;
    this.calls.sums.allow(cells.length, functions);
    this.peers.sums.allow(cells.length, this.ranks + 1);
    this.sizes?.sums.allow(cells.length, functions * sizeClasses);
    this.totals.allow(this.types.length);
    this.addCalls(cells);
    this.addMessages(cells);
    this.paths.add(rank, this.catalog.pathCount);
    this.calls.endRank(rank.rank);
    this.peers.endRank(rank.rank);
    this.sizes?.endRank(rank.rank);
  }

  private addCalls(cells: readonly Cell[]): void {
    const { calls, totals } = this;
    for (const cell of cells) {
      totals.add(cell);
      calls.add(cell);
    }
  }

  private addMessages(cells: readonly Cell[]): void {
    const { peers, sizes } = this;
    const probes: Cell[] = [];
    for (const cell of cells) {
      const { type } = cell;
      if (type.probes) probes.push(cell);
      if (!type.hasSize) continue;
      sizes?.add(cell);
      if (!type.transfers) peers.addMessages(cell);
    }
    for (const cell of probes) peers.addProbes(cell);
  }
}
