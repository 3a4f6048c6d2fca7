/** Adds each rank's cells to the profile's tables. This is where a cell's role gets its meaning. */
import type { Growing } from "../../model/table.ts";
import type { Catalog } from "../catalog.ts";
import type { Cell, RankCells } from "../cells.ts";
import { cellRole } from "../layout/calls.ts";
import { CallTable } from "./calls.ts";
import type { PathTotal } from "./path-total.ts";
import { PathTable } from "./paths.ts";
import { PeerTable } from "./peers.ts";
import { SizeTable } from "./sizes.ts";

export class Tables {
  readonly calls = new CallTable();
  readonly paths = new PathTable();
  readonly peers: PeerTable;
  readonly sizes = new SizeTable();
  private readonly catalog: Catalog;

  constructor(catalog: Catalog, ranks: number) {
    this.catalog = catalog;
    this.peers = new PeerTable(ranks);
  }

  get rows(): Growing[] {
    return [this.calls.rows, this.paths.rows, this.peers.rows, this.sizes.rows];
  }

  add({ rank, cells }: RankCells): void {
    const { calls, paths, peers, sizes, catalog } = this;
    calls.byFunction.allow(catalog.functionNames.length);
    sizes.allow(catalog.functionNames.length);
    paths.allow(catalog.pathCount);
    for (const cell of cells) if (!cell.isEmpty) this.addCell(cell, paths.totals[cell.path]);
    calls.endRank(rank);
    paths.endRank(rank);
    peers.endRank(rank);
    sizes.endRank(rank);
  }

  private addCell(cell: Cell, path: PathTotal): void {
    path.used = true;
    if (cell.isCall) this.addCalls(cell, path);
    switch (cell.role) {
      case cellRole.send:
      case cellRole.sentMessage:
      case cellRole.receive:
      case cellRole.receivedMessage:
        this.peers.addMessages(cell);
        this.addMoved(cell, path);
        break;
      case cellRole.transfer:
      case cellRole.transferPart:
        this.addMoved(cell, path);
        break;
      case cellRole.completedSend:
        this.peers.addMessages(cell);
        this.sizes.add(cell, path);
        break;
      case cellRole.emptyPoll:
        path.emptyCount += cell.count;
        path.emptySeconds += cell.seconds;
        this.peers.addProbes(cell);
        break;
      case cellRole.post:
        if (cell.size === 0) this.peers.addProbes(cell);
    }
  }

  private addCalls(cell: Cell, path: PathTotal): void {
    this.calls.byFunction.at(cell.called.id).addCalls(cell);
    this.paths.addCalls(cell, path);
  }

  /** Bytes belong to the call that started or posted the message. */
  private addMoved(cell: Cell, path: PathTotal): void {
    const { sentBytes, receivedBytes } = cell;
    this.calls.byFunction.at(cell.called.id).addBytes(sentBytes, receivedBytes);
    path.calls.addBytes(sentBytes, receivedBytes);
    this.sizes.add(cell, path);
  }
}
