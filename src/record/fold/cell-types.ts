/** Finds the job-wide type of each cell. */
import { TripleIndex } from "../../model/triples.ts";
import { describeFunction } from "../../mpi/functions.ts";
import type { Catalog } from "../catalog.ts";
import { type Called, CellType, roleNames } from "../cell-type.ts";
import { wordsOf } from "../fields.ts";
import type { HostFile } from "../host-file.ts";
import { path as pathRecord } from "../layout/calls.ts";

const hashAt = wordsOf(pathRecord).hash;

/** The role and the flags, as they lie in a cell's record, and its size class. */
export function variantOf(roleAndFlags: number, sizeClass: number): number {
  return (roleAndFlags & 0xffff) | (sizeClass << 16);
}

/** All have the same fields, so that V8 knows where to find them. */
function calledOf(id: number, name: string): Called {
  const { kind, shape } = describeFunction(name);
  return { id, name, kind, shape };
}

export class CellTypes {
  /** By id. */
  readonly all: CellType[] = [];
  private readonly ids = new TripleIndex();
  /** Numbers the pairs of a path's hash and a variant, and gives their types once the catalog trusts the hash. */
  private readonly hashes = new TripleIndex();
  private readonly byHash: (CellType | null)[] = [];
  private readonly functions: Called[] = [];
  private readonly catalog: Catalog;

  constructor(catalog: Catalog) {
    this.catalog = catalog;
  }

  /** `null` if the path record at `ref`, or the role, makes no sense. */
  of(file: HostFile, ref: number, variant: number): CellType | null {
    if (!file.holds(pathRecord, ref)) return null;
    const at = 2 * ref + hashAt;
    const key = this.hashes.idOf(file.ints[at], file.ints[at + 1], variant);
    return (key < this.byHash.length ? this.byHash[key] : null) ?? this.find(file, ref, variant, key);
  }

  private find(file: HostFile, ref: number, variant: number, key: number): CellType | null {
    const path = this.catalog.pathId(file, ref);
    const type = path >= 0 && (variant & 255) < roleNames.length ? this.intern(path, variant) : null;
    this.byHash[key] = this.catalog.trusts(file, ref) ? type : null;
    return type;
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
