/** Decodes the cells of one rank after another. */
import { describeFunction } from "../../mpi/functions.ts";
import type { Catalog } from "../catalog.ts";
import { Band, type Called, Cell, type RankCells } from "../cells.ts";
import { wide, wordsOf } from "../fields.ts";
import type { HostFile, HostProcess } from "../host-file.ts";
import { band, cell as cellRecord, cellRole, specialPeer, spread, waited } from "../layout/calls.ts";
import type { RankClock } from "./clock.ts";
import type { Communicators } from "./communicators.ts";

const lastRole = Math.max(...Object.values(cellRole));
const lowestPeer = Math.min(...Object.values(specialPeer));
const cellAt = wordsOf(cellRecord);
const bandAt = wordsOf(band);

/** How many of a cell's count had its own `size`. */
export function usualCount(file: HostFile, cell: Cell): number {
  return Math.max(0, cell.count - (cell.spread && file.u64(cell.spread, spread.at.count)));
}

/** All have the same fields, so that V8 knows where to find them. */
function calledOf(id: number, name: string): Called {
  const { kind, shape } = describeFunction(name);
  return { id, name, kind, shape };
}

export class CellReader {
  /** The first `length` are the present rank's. */
  private readonly cells: Cell[] = [];
  private length = 0;
  private damaged = false;
  private readonly bands: Band[] = [];
  /** The place of each cell, at an eighth of its ref. Never cleared: an entry counts only if the cell points back. */
  private places = new Int32Array();
  private readonly functions: Called[] = [];
  /** By path. */
  private readonly calledAt: Called[] = [];
  private readonly catalog: Catalog;
  private readonly communicators: Communicators;
  private readonly ranks: number;

  constructor(catalog: Catalog, communicators: Communicators, ranks: number) {
    this.catalog = catalog;
    this.communicators = communicators;
    this.ranks = ranks;
  }

  /** `host` is the index of the process's file. */
  read(process: HostProcess, clock: RankClock, host: number): RankCells {
    const { file, info } = process;
    const places = (file.words.length >>> 4) + 1;
    if (places > this.places.length) this.places = new Int32Array(places);
    this.length = 0;
    this.damaged = false;
    this.readKeys(process);
    this.readFigures(process);
    for (const call of clock.inFlight) this.addInFlight(this.catalog.pathId(file, call.path), call.seconds);
    this.readSpreads(process);
    this.readBands(process);
    this.readWaits(process);
    return {
      rank: info.rank,
      host,
      processFlags: info.flags,
      wallSeconds: clock.wallSeconds,
      slowSeconds: info.slowTicks * info.secondsPerTick,
      cells: this.cells.slice(0, this.length),
      damaged: this.damaged,
    };
  }

  private take(path: number): Cell {
    while (this.calledAt.length <= path) this.describeNextPath();
    const called = this.calledAt[path];
    if (this.length === this.cells.length) this.cells.push(new Cell(called));
    const cell = this.cells[this.length++];
    cell.path = path;
    cell.called = called;
    return cell;
  }

  private describeNextPath(): void {
    const id = this.catalog.functionOf(this.calledAt.length);
    this.functions[id] ??= calledOf(id, this.catalog.functionNames[id]);
    this.calledAt.push(this.functions[id]);
  }

  /** Takes a cell for each record that counted something and makes sense. */
  private readKeys(process: HostProcess): void {
    const { file } = process;
    const { words, ints } = file;
    const { catalog, communicators, ranks, places } = this;
    const { role: roleAt, path: pathAt, group: groupAt, peer: peerAt, via: viaAt, count: countAt } = cellAt;
    for (const ref of process.refs(cellRecord)) {
      const at = 2 * ref;
      const count = wide(words, at + countAt);
      if (count === 0) continue;
      const role = ints[at + roleAt] & 255;
      const peer = ints[at + peerAt];
      const path = catalog.pathId(file, ints[at + pathAt]);
      if (path < 0 || role > lastRole || peer >= ranks || peer < lowestPeer || count > 2 ** 53) {
        // A request that was posted during a pause has no path.
        this.damaged ||= role < cellRole.sentMessage || ints[at + pathAt] !== 0;
        continue;
      }
      places[ref >>> 3] = this.length;
      const cell = this.take(path);
      cell.ref = ref;
      cell.role = role;
      cell.peer = peer;
      cell.count = count;
      cell.via = role >= cellRole.receivedMessage ? catalog.pathId(file, ints[at + viaAt]) : -1;
      cell.group = communicators.idOf(process, ints[at + groupAt]);
    }
  }

  /** Apart from `readKeys`, since a loop that calls nothing has its checks made once and not for each cell. */
  private readFigures({ file, info }: HostProcess): void {
    const { words } = file;
    const { secondsPerTick } = info;
    const { cells, length } = this;
    const {
      role: roleAt,
      ticks: ticksAt,
      size: sizeAt,
      other: otherAt,
      minTicks: minTicksAt,
      maxTicks: maxTicksAt,
    } = cellAt;
    for (let place = 0; place < length; place++) {
      const cell = cells[place];
      const at = 2 * cell.ref;
      cell.flags = (words[at + roleAt] >> 8) & 255;
      cell.seconds = wide(words, at + ticksAt) * secondsPerTick;
      cell.size = wide(words, at + sizeAt);
      cell.bytes = cell.size * cell.count;
      cell.otherBytes = cell.transfers ? wide(words, at + otherAt) : 0;
      cell.waitCount = cell.waitSeconds = cell.spread = 0;
      cell.bands = null;
      if (!cell.isCall) continue;
      const shortest = wide(words, at + minTicksAt);
      const longest = wide(words, at + maxTicksAt);
      // A rank may have been stopped between counting its first call and noting that call's time.
      cell.minSeconds = Math.min(shortest, longest) * secondsPerTick;
      cell.maxSeconds = longest * secondsPerTick;
    }
  }

  private addInFlight(path: number, seconds: number): void {
    if (path < 0) return;
    const cell = this.take(path);
    cell.erase();
    cell.role = cellRole.call;
    cell.peer = specialPeer.none;
    cell.via = cell.group = -1;
    cell.ref = cell.spread = cell.flags = cell.size = 0;
    cell.seconds = cell.minSeconds = cell.maxSeconds = seconds;
  }

  private find(ref: number): Cell | null {
    const place = this.places[ref >>> 3];
    return ref !== 0 && place < this.length && this.cells[place].ref === ref ? this.cells[place] : null;
  }

  private readSpreads(process: HostProcess): void {
    const { file } = process;
    for (const ref of process.refs(spread)) {
      const cell = this.find(file.u32(ref, spread.at.cell));
      if (!cell) continue;
      cell.spread = ref;
      cell.bytes = cell.size * usualCount(file, cell) + file.u64(ref, spread.at.bytes);
    }
  }

  private readBands(process: HostProcess): void {
    const { words } = process.file;
    const { secondsPerTick } = process.info;
    const refs = process.refs(band);
    while (this.bands.length < refs.length) this.bands.push(new Band());
    for (let index = 0; index < refs.length; index++) {
      const at = 2 * refs[index];
      const cell = this.find(words[at + bandAt.cell]);
      const slow = this.bands[index];
      slow.count = wide(words, at + bandAt.count);
      if (!cell || slow.count === 0) continue;
      slow.seconds = wide(words, at + bandAt.ticks) * secondsPerTick;
      slow.next = cell.bands;
      cell.bands = slow;
    }
  }

  private readWaits(process: HostProcess): void {
    const { file, info } = process;
    for (const ref of process.refs(waited)) {
      const cell = this.find(file.u32(ref, waited.at.cell));
      if (!cell) continue;
      cell.waitCount += file.u64(ref, waited.at.count);
      cell.waitSeconds += file.u64(ref, waited.at.ticks) * info.secondsPerTick;
    }
  }
}
