/** Gives the functions, modules, frames and call paths of all ranks job-wide numbers, by their content. */
import type { HostFile } from "./host-file.ts";
import { TripleIndex } from "./intern.ts";
import { frame, functionRecord, limits, moduleKind, moduleRecord, path } from "./layout/calls.ts";

export interface Module {
  /** A program or library, or a source file. */
  readonly file: string;
  /** For interpreted code, whose offsets are line numbers: the function. Else `null`. */
  readonly sourceFunction: string | null;
  /** In hexadecimal; empty if it has none. */
  readonly buildId: string;
  readonly fileBytes: number;
  /** Nanoseconds since 1970. */
  readonly modifiedAt: bigint;
}

export interface Address {
  /** Index into `modules`, or -1 for code outside any file. */
  readonly module: number;
  readonly offset: number;
}

/** Gives a job-wide number to the `region` of a path record, or -1. */
export type RegionResolver = (file: HostFile, ref: number) => number;

const deepest = limits.frames + limits.spareFrames;

/**
 * Ids count from 0 in order of first sight; -1 answers a ref that is 0 or damaged. One catalog serves any number of
 * scans, but is fast only while it is asked about one file after another.
 */
export class Catalog {
  /** As in C. */
  readonly functionNames: string[] = [];
  readonly modules: Module[] = [];
  private readonly functionHashes = new TripleIndex();
  private readonly moduleHashes = new TripleIndex();
  private readonly frames = new TripleIndex();
  private readonly paths = new TripleIndex();
  private readonly regionOf: RegionResolver;
  private file: HostFile | undefined;
  /** For each frame or path record of `file` that was asked about, its id plus 1. */
  private known = new Int32Array(0);

  constructor(regionOf: RegionResolver = () => -1) {
    this.regionOf = regionOf;
  }

  get pathCount(): number {
    return this.paths.length;
  }

  /** Paths here are as recorded. A profile's are fewer: see `mergePaths`. */
  pathId(file: HostFile, ref: number): number {
    if (file !== this.file) this.turnTo(file);
    if (!file.holds(path, ref)) return -1;
    if (this.known[ref] > 0) return this.known[ref] - 1;
    const called = this.functionId(file, file.u32(ref, path.at.function));
    if (called < 0) return -1;
    const region = file.u32(ref, path.at.region);
    const innermost = this.frameId(file, file.u32(ref, path.at.frame), deepest);
    const id = this.paths.idOf(called, innermost, region === 0 ? -1 : this.regionOf(file, region));
    this.known[ref] = id + 1;
    return id;
  }

  /** Index into `functionNames`. */
  functionOf(pathId: number): number {
    return this.paths.part(pathId, 0);
  }

  regionOfPath(pathId: number): number {
    return this.paths.part(pathId, 2);
  }

  /** Innermost first. */
  addressesOf(pathId: number): Address[] {
    const addresses: Address[] = [];
    for (let id = this.paths.part(pathId, 1); id >= 0; id = this.frames.part(id, 0)) {
      addresses.push({ module: this.frames.part(id, 1), offset: this.frames.part(id, 2) >>> 0 });
    }
    return addresses;
  }

  functionId(file: HostFile, ref: number): number {
    if (!file.holds(functionRecord, ref)) return -1;
    const { at } = functionRecord;
    const id = this.functionHashes.idOf(file.i32(ref, at.hash), file.i32(ref, at.hash + 4), 0);
    if (id === this.functionNames.length) {
      this.functionNames.push(
        file.tail(functionRecord, ref, at.name, Math.min(255, file.u32(ref, at.length))).toString(),
      );
    }
    return id;
  }

  private turnTo(file: HostFile): void {
    const refs = file.words.length >>> 1;
    this.file = file;
    if (refs > this.known.length) this.known = new Int32Array(refs);
    else this.known.fill(0, 0, refs);
  }

  /** `depth` ends a loop of callers in a damaged file. */
  private frameId(file: HostFile, ref: number, depth: number): number {
    if (depth === 0 || !file.holds(frame, ref)) return -1;
    if (this.known[ref] > 0) return this.known[ref] - 1;
    const caller = this.frameId(file, file.u32(ref, frame.at.caller), depth - 1);
    const module = this.moduleId(file, file.u32(ref, frame.at.module));
    const id = this.frames.idOf(caller, module, file.i32(ref, frame.at.offset));
    this.known[ref] = id + 1;
    return id;
  }

  private moduleId(file: HostFile, ref: number): number {
    if (!file.holds(moduleRecord, ref)) return -1;
    const id = this.moduleHashes.idOf(file.i32(ref, moduleRecord.at.hash), file.i32(ref, moduleRecord.at.hash + 4), 0);
    if (id === this.modules.length) this.modules.push(readModule(file, ref));
    return id;
  }
}

function readModule(file: HostFile, ref: number): Module {
  const { at, fields } = moduleRecord;
  const { kind, length, buildIdLength, fileBytes } = file.read(moduleRecord, ref);
  const [name, inside] = file.tail(moduleRecord, ref, at.name, length).toString().split("\0");
  return {
    file: name,
    sourceFunction: kind === moduleKind.source ? (inside ?? "") : null,
    buildId: file.span(ref, at.buildId, Math.min(buildIdLength, fields.buildId[1])).toString("hex"),
    fileBytes,
    modifiedAt: file.exact(ref, at.modifiedAt),
  };
}
