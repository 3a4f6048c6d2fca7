/** One rank's cells, decoded into columns that are filled again for each rank. */
import type { Catalog } from "../catalog.ts";
import type { HostFile, HostProcess } from "../host-file.ts";
import { band, cell, cellFlag, cellRole, specialPeer, spread, waited } from "../layout/calls.ts";
import type { WaitCells } from "../waits/cells.ts";
import type { RankClock } from "./clock.ts";
import type { Communicators } from "./communicators.ts";

const lastRole = Math.max(...Object.values(cellRole));
const ints = (length = 0): Int32Array => new Int32Array(length);
const floats = (length = 0): Float64Array => new Float64Array(length);

export function isCallRole(role: number): boolean {
  return role < cellRole.sentMessage;
}

/** A call that has not returned comes last, as a `call` cell with time but a count of 0. */
export class Cells implements WaitCells {
  rank = 0;
  host = 0;
  processFlags = 0;
  wallSeconds = 0;
  slowSeconds = 0;
  length = 0;
  role = new Uint8Array();
  flags = new Uint8Array();
  /** Ids of the catalog. */
  path = ints();
  via = ints();
  /** The innermost region of `path`, or -1. */
  region = ints();
  peer = ints();
  group = ints();
  /** The ref of its `spread` record, or 0. */
  spread = ints();
  count = floats();
  seconds = floats();
  /** The cell's own `size`, which gives the size class. */
  size = floats();
  bytes = floats();
  otherBytes = floats();
  minSeconds = floats();
  maxSeconds = floats();
  waitCount = floats();
  waitSeconds = floats();
  firstBand = ints();
  nextBand = ints();
  bandCount = floats();
  bandSeconds = floats();
  /** Some cell of this rank made no sense and was left out. */
  damaged = false;
  private refs = ints();
  /** The row of each cell's ref. Never cleared: an entry counts only if `refs` points back. */
  private rows = ints();
  private readonly catalog: Catalog;
  private readonly communicators: Communicators;
  private readonly ranks: number;

  constructor(catalog: Catalog, communicators: Communicators, ranks: number) {
    this.catalog = catalog;
    this.communicators = communicators;
    this.ranks = ranks;
  }

  /** `host` is the index of the process's file. */
  read(process: HostProcess, clock: RankClock, host: number): void {
    const { file, info } = process;
    this.rank = info.rank;
    this.host = host;
    this.processFlags = info.flags;
    this.wallSeconds = clock.wallSeconds;
    this.slowSeconds = info.slowTicks * info.secondsPerTick;
    this.length = 0;
    this.damaged = false;
    this.makeRoom(process, process.refs(cell).length + clock.inFlight.length);
    this.readCells(process);
    this.readSpreads(process);
    this.readBands(process);
    for (const ref of process.refs(waited)) {
      const row = this.rowOf(file.u32(ref, waited.at.cell));
      if (row < 0) continue;
      this.waitCount[row] += file.u64(ref, waited.at.count);
      this.waitSeconds[row] += file.u64(ref, waited.at.ticks) * info.secondsPerTick;
    }
    for (const call of clock.inFlight) this.addInFlight(this.catalog.pathId(file, call.path), call.seconds);
  }

  sentBytes(row: number): number {
    return this.movedBytes(row, cellRole.send, cellRole.sentMessage, 0);
  }

  receivedBytes(row: number): number {
    return this.movedBytes(row, cellRole.receive, cellRole.receivedMessage, cellFlag.inward);
  }

  private movedBytes(row: number, callRole: number, messageRole: number, direction: number): number {
    const role = this.role[row];
    if (role === callRole || role === messageRole) return this.bytes[row];
    if (!hasTwoDirections(role)) return 0;
    return (this.flags[row] & cellFlag.inward) === direction ? this.bytes[row] : this.otherBytes[row];
  }

  sumOverCalls(column: Float64Array): number {
    let sum = 0;
    for (let row = 0; row < this.length; row++) if (isCallRole(this.role[row])) sum += column[row];
    return sum;
  }

  /** Makes a cell count for nothing. */
  erase(row: number): void {
    this.count[row] = this.seconds[row] = this.bytes[row] = this.otherBytes[row] = 0;
    this.waitCount[row] = this.waitSeconds[row] = 0;
    this.firstBand[row] = -1;
  }

  private readCells(process: HostProcess): void {
    const { file, info } = process;
    const { at } = cell;
    const { secondsPerTick } = info;
    const refs = process.refs(cell);
    for (let index = 0; index < refs.length; index++) {
      const ref = refs[index];
      const count = file.u64(ref, at.count);
      if (count === 0) continue;
      const role = file.u8(ref, at.role);
      const peer = file.i32(ref, at.peer);
      const path = this.catalog.pathId(file, file.u32(ref, at.path));
      if (path < 0 || role > lastRole || peer >= this.ranks || peer < specialPeer.folded || count > 2 ** 53) {
        // A request that was posted during a pause has no path.
        this.damaged ||= isCallRole(role) || file.u32(ref, at.path) !== 0;
        continue;
      }
      const row = this.append(path, role, peer, count, file.u64(ref, at.ticks) * secondsPerTick);
      const size = file.u64(ref, at.size);
      const longest = file.u64(ref, at.maxTicks);
      this.refs[row] = ref;
      this.rows[ref] = row;
      this.flags[row] = file.u8(ref, at.flags);
      this.via[row] = role >= cellRole.receivedMessage ? this.catalog.pathId(file, file.u32(ref, at.via)) : -1;
      this.group[row] = this.communicators.idOf(process, file.u32(ref, at.group));
      this.size[row] = size;
      this.bytes[row] = size * count;
      this.otherBytes[row] = hasTwoDirections(role) ? file.u64(ref, at.other) : 0;
      // A rank may have been stopped between counting its first call and noting that call's time.
      this.minSeconds[row] = Math.min(file.u64(ref, at.minTicks), longest) * secondsPerTick;
      this.maxSeconds[row] = longest * secondsPerTick;
    }
  }

  private append(path: number, role: number, peer: number, count: number, seconds: number): number {
    const row = this.length++;
    this.path[row] = path;
    this.region[row] = this.catalog.regionOfPath(path);
    this.role[row] = role;
    this.peer[row] = peer;
    this.count[row] = count;
    this.seconds[row] = seconds;
    this.spread[row] = this.waitCount[row] = this.waitSeconds[row] = 0;
    this.firstBand[row] = -1;
    return row;
  }

  private addInFlight(path: number, seconds: number): void {
    if (path < 0) return;
    const row = this.append(path, cellRole.call, specialPeer.none, 0, seconds);
    this.flags[row] = this.refs[row] = this.size[row] = this.bytes[row] = this.otherBytes[row] = 0;
    this.via[row] = this.group[row] = -1;
    this.minSeconds[row] = this.maxSeconds[row] = seconds;
  }

  private rowOf(ref: number): number {
    const row = this.rows[ref];
    return ref !== 0 && row < this.length && this.refs[row] === ref ? row : -1;
  }

  private readSpreads(process: HostProcess): void {
    const { file } = process;
    for (const ref of process.refs(spread)) {
      const row = this.rowOf(file.u32(ref, spread.at.cell));
      if (row < 0) continue;
      this.spread[row] = ref;
      this.bytes[row] = this.size[row] * this.usualCount(file, row) + file.u64(ref, spread.at.bytes);
    }
  }

  /** How many of a cell's count had its own `size`. */
  usualCount(file: HostFile, row: number): number {
    return Math.max(0, this.count[row] - (this.spread[row] && file.u64(this.spread[row], spread.at.count)));
  }

  private readBands(process: HostProcess): void {
    const { file, info } = process;
    const refs = process.refs(band);
    for (let index = 0; index < refs.length; index++) {
      const row = this.rowOf(file.u32(refs[index], band.at.cell));
      const count = file.u64(refs[index], band.at.count);
      if (row < 0 || count === 0) continue;
      this.bandCount[index] = count;
      this.bandSeconds[index] = file.u64(refs[index], band.at.ticks) * info.secondsPerTick;
      this.nextBand[index] = this.firstBand[row];
      this.firstBand[row] = index;
    }
  }

  private makeRoom(process: HostProcess, cells: number): void {
    const refs = process.file.words.length >>> 1;
    if (refs > this.rows.length) this.rows = ints(refs);
    const bands = process.refs(band).length;
    if (bands > this.nextBand.length) {
      this.nextBand = ints(2 * bands);
      for (const name of ["bandCount", "bandSeconds"] as const) this[name] = floats(2 * bands);
    }
    if (cells <= this.role.length) return;
    for (const name of ["role", "flags"] as const) this[name] = new Uint8Array(2 * cells);
    for (const name of intColumns) this[name] = ints(2 * cells);
    for (const name of floatColumns) this[name] = floats(2 * cells);
  }
}

export function hasTwoDirections(role: number): boolean {
  return role === cellRole.transfer || role === cellRole.transferPart;
}

const intColumns = ["path", "via", "region", "peer", "group", "spread", "firstBand", "refs"] as const;
const floatColumns = [
  "count",
  "seconds",
  "size",
  "bytes",
  "otherBytes",
  "minSeconds",
  "maxSeconds",
  "waitCount",
  "waitSeconds",
] as const;
