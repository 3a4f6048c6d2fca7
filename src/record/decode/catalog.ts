/** Gives the functions, modules, frames and call paths of all ranks job-wide numbers, by their content. */

import { TripleIndex } from "../../model/triples.ts";
import { wordsOf } from "../host/fields.ts";
import type { HostFile } from "../host/host-file.ts";
import { frame, functionRecord, limits, moduleKind, moduleRecord, path } from "../layout/calls.ts";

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

/** The path that the record at `ref` of a file was found to be. */
interface Claim {
  readonly id: number;
  readonly file: string;
  readonly ref: number;
}

const deepest = limits.frames + limits.spareFrames;
/** In words: a module with the longest name. */
const longestRecord = 2 ** 14;
// Taken out of the layout once, as these are read hundreds of times for each rank.
const [functionKind, moduleRecordKind, frameKind, pathKind] = [functionRecord, moduleRecord, frame, path].map(
  ({ kind }) => kind,
);
const { function: functionAt, frame: frameAt, region: regionAt, hash: hashAt } = wordsOf(path);
const { caller: callerAt, module: moduleAt, offset: offsetAt } = wordsOf(frame);

/**
 * Ids count from 0 in order of first sight; -1 answers a ref that is 0 or damaged. One catalog serves any number of
 * scans, but is fast only while it is asked about one file after another.
 */
export class Catalog {
  /** As in C. */
  readonly functionNames: string[] = [];
  readonly modules: Module[] = [];
  private readonly functionContents = new TripleIndex();
  private readonly functionIds: number[] = [];
  private readonly functionsByName = new Map<string, number>();
  private readonly moduleContents = new TripleIndex();
  private readonly frames = new TripleIndex();
  private readonly paths = new TripleIndex();
  /** Numbers the hashes of paths. */
  private readonly hashes = new TripleIndex();
  /** For each of those, the path that two records have agreed on, or -1. */
  private readonly agreed: number[] = [];
  private readonly claims: Claim[] = [];
  private readonly regionOf: RegionResolver;
  private file: HostFile | undefined;
  /** For each record of `file` that was asked about, at half its ref: 8 times its id, plus its kind. */
  private known = new Int32Array(0);

  constructor(regionOf: RegionResolver = () => -1) {
    this.regionOf = regionOf;
  }

  get pathCount(): number {
    return this.paths.length;
  }

  /** Paths here are as recorded. A profile's are fewer: see `mergePaths`. */
  pathId(file: HostFile, ref: number): number {
    if (!file.holds(path, ref)) return -1;
    const hash = this.hashOf(file, ref);
    return this.agreed[hash] < 0 ? this.followPath(file, ref, hash) : this.agreed[hash];
  }

  /** Whether the hash of the path at `ref` stands for its id on every rank. */
  trusts(file: HostFile, ref: number): boolean {
    return this.agreed[this.hashOf(file, ref)] >= 0;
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

  private turnTo(file: HostFile): void {
    const places = (file.words.length >>> 2) + 1;
    this.file = file;
    if (places > this.known.length) this.known = new Int32Array(places);
    else this.known.fill(0);
  }

  private remember(ref: number, kind: number, id: number): number {
    this.known[ref >>> 1] = (id << 3) | kind;
    return id;
  }

  /** -1 if the record has not been met. It calls nothing, so it is compiled into its callers: ask it first. */
  private recall(ref: number, kind: number): number {
    const known = this.known[ref >>> 1];
    return (known & 7) === kind ? known >> 3 : -1;
  }

  private hashOf({ ints }: HostFile, ref: number): number {
    const hash = this.hashes.idOf(ints[2 * ref + hashAt], ints[2 * ref + hashAt + 1]);
    if (hash === this.agreed.length) this.agreed.push(-1);
    return hash;
  }

  /** A hash stands for a path only once two records agree on it, lest one rank's damaged frames speak for all. */
  private followPath(file: HostFile, ref: number, hash: number): number {
    if (file !== this.file) this.turnTo(file);
    const met = this.recall(ref, pathKind);
    if (met >= 0) return met;
    const id = this.internPath(file, ref);
    const claim = this.claims[hash];
    if (claim?.id === id && (claim.file !== file.name || claim.ref !== ref)) this.agreed[hash] = id;
    else this.claims[hash] = { id, file: file.name, ref };
    return id;
  }

  private internPath(file: HostFile, ref: number): number {
    const { ints } = file;
    const functionRef = ints[2 * ref + functionAt];
    let called = this.recall(functionRef, functionKind);
    if (called < 0) called = this.internFunction(file, functionRef);
    if (called < 0) return -1;
    const frameRef = ints[2 * ref + frameAt];
    let innermost = this.recall(frameRef, frameKind);
    if (innermost < 0) innermost = this.internFrame(file, frameRef, deepest);
    const regionRef = ints[2 * ref + regionAt];
    const region = regionRef === 0 ? -1 : this.regionOf(file, regionRef);
    return this.remember(ref, pathKind, this.paths.idOf(called, innermost, region));
  }

  /** `depth` ends a loop of callers in a damaged file. */
  private internFrame(file: HostFile, ref: number, depth: number): number {
    if (depth === 0 || !file.holds(frame, ref)) return -1;
    const { ints } = file;
    const callerRef = ints[2 * ref + callerAt];
    let caller = this.recall(callerRef, frameKind);
    if (caller < 0) caller = this.internFrame(file, callerRef, depth - 1);
    const moduleRef = ints[2 * ref + moduleAt];
    let module = this.recall(moduleRef, moduleRecordKind);
    if (module < 0) module = this.internModule(file, moduleRef);
    return this.remember(ref, frameKind, this.frames.idOf(caller, module, ints[2 * ref + offsetAt]));
  }

  functionId(file: HostFile, ref: number): number {
    if (file !== this.file) this.turnTo(file);
    const id = this.recall(ref, functionKind);
    return id < 0 ? this.internFunction(file, ref) : id;
  }

  private internFunction(file: HostFile, ref: number): number {
    if (!file.holds(functionRecord, ref)) return -1;
    const variant = contentId(this.functionContents, file, ref, functionRecord.at.hash);
    this.functionIds[variant] ??= this.addFunction(readFunctionName(file, ref));
    return this.remember(ref, functionKind, this.functionIds[variant]);
  }

  private addFunction(name: string): number {
    if (!/^\w+$/.test(name)) return -1;
    if (!this.functionsByName.has(name)) this.functionsByName.set(name, this.functionNames.push(name) - 1);
    return this.functionsByName.get(name) as number;
  }

  private internModule(file: HostFile, ref: number): number {
    if (!file.holds(moduleRecord, ref)) return -1;
    const id = contentId(this.moduleContents, file, ref, moduleRecord.at.hash);
    if (id === this.modules.length) this.modules.push(readModule(file, ref));
    return this.remember(ref, moduleRecordKind, id);
  }
}

/** The writer's hash alone would let one rank's damaged record speak for all, so a checksum of the record goes with it. */
function contentId(index: TripleIndex, file: HostFile, ref: number, at: number): number {
  const { ints } = file;
  const end = Math.min(ints.length, 2 * (ref + Math.min(longestRecord, ints[2 * ref] >>> 8)));
  let checksum = file.writtenBytes(ints[2 * ref] & 255);
  for (let word = 2 * ref; word < end; word++) checksum = (Math.imul(checksum, 0x01000193) + ints[word]) | 0;
  return index.idOf(ints[2 * ref + at / 4], ints[2 * ref + at / 4 + 1], checksum);
}

function readFunctionName(file: HostFile, ref: number): string {
  const { at } = functionRecord;
  return file.tail(functionRecord, ref, at.name, Math.min(255, file.u32(ref, at.length))).toString();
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
