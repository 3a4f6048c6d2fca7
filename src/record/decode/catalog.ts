/**
 * Each process has its own records for the functions, stacks, regions and communicators that it uses. The catalog gives
 * those with the same content one number for the whole job. Numbers count from 0 in order of first sight, and -1 answers
 * a ref that is 0 or damaged.
 */
import type { MpiFunction } from "../../model/functions.ts";
import { TripleIndex } from "../../model/triples.ts";
import { describeFunction } from "../../mpi/functions.ts";
import { wordsOf } from "../host/fields.ts";
import type { HostFile } from "../host/host-file.ts";
import { functionRecord, path } from "../layout/calls.ts";
import { CommunicatorCatalog } from "./communicators.ts";
import { CounterTypes } from "./counter-types.ts";
import { HashCache } from "./hashes.ts";
import { RegionNames } from "./region-names.ts";
import { StackTable } from "./stacks.ts";

export class Catalog {
  readonly functions: MpiFunction[] = [];
  readonly stacks = new StackTable();
  readonly regions = new RegionNames();
  readonly communicators = new CommunicatorCatalog((file, ref) => this.pathId(file, ref));
  readonly counterTypes = new CounterTypes(this.functions, (id) => this.functionOf(id));
  private readonly functionIds = new Map<string, number>();
  /** A call path is the triple of a function, a stack and a region. */
  private readonly paths = new TripleIndex();
  private readonly pathHashes = new HashCache(wordsOf(path).hash, (file, ref) => this.followPath(file, ref));

  get pathCount(): number {
    return this.paths.length;
  }

  pathId(file: HostFile, ref: number): number {
    return file.holds(path, ref) ? this.pathHashes.idOf(file, ref) : -1;
  }

  /** Index into `functions`. These three give -1 for path -1. */
  functionOf(pathId: number): number {
    return pathId < 0 ? -1 : this.paths.part(pathId, 0);
  }

  stackOf(pathId: number): number {
    return pathId < 0 ? -1 : this.paths.part(pathId, 1);
  }

  regionOf(pathId: number): number {
    return pathId < 0 ? -1 : this.paths.part(pathId, 2);
  }

  private followPath(file: HostFile, ref: number): number {
    const called = this.functionId(file, file.u32(ref, path.at.function));
    if (called < 0) return -1;
    const stack = this.stacks.idOf(file, file.u32(ref, path.at.frame));
    return this.paths.idOf(called, stack, this.regions.nodeOf(file, file.u32(ref, path.at.region)));
  }

  private functionId(file: HostFile, ref: number): number {
    if (!file.holds(functionRecord, ref)) return -1;
    const { at } = functionRecord;
    const name = file.tail(functionRecord, ref, at.name, Math.min(255, file.u32(ref, at.length))).toString();
    if (!this.functionIds.has(name) && /^\w+$/.test(name)) {
      this.functionIds.set(name, this.functions.push(describeFunction(name)) - 1);
    }
    return this.functionIds.get(name) ?? -1;
  }
}
