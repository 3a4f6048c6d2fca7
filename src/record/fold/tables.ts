/** Adds each rank's cells to the profile's tables. This is where a cell's role gets its meaning. */
import { callSchema, type MpiFunction, pathRankSchema, peerSchema, sizeSchema } from "../../model/profile.ts";
import { lastSizeClass, sizeClassOf } from "../../model/sizes.ts";
import { type Schema, TableBuilder } from "../../model/table.ts";
import type { Catalog } from "../catalog.ts";
import { cellRole, specialPeer } from "../layout/calls.ts";
import { type Cells, isCallRole } from "./cells.ts";
import { PathTotals } from "./path-totals.ts";

const preparedRows = 1024;

/** A table in which each rank has at most one row for each small whole key. */
class RowsByKey<S extends Schema> extends TableBuilder<S> {
  /** The first row of the present rank. */
  first = 0;
  /** For each key its last row plus 1, so that nothing is cleared between ranks. */
  private rows = new Int32Array(0);
  private room = 0;
  private ready = 0;

  /** After this, `columns` stays the same for `rows` more rows. */
  startRank(keys: number, rows: number): void {
    this.first = this.length;
    if (keys > this.rows.length) this.rows = new Int32Array(2 * keys);
    if (this.length + rows > this.ready) this.prepare(this.length + rows + preparedRows);
  }

  makeRoom(rows: number): void {
    this.room = Math.max(this.room, rows);
    this.reserve(rows);
  }

  /** Adding to untouched memory costs two page faults, one to read and one to write. Writing it first costs one. */
  private prepare(rows: number): void {
    if (rows > this.room) this.makeRoom(2 * rows);
    for (const column of Object.values(this.columns)) column.fill(0, this.ready, rows);
    this.ready = rows;
  }

  has(key: number): boolean {
    return this.rows[key] > this.first;
  }

  /** A new row is all zeros. */
  rowOf(key: number): number {
    const last = this.rows[key];
    if (last > this.first) return last - 1;
    this.rows[key] = this.length + 1;
    return this.length++;
  }
}

const sizeClasses = lastSizeClass + 1;

export class Tables {
  readonly calls = new RowsByKey(callSchema);
  /** Its paths are the catalog's. */
  readonly pathRanks = new RowsByKey(pathRankSchema);
  readonly peers = new RowsByKey(peerSchema);
  readonly sizes = new RowsByKey(sizeSchema);
  readonly paths = new PathTotals();
  private readonly catalog: Catalog;
  private readonly ranks: number;
  private readonly functionOf: (path: number) => MpiFunction;

  constructor(catalog: Catalog, ranks: number, functionOf: (path: number) => MpiFunction) {
    this.functionOf = functionOf;
    this.catalog = catalog;
    this.ranks = ranks;
  }

  /** Makes room for `factor` times the rows so far. A table that grows by copying would for a moment take twice its size. */
  expect(factor: number): void {
    for (const table of [this.calls, this.pathRanks, this.peers, this.sizes]) table.makeRoom(table.length * factor);
  }

  /** Each step is a loop of its own, small enough to hold its columns in locals. */
  add(cells: Cells): void {
    const { functionNames, pathCount } = this.catalog;
    this.calls.startRank(functionNames.length, cells.length);
    this.pathRanks.startRank(pathCount, cells.length);
    this.peers.startRank(this.ranks + 1, cells.length);
    this.sizes.startRank(functionNames.length * sizeClasses, cells.length);
    this.paths.growTo(pathCount);
    this.addToFunctions(cells);
    this.addToPaths(cells);
    this.addToPeers(cells);
    this.addProbing(cells);
    this.addMoved(cells);
    for (const table of [this.calls, this.pathRanks, this.peers, this.sizes]) {
      table.columns.rank.fill(cells.rank, table.first, table.length);
    }
    const { count, minSeconds, maxSeconds } = this.calls.columns;
    for (let row = this.calls.first; row < this.calls.length; row++) {
      if (count[row] === 0) minSeconds[row] = maxSeconds[row] = Number.NaN;
    }
  }

  private addToFunctions(cells: Cells): void {
    const { length, role, path, count, seconds, minSeconds, maxSeconds, waitCount, waitSeconds } = cells;
    const { catalog, calls } = this;
    const { function: functions, count: counts, seconds: times, minSeconds: least, maxSeconds: most } = calls.columns;
    const { waitCount: waitCounts, waitSeconds: waits } = calls.columns;
    for (let cell = 0; cell < length; cell++) {
      if (!isCallRole(role[cell]) || count[cell] + seconds[cell] === 0) continue;
      const called = catalog.functionOf(path[cell]);
      const row = calls.rowOf(called);
      if (count[cell] > 0) {
        if (counts[row] === 0 || minSeconds[cell] < least[row]) least[row] = minSeconds[cell];
        if (maxSeconds[cell] > most[row]) most[row] = maxSeconds[cell];
      }
      functions[row] = called;
      counts[row] += count[cell];
      times[row] += seconds[cell];
      waitCounts[row] += waitCount[cell];
      waits[row] += waitSeconds[cell];
    }
  }

  private addToPaths(cells: Cells): void {
    const { length, role, path, count, seconds, minSeconds, maxSeconds, waitSeconds } = cells;
    const { pathRanks } = this;
    const { path: paths, count: counts, seconds: times, waitSeconds: waits } = pathRanks.columns;
    const totals = this.paths.table.columns;
    const { used, minSeconds: least, maxSeconds: most } = totals;
    const { emptyPoll } = cellRole;
    for (let cell = 0; cell < length; cell++) {
      if (count[cell] + seconds[cell] === 0) continue;
      const id = path[cell];
      used[id] = 1;
      if (!isCallRole(role[cell])) continue;
      const row = pathRanks.rowOf(id);
      paths[row] = id;
      counts[row] += count[cell];
      times[row] += seconds[cell];
      waits[row] += waitSeconds[cell];
      if (count[cell] === 0) continue;
      if (minSeconds[cell] < least[id]) least[id] = minSeconds[cell];
      if (maxSeconds[cell] > most[id]) most[id] = maxSeconds[cell];
      if (role[cell] !== emptyPoll) continue;
      totals.emptyCount[id] += count[cell];
      totals.emptySeconds[id] += seconds[cell];
    }
  }

  /** A send's message is counted when it starts, so completing it adds only time. */
  private addToPeers(cells: Cells): void {
    const { length, role, peer, count, seconds, bytes, waitCount, waitSeconds } = cells;
    const { peers } = this;
    const { sentCount, sentBytes, sendSeconds, receivedCount, receivedBytes, receiveSeconds } = peers.columns;
    const { peer: others, waitCount: waitCounts, waitSeconds: waits } = peers.columns;
    const { send, sentMessage, receive, receivedMessage, completedSend } = cellRole;
    const { none, any } = specialPeer;
    for (let cell = 0; cell < length; cell++) {
      const sent = role[cell] === send || role[cell] === sentMessage;
      const received = role[cell] === receive || role[cell] === receivedMessage;
      const other = peer[cell];
      if (!(sent || received || role[cell] === completedSend) || other === none || other === any || count[cell] === 0)
        continue;
      const row = peers.rowOf(other < 0 ? 0 : other + 1);
      others[row] = other < 0 ? -1 : other;
      waitCounts[row] += waitCount[cell];
      waits[row] += waitSeconds[cell];
      if (received) {
        receivedCount[row] += count[cell];
        receivedBytes[row] += bytes[cell];
        receiveSeconds[row] += seconds[cell];
      } else {
        sentCount[row] += sent ? count[cell] : 0;
        sentBytes[row] += sent ? bytes[cell] : 0;
        sendSeconds[row] += seconds[cell];
      }
    }
  }

  /** Probing for a peer's message is part of receiving it: that is where the receiver waits. */
  private addProbing(cells: Cells): void {
    const { length, role, path, peer, size, seconds, waitCount, waitSeconds } = cells;
    const { columns } = this.peers;
    const { emptyPoll, post } = cellRole;
    for (let cell = 0; cell < length; cell++) {
      if (peer[cell] < 0 || !(role[cell] === emptyPoll || (role[cell] === post && size[cell] === 0))) continue;
      const { kind } = this.functionOf(path[cell]);
      if ((kind !== "probe" && kind !== "poll") || !this.peers.has(peer[cell] + 1)) continue;
      const row = this.peers.rowOf(peer[cell] + 1);
      columns.receiveSeconds[row] += seconds[cell];
      columns.waitSeconds[row] += waitSeconds[cell];
      // Each poll of a loop has waited, but all for one message.
      if (role[cell] === post) columns.waitCount[row] += waitCount[cell];
    }
  }

  /** Bytes and size classes, which belong to the call that started or posted the message. */
  private addMoved(cells: Cells): void {
    const { length, role, path, count, seconds, size } = cells;
    const { catalog, calls, sizes, paths } = this;
    const { function: callFunctions, sentBytes, receivedBytes } = calls.columns;
    const { function: functions, firstClass, lastClass, count: counts, seconds: times } = sizes.columns;
    const { sentBytes: sentByPath, receivedBytes: receivedByPath } = paths.table.columns;
    const { send, post, completedSend } = cellRole;
    for (let cell = 0; cell < length; cell++) {
      if (role[cell] < send || role[cell] > completedSend || role[cell] === post || count[cell] === 0) continue;
      const id = path[cell];
      const called = catalog.functionOf(id);
      const sizeClass = size[cell] < 2 ** 63 ? sizeClassOf(size[cell]) : lastSizeClass;
      const messages = role[cell] === completedSend ? 0 : count[cell];
      const row = sizes.rowOf(called * sizeClasses + sizeClass);
      functions[row] = called;
      firstClass[row] = lastClass[row] = sizeClass;
      counts[row] += messages;
      times[row] += seconds[cell];
      paths.addSize(id, sizeClass, messages, seconds[cell]);
      if (messages === 0) continue;
      const callRow = calls.rowOf(called);
      const sent = cells.sentBytes(cell);
      const received = cells.receivedBytes(cell);
      callFunctions[callRow] = called;
      sentBytes[callRow] += sent;
      receivedBytes[callRow] += received;
      sentByPath[id] += sent;
      receivedByPath[id] += received;
    }
  }
}
