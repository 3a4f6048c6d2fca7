/**
 * The call stacks of a job, as one tree of frames. A stack is named by its innermost frame, and needs no MPI function.
 *
 *     main ← solve ← halo        stack 2
 *     main ← solve ← smooth      stack 3, which shares stacks 0 (main) and 1 (solve) with it
 */
import { TripleIndex } from "../../model/triples.ts";
import { wordsOf } from "../host/fields.ts";
import type { HostFile } from "../host/host-file.ts";
import { frame, limits, moduleKind, moduleRecord } from "../layout/calls.ts";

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

/** The probe records no more frames than this, so it only ends a loop of callers in a damaged file. */
const mostDepth = limits.walkedFrames;
/** In 8-byte words: a module record with the longest name. */
const longestModule = 2 ** 14;
const frameAt = wordsOf(frame);
const hashAt = wordsOf(moduleRecord).hash;

/** Ids count from 0 in order of first sight. It is fast only while it is asked about one file after another. */
export class StackTable {
  readonly modules: Module[] = [];
  private readonly moduleIds = new TripleIndex();
  /** A frame is the triple of its caller, its module and its offset. */
  private readonly frames = new TripleIndex();
  private file: HostFile | undefined;
  /** For each frame and module record of `file` that has been seen, at half its ref: its id plus 1. */
  private seen = new Int32Array(0);

  /** The stack whose innermost frame is the record at `ref`; -1 if that is 0 or damaged. */
  idOf(file: HostFile, ref: number): number {
    if (file !== this.file) {
      this.file = file;
      this.seen = new Int32Array((file.ints.length >>> 2) + 1);
    }
    return this.frameId(file, ref, mostDepth);
  }

  /** Innermost first. Stack -1 has none. */
  addressesOf(stack: number): Address[] {
    const addresses: Address[] = [];
    for (let id = stack; id >= 0; id = this.frames.part(id, 0)) {
      addresses.push({ module: this.frames.part(id, 1), offset: this.frames.part(id, 2) >>> 0 });
    }
    return addresses;
  }

  private frameId(file: HostFile, ref: number, depth: number): number {
    if (depth === 0 || !file.holds(frame, ref)) return -1;
    if (this.seen[ref >>> 1] === 0) {
      const caller = this.frameId(file, file.ints[2 * ref + frameAt.caller], depth - 1);
      const module = this.moduleId(file, file.ints[2 * ref + frameAt.module]);
      this.seen[ref >>> 1] = 1 + this.frames.idOf(caller, module, file.ints[2 * ref + frameAt.offset]);
    }
    return this.seen[ref >>> 1] - 1;
  }

  /**
   * Modules are told apart by their hash and a checksum. With the hash alone, one rank's damaged record could be used
   * for all ranks.
   */
  private moduleId(file: HostFile, ref: number): number {
    if (!file.holds(moduleRecord, ref)) return -1;
    if (this.seen[ref >>> 1] === 0) {
      const { ints } = file;
      const end = Math.min(ints.length, 2 * (ref + Math.min(longestModule, ints[2 * ref] >>> 8)));
      let checksum = file.writtenBytes(moduleRecord.kind);
      for (let word = 2 * ref; word < end; word++) checksum = (Math.imul(checksum, 0x01000193) + ints[word]) | 0;
      const id = this.moduleIds.idOf(ints[2 * ref + hashAt], ints[2 * ref + hashAt + 1], checksum);
      this.modules[id] ??= readModule(file, ref);
      this.seen[ref >>> 1] = 1 + id;
    }
    return this.seen[ref >>> 1] - 1;
  }
}

export function readModule(file: HostFile, ref: number): Module {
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
