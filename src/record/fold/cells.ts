/** One rank's cells, decoded into columns that are filled again for each rank. */
import type { Catalog } from "../catalog.ts";
import { wide, wordsOf } from "../fields.ts";
import type { HostFile, HostProcess } from "../host-file.ts";
import { band, cell, cellFlag, cellRole, specialPeer, spread, waited } from "../layout/calls.ts";
import type { WaitCells } from "../waits/cells.ts";
import type { RankClock } from "./clock.ts";
import type { Communicators } from "./communicators.ts";

const lastRole = Math.max(...Object.values(cellRole));
const lowestPeer = Math.min(...Object.values(specialPeer));
const { send, receive, transfer, sentMessage, receivedMessage, transferPart } = cellRole;
const { inward } = cellFlag;
const cellWords = wordsOf(cell);
const indices = (length = 0): Int32Array => new Int32Array(length);
const floats = (length = 0): Float64Array => new Float64Array(length);

export function isCallRole(role: number): boolean {
  return role < sentMessage;
}

/** A call that has not returned comes last, as a `call` cell with time but a count of 0. */
export class Cells implements WaitCells {
  rank = 0;
  host = 0;
  processFlags = 0;
  /** Not 0 at first: a field that turns from whole to fractional makes V8 compile all its readers again. */
  wallSeconds = Number.NaN;
  slowSeconds = Number.NaN;
  length = 0;
  role = new Uint8Array();
  flags = new Uint8Array();
  /** Ids of the catalog. */
  path = indices();
  via = indices();
  peer = indices();
  group = indices();
  /** The ref of its `spread` record, or 0. */
  spread = indices();
  count = floats();
  seconds = floats();
  /** The cell's own `size`, which gives the size class. */
  size = floats();
  bytes = floats();
  otherBytes = floats();
  /** Only for call roles. */
  minSeconds = floats();
  maxSeconds = floats();
  waitCount = floats();
  waitSeconds = floats();
  firstBand = indices();
  nextBand = indices();
  bandCount = floats();
  bandSeconds = floats();
  /** Some cell of this rank made no sense and was left out. */
  damaged = false;
  private refs = indices();
  /** The row of each cell, at an eighth of its ref. Never cleared: an entry counts only if `refs` points back. */
  private rows = indices();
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
    this.damaged = false;
    this.makeRoom(process, process.refs(cell).length + clock.inFlight.length);
    this.readKeys(process);
    this.readFigures(process);
    for (const call of clock.inFlight) this.addInFlight(this.catalog.pathId(file, call.path), call.seconds);
    this.spread.fill(0, 0, this.length);
    this.firstBand.fill(-1, 0, this.length);
    this.waitCount.fill(0, 0, this.length);
    this.waitSeconds.fill(0, 0, this.length);
    this.readSpreads(process);
    this.readBands(process);
    for (const ref of process.refs(waited)) {
      const row = this.rowOf(file.u32(ref, waited.at.cell));
      if (row < 0) continue;
      this.waitCount[row] += file.u64(ref, waited.at.count);
      this.waitSeconds[row] += file.u64(ref, waited.at.ticks) * info.secondsPerTick;
    }
  }

  sentBytes(row: number): number {
    const role = this.role[row];
    if (hasTwoDirections(role)) return this.flags[row] & inward ? this.otherBytes[row] : this.bytes[row];
    return role === send || role === sentMessage ? this.bytes[row] : 0;
  }

  receivedBytes(row: number): number {
    const role = this.role[row];
    if (hasTwoDirections(role)) return this.flags[row] & inward ? this.bytes[row] : this.otherBytes[row];
    return role === receive || role === receivedMessage ? this.bytes[row] : 0;
  }

  sumOverCalls(column: Float64Array): number {
    const { role, length } = this;
    let sum = 0;
    for (let row = 0; row < length; row++) if (isCallRole(role[row])) sum += column[row];
    return sum;
  }

  /** Makes a cell count for nothing. */
  erase(row: number): void {
    this.count[row] = this.seconds[row] = this.bytes[row] = this.otherBytes[row] = 0;
    this.waitCount[row] = this.waitSeconds[row] = 0;
    this.firstBand[row] = -1;
  }

  /** Gives a row to each cell that counted something and makes sense. */
  private readKeys(process: HostProcess): void {
    const { file } = process;
    const { words, ints } = file;
    const { role: roleAt, path: pathAt, group: groupAt, peer: peerAt, via: viaAt, count: countAt } = cellWords;
    const { catalog, communicators, ranks, refs, path, via, group } = this;
    const found = process.refs(cell);
    let row = 0;
    for (let index = 0; index < found.length; index++) {
      const at = 2 * found[index];
      const counted = wide(words, at + countAt);
      if (counted === 0) continue;
      const role = ints[at + roleAt] & 255;
      const peer = ints[at + peerAt];
      const itsPath = catalog.pathId(file, ints[at + pathAt]);
      if (itsPath < 0 || role > lastRole || peer >= ranks || peer < lowestPeer || counted > 2 ** 53) {
        // A request that was posted during a pause has no path.
        this.damaged ||= isCallRole(role) || ints[at + pathAt] !== 0;
        continue;
      }
      refs[row] = found[index];
      path[row] = itsPath;
      via[row] = role >= receivedMessage ? catalog.pathId(file, ints[at + viaAt]) : -1;
      group[row] = communicators.idOf(process, ints[at + groupAt]);
      row++;
    }
    this.length = row;
  }

  /** Apart from `readKeys`, since a loop that calls nothing has its many columns checked once and not for each cell. */
  private readFigures({ file, info }: HostProcess): void {
    const { words, ints } = file;
    const { secondsPerTick } = info;
    const { role: roleAt, peer: peerAt, count: countAt, ticks: ticksAt, size: sizeAt } = cellWords;
    const { other: otherAt, minTicks: minAt, maxTicks: maxAt } = cellWords;
    const { length, refs, rows, role, flags, peer, count, seconds, size, bytes, otherBytes } = this;
    const { minSeconds, maxSeconds } = this;
    for (let row = 0; row < length; row++) {
      const ref = refs[row];
      const at = 2 * ref;
      const roleAndFlags = ints[at + roleAt];
      const itsRole = roleAndFlags & 255;
      const counted = wide(words, at + countAt);
      const itsSize = wide(words, at + sizeAt);
      rows[ref >>> 3] = row;
      role[row] = itsRole;
      flags[row] = roleAndFlags >> 8;
      peer[row] = ints[at + peerAt];
      count[row] = counted;
      seconds[row] = wide(words, at + ticksAt) * secondsPerTick;
      size[row] = itsSize;
      bytes[row] = itsSize * counted;
      otherBytes[row] = hasTwoDirections(itsRole) ? wide(words, at + otherAt) : 0;
      if (!isCallRole(itsRole)) continue;
      const shortest = wide(words, at + minAt);
      const longest = wide(words, at + maxAt);
      // A rank may have been stopped between counting its first call and noting that call's time.
      minSeconds[row] = Math.min(shortest, longest) * secondsPerTick;
      maxSeconds[row] = longest * secondsPerTick;
    }
  }

  private addInFlight(path: number, seconds: number): void {
    if (path < 0) return;
    const row = this.length++;
    this.path[row] = path;
    this.role[row] = cellRole.call;
    this.peer[row] = specialPeer.none;
    this.via[row] = this.group[row] = -1;
    this.flags[row] = this.refs[row] = this.count[row] = this.size[row] = this.bytes[row] = this.otherBytes[row] = 0;
    this.seconds[row] = this.minSeconds[row] = this.maxSeconds[row] = seconds;
  }

  private rowOf(ref: number): number {
    const row = this.rows[ref >>> 3];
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
    const refs = (process.file.words.length >>> 4) + 1;
    if (refs > this.rows.length) this.rows = indices(refs);
    const bands = process.refs(band).length;
    if (bands > this.nextBand.length) {
      this.nextBand = indices(2 * bands);
      for (const name of ["bandCount", "bandSeconds"] as const) this[name] = floats(2 * bands);
    }
    if (cells <= this.role.length) return;
    for (const name of ["role", "flags"] as const) this[name] = new Uint8Array(2 * cells);
    for (const name of intColumns) this[name] = indices(2 * cells);
    for (const name of floatColumns) this[name] = floats(2 * cells);
  }
}

export function hasTwoDirections(role: number): boolean {
  return role === transfer || role === transferPart;
}

const intColumns = ["path", "via", "peer", "group", "spread", "firstBand", "refs"] as const;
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
