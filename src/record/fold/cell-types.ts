/** Finds the job-wide type of each cell. */
import { TripleIndex } from "../../model/triples.ts";
import { describeFunction } from "../../mpi/functions.ts";
import { type Called, CellType, roleNames } from "../cell-type.ts";
import type { Catalog } from "../decode/catalog.ts";
import { wordsOf } from "../host/fields.ts";
import type { HostFile } from "../host/host-file.ts";
import { path as pathRecord } from "../layout/calls.ts";

const hashAt = wordsOf(pathRecord).hash;

/** The role and the flags, as they lie in a cell's record, and its size class. */
export function variantOf(roleAndFlags: number, sizeClass: number): number {
  return (roleAndFlags & 0xffff) | (sizeClass << 16);
}

function calledOf(id: number, name: string): Called {
  return { id, ...describeFunction(name) };
}

/** A variant that no cell has. */
const unmatched = -1;

/** What a path's hash and a variant stand for. Ranks of one program meet these in much the same order. */
export class Sighting {
  /** `null` if the path record, or the role, makes no sense. */
  readonly type: CellType | null;
  readonly hashLow: number;
  readonly hashHigh: number;
  readonly variant: number;
  /** What came after it the last time. */
  next: Sighting = this;

  constructor(type: CellType | null, hashLow = 0, hashHigh = 0, variant = unmatched) {
    this.type = type;
    this.hashLow = hashLow;
    this.hashHigh = hashHigh;
    this.variant = variant;
  }
}

export class CellTypes {
  /** By id. */
  readonly all: CellType[] = [];
  /** Stands before the first cell of each rank, and for a cell without a path. */
  readonly start = new Sighting(null);
  private readonly ids = new TripleIndex();
  /** Numbers the pairs of a path's hash and a variant, and keeps their sightings once the catalog trusts the hash. */
  private readonly hashes = new TripleIndex();
  private readonly trusted: (Sighting | null)[] = [];
  private readonly functions: Called[] = [];
  private readonly catalog: Catalog;

  constructor(catalog: Catalog) {
    this.catalog = catalog;
  }

  /** For the cell that comes after `last`, and whose path is the record at `ref`. */
  after(last: Sighting, file: HostFile, ref: number, variant: number): Sighting {
    const { next } = last;
    const at = 2 * ref + hashAt;
    if (next.variant === variant && next.hashLow === file.ints[at] && next.hashHigh === file.ints[at + 1]) return next;
    last.next = this.of(file, ref, variant);
    return last.next;
  }

  of(file: HostFile, ref: number, variant: number): Sighting {
    if (!file.holds(pathRecord, ref)) return this.start;
    const low = file.ints[2 * ref + hashAt];
    const high = file.ints[2 * ref + hashAt + 1];
    const key = this.hashes.idOf(low, high, variant);
    if (key === this.trusted.length) this.trusted.push(null);
    const known = this.trusted[key];
    if (known !== null) return known;
    const path = this.catalog.pathId(file, ref);
    const type = path >= 0 && (variant & 255) < roleNames.length ? this.intern(path, variant) : null;
    if (!this.catalog.trusts(file, ref)) return new Sighting(type);
    this.trusted[key] = new Sighting(type, low, high, variant);
    return this.trusted[key];
  }

  private intern(path: number, variant: number): CellType {
    const id = this.ids.idOf(path, variant);
    this.all[id] ??= new CellType(id, path, this.calledAt(path), variant & 255, (variant >> 8) & 255, variant >> 16);
    return this.all[id];
  }

  private calledAt(path: number): Called {
    const id = this.catalog.functionOf(path);
    this.functions[id] ??= calledOf(id, this.catalog.functionNames[id]);
    return this.functions[id];
  }
}
