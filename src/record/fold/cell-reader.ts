/** Decodes the cells of one rank after another. */
import { lastSizeClass, sizeClassOf, sizeClassOfSmall } from "../../model/sizes.ts";
import type { CellType } from "../cell-type.ts";
import { Band, Cell, type RankCells } from "../cells.ts";
import type { Catalog } from "../decode/catalog.ts";
import { wide, wordsOf } from "../host/fields.ts";
import type { HostFile, HostProcess } from "../host/host-file.ts";
import { counterRecord, counterRole, histogramBin, sizeStatistics, specialPeer, waited } from "../layout/calls.ts";
import { type CellTypes, variantOf } from "./cell-types.ts";
import type { RankClock } from "./clock.ts";
import type { Communicators } from "./communicators.ts";

const lowestPeer = Math.min(...Object.values(specialPeer));
/** A double holds a count exactly if its high half has no more bits than this. */
const exactHighBits = 21;
const cellAt = wordsOf(counterRecord);
const bandAt = wordsOf(histogramBin);

/** How many of a cell's count had its own `size`. */
export function usualCount(file: HostFile, cell: Cell): number {
  return Math.max(0, cell.count - (cell.spread && file.u64(cell.spread, sizeStatistics.at.count)));
}

/** Of the 64-bit size that starts at `index`. Nearly all are small, and need no arithmetic in doubles. */
function sizeClassAt(ints: Int32Array, index: number): number {
  const low = ints[index];
  if (low >= 0 && ints[index + 1] === 0) return sizeClassOfSmall(low);
  return Math.min(lastSizeClass, sizeClassOf(wide(ints, index))) | 0;
}

export class CellReader {
  /** The first `length` are the present rank's. */
  private readonly cells: Cell[] = [];
  private length = 0;
  private damaged = false;
  private readonly bands: Band[] = [];
  /** The place of each cell, at an eighth of its ref. Never cleared: an entry counts only if the cell points back. */
  private places = new Int32Array();
  private readonly types: CellTypes;
  private readonly catalog: Catalog;
  private readonly communicators: Communicators;
  private readonly ranks: number;

  constructor(types: CellTypes, catalog: Catalog, communicators: Communicators, ranks: number) {
    this.types = types;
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
    this.takeCells(process);
    this.readFigures(process);
    for (const call of clock.inFlight) this.addInFlight(file, call.path, call.seconds);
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

  private take(type: CellType, ref: number): Cell {
    if (this.length === this.cells.length) this.cells.push(new Cell(type));
    const cell = this.cells[this.length++];
    cell.type = type;
    cell.ref = ref;
    cell.spread = 0;
    cell.bands = null;
    return cell;
  }

  /** Takes a cell for each record that counted something and makes sense. */
  private takeCells(process: HostProcess): void {
    const { file } = process;
    const { ints } = file;
    const { types, ranks, places } = this;
    const {
      role: roleAt,
      path: pathAt,
      commClass: groupAt,
      peer: peerAt,
      via: viaAt,
      count: countAt,
      size: sizeAt,
    } = cellAt;
    const { receivedMessage } = counterRole;
    const refs = process.refs(counterRecord);
    let seen = types.start;
    // Most cells name the same of these as the last that named one.
    let viaRef = 0;
    let via = -1;
    let groupRef = 0;
    let group = -1;
    for (let index = 0; index < refs.length; index++) {
      const ref = refs[index];
      const at = ref << 1;
      const countHigh = ints[at + countAt + 1];
      if ((ints[at + countAt] | countHigh) === 0) continue;
      const role = ints[at + roleAt];
      const peer = ints[at + peerAt];
      const path = ints[at + pathAt];
      const ownGroup = ints[at + groupAt];
      const ownVia = (role & 255) >= receivedMessage ? ints[at + viaAt] : 0;
      seen = types.after(seen, file, path, variantOf(role, sizeClassAt(ints, at + sizeAt)));
      if (seen.type === null || peer >= ranks || peer < lowestPeer || countHigh >>> exactHighBits !== 0) {
        // A request that was posted during a pause has no path.
        this.damaged ||= (role & 255) < counterRole.sentMessage || path !== 0;
        continue;
      }
      if (ownVia !== 0 && ownVia !== viaRef) {
        viaRef = ownVia;
        via = this.catalog.pathId(file, viaRef) | 0;
      }
      if (ownGroup !== 0 && ownGroup !== groupRef) {
        groupRef = ownGroup;
        group = this.communicators.idOf(process, groupRef) | 0;
      }
      places[ref >>> 3] = this.length;
      const cell = this.take(seen.type, ref);
      cell.peer = peer;
      cell.via = ownVia === 0 ? -1 : via;
      cell.group = ownGroup === 0 ? -1 : group;
    }
  }

  /** Apart from `takeCells`, as the processor overlaps the turns of short loops. */
  private readFigures({ file: { ints }, info }: HostProcess): void {
    const { secondsPerTick } = info;
    const { cells, length } = this;
    const { count: countAt, size: sizeAt, ticks: ticksAt, other: otherAt, minTicks, maxTicks } = cellAt;
    for (let index = 0; index < length; index++) {
      const cell = cells[index];
      const { type } = cell;
      const at = cell.ref << 1;
      const count = wide(ints, at + countAt);
      const size = wide(ints, at + sizeAt);
      cell.count = count;
      cell.seconds = wide(ints, at + ticksAt) * secondsPerTick;
      cell.size = size;
      cell.bytes = size * count;
      cell.otherBytes = type.transfers ? wide(ints, at + otherAt) : 0;
      cell.waitCount = cell.waitSeconds = 0;
      if (!type.isCall) continue;
      const longest = wide(ints, at + maxTicks);
      // A rank may have been stopped between counting its first call and noting that call's time.
      cell.minSeconds = Math.min(wide(ints, at + minTicks), longest) * secondsPerTick;
      cell.maxSeconds = longest * secondsPerTick;
    }
  }

  private addInFlight(file: HostFile, pathRef: number, seconds: number): void {
    const { type } = this.types.of(file, pathRef, variantOf(counterRole.call, 0));
    if (type === null || seconds === 0) return;
    const cell = this.take(type, 0);
    cell.peer = specialPeer.none;
    cell.via = cell.group = -1;
    cell.count = cell.size = cell.bytes = cell.otherBytes = cell.waitCount = cell.waitSeconds = 0;
    cell.seconds = cell.minSeconds = cell.maxSeconds = seconds;
  }

  private find(ref: number): Cell | null {
    const place = this.places[ref >>> 3];
    return ref !== 0 && place < this.length && this.cells[place].ref === ref ? this.cells[place] : null;
  }

  private readSpreads(process: HostProcess): void {
    const { file } = process;
    for (const ref of process.refs(sizeStatistics)) {
      const cell = this.find(file.u32(ref, sizeStatistics.at.counter));
      if (!cell) continue;
      cell.spread = ref;
      cell.bytes = cell.size * usualCount(file, cell) + file.u64(ref, sizeStatistics.at.bytes);
    }
  }

  private readBands(process: HostProcess): void {
    const { ints } = process.file;
    const { secondsPerTick } = process.info;
    const refs = process.refs(histogramBin);
    while (this.bands.length < refs.length) this.bands.push(new Band());
    for (let index = 0; index < refs.length; index++) {
      const at = 2 * refs[index];
      const cell = this.find(ints[at + bandAt.counter]);
      const slow = this.bands[index];
      slow.count = wide(ints, at + bandAt.count);
      if (!cell || slow.count === 0) continue;
      slow.seconds = wide(ints, at + bandAt.ticks) * secondsPerTick;
      slow.next = cell.bands;
      cell.bands = slow;
    }
  }

  private readWaits(process: HostProcess): void {
    const { file, info } = process;
    for (const ref of process.refs(waited)) {
      const cell = this.find(file.u32(ref, waited.at.counter));
      if (!cell?.type.isCall) continue;
      cell.waitCount += file.u64(ref, waited.at.count);
      cell.waitSeconds += file.u64(ref, waited.at.ticks) * info.secondsPerTick;
    }
  }
}
