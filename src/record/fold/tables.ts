/** Adds each rank's cells to the profile's tables. This is where a cell's role gets its meaning. */
import { callSchema, pathRankSchema, peerSchema, sizeSchema } from "../../model/profile.ts";
import { lastSizeClass, sizeClassOf } from "../../model/sizes.ts";
import { type Schema, TableBuilder } from "../../model/table.ts";
import type { Catalog } from "../catalog.ts";
import { cellRole, specialPeer } from "../layout/calls.ts";
import { type Cells, hasTwoDirections, isCallRole } from "./cells.ts";
import { PathTotals } from "./path-totals.ts";

/** A table in which each rank has at most one row for each small whole key. */
class RowsByKey<S extends Schema> extends TableBuilder<S> {
  /** The first row of the present rank. */
  first = 0;
  /** For each key its last row plus 1, so that nothing is cleared between ranks. */
  private rows = new Int32Array(0);

  startRank(keys: number): void {
    this.first = this.length;
    if (keys > this.rows.length) this.rows = new Int32Array(2 * keys);
  }

  /** -1 if this rank has none yet. */
  find(key: number): number {
    return this.rows[key] > this.first ? this.rows[key] - 1 : -1;
  }

  make(key: number): number {
    const row = this.append();
    this.rows[key] = row + 1;
    return row;
  }
}

const sizeClasses = lastSizeClass + 1;

function movesBytes(role: number): boolean {
  return role >= cellRole.send && role <= cellRole.transferPart && role !== cellRole.post;
}

export class Tables {
  readonly calls = new RowsByKey(callSchema);
  /** Its paths are the catalog's. */
  readonly pathRanks = new RowsByKey(pathRankSchema);
  readonly peers = new RowsByKey(peerSchema);
  readonly sizes = new RowsByKey(sizeSchema);
  readonly paths = new PathTotals();
  private readonly catalog: Catalog;
  private readonly ranks: number;

  constructor(catalog: Catalog, ranks: number) {
    this.catalog = catalog;
    this.ranks = ranks;
  }

  /** Makes room for `factor` times the rows so far. A table that grows by copying would for a moment take twice its size. */
  expect(factor: number): void {
    for (const table of [this.calls, this.pathRanks, this.peers, this.sizes]) table.reserve(table.length * factor);
  }

  add(cells: Cells): void {
    const { catalog, calls } = this;
    calls.startRank(catalog.functionNames.length);
    this.pathRanks.startRank(catalog.pathCount);
    this.peers.startRank(this.ranks + 1);
    this.sizes.startRank(catalog.functionNames.length * sizeClasses);
    this.paths.growTo(catalog.pathCount);
    for (let cell = 0; cell < cells.length; cell++) {
      if (cells.count[cell] > 0 || cells.seconds[cell] > 0) this.addCell(cells, cell);
    }
    const { count, minSeconds, maxSeconds } = calls.columns;
    for (let row = calls.first; row < calls.length; row++) {
      if (count[row] === 0) minSeconds[row] = maxSeconds[row] = Number.NaN;
    }
  }

  private addCell(cells: Cells, cell: number): void {
    const role = cells.role[cell];
    const path = cells.path[cell];
    const called = this.catalog.functionOf(path);
    const row = this.callRow(cells.rank, called);
    this.paths.table.columns.used[path] = 1;
    if (isCallRole(role)) this.addCalls(cells, cell, row);
    if (role === cellRole.completedSend) {
      // The message was counted when it started; only the time of completing it is new.
      this.addToPeer(cells, cell, true, 0, 0);
      this.addSize(cells, cell, called, 0);
    } else if (movesBytes(role)) {
      const sending = role === cellRole.send || role === cellRole.sentMessage;
      if (!hasTwoDirections(role)) this.addToPeer(cells, cell, sending, cells.count[cell], cells.bytes[cell]);
      this.addBytes(row, path, cells.sentBytes(cell), cells.receivedBytes(cell));
      this.addSize(cells, cell, called, cells.count[cell]);
    }
  }

  private callRow(rank: number, called: number): number {
    const found = this.calls.find(called);
    if (found >= 0) return found;
    const row = this.calls.make(called);
    const { columns } = this.calls;
    columns.rank[row] = rank;
    columns.function[row] = called;
    columns.minSeconds[row] = Number.POSITIVE_INFINITY;
    return row;
  }

  private addCalls(cells: Cells, cell: number, row: number): void {
    const path = cells.path[cell];
    const count = cells.count[cell];
    const seconds = cells.seconds[cell];
    const waitSeconds = cells.waitSeconds[cell];
    const calls = this.calls.columns;
    const totals = this.paths.table.columns;
    calls.count[row] += count;
    calls.seconds[row] += seconds;
    calls.waitCount[row] += cells.waitCount[cell];
    calls.waitSeconds[row] += waitSeconds;
    totals.count[path] += count;
    totals.seconds[path] += seconds;
    totals.waitSeconds[path] += waitSeconds;
    if (count > 0) {
      const least = cells.minSeconds[cell];
      const most = cells.maxSeconds[cell];
      if (least < calls.minSeconds[row]) calls.minSeconds[row] = least;
      if (most > calls.maxSeconds[row]) calls.maxSeconds[row] = most;
      if (least < totals.minSeconds[path]) totals.minSeconds[path] = least;
      if (most > totals.maxSeconds[path]) totals.maxSeconds[path] = most;
    }
    if (cells.role[cell] === cellRole.emptyPoll) {
      totals.emptyCount[path] += count;
      totals.emptySeconds[path] += seconds;
    }
    const found = this.pathRanks.find(path);
    const pathRow = found >= 0 ? found : this.pathRanks.make(path);
    const { columns } = this.pathRanks;
    columns.path[pathRow] = path;
    columns.rank[pathRow] = cells.rank;
    columns.count[pathRow] += count;
    columns.seconds[pathRow] += seconds;
    columns.waitSeconds[pathRow] += waitSeconds;
  }

  private addBytes(row: number, path: number, sent: number, received: number): void {
    const calls = this.calls.columns;
    const totals = this.paths.table.columns;
    calls.sentBytes[row] += sent;
    calls.receivedBytes[row] += received;
    totals.sentBytes[path] += sent;
    totals.receivedBytes[path] += received;
  }

  private addToPeer(cells: Cells, cell: number, sending: boolean, count: number, bytes: number): void {
    if (cells.peer[cell] === specialPeer.none || cells.peer[cell] === specialPeer.any) return;
    const peer = Math.max(-1, cells.peer[cell]);
    const found = this.peers.find(peer + 1);
    const row = found >= 0 ? found : this.peers.make(peer + 1);
    const { columns } = this.peers;
    columns.rank[row] = cells.rank;
    columns.peer[row] = peer;
    (sending ? columns.sentCount : columns.receivedCount)[row] += count;
    (sending ? columns.sentBytes : columns.receivedBytes)[row] += bytes;
    (sending ? columns.sendSeconds : columns.receiveSeconds)[row] += cells.seconds[cell];
    columns.waitCount[row] += cells.waitCount[cell];
    columns.waitSeconds[row] += cells.waitSeconds[cell];
  }

  private addSize(cells: Cells, cell: number, called: number, count: number): void {
    const sizeClass = Math.min(lastSizeClass, sizeClassOf(cells.size[cell]));
    const key = called * sizeClasses + sizeClass;
    const found = this.sizes.find(key);
    const row = found >= 0 ? found : this.sizes.make(key);
    const { columns } = this.sizes;
    columns.rank[row] = cells.rank;
    columns.function[row] = called;
    columns.firstClass[row] = columns.lastClass[row] = sizeClass;
    columns.count[row] += count;
    columns.seconds[row] += cells.seconds[cell];
    this.paths.addSize(cells.path[cell], sizeClass, count, cells.seconds[cell]);
  }
}
