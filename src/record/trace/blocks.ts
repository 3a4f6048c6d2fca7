/** Finds each thread's blocks: the copies in its host's trace file, and last the one in the host file. */
import type { Slabs } from "../../model/slabs.ts";
import type { HostFile } from "../host/host-file.ts";
import { traceBlock, traceConstants } from "../layout/trace.ts";
import type { Files } from "../storage/files.ts";

const { blockBytes } = traceConstants;
const { at } = traceBlock;
const mostUnits = (blockBytes - at.units) / 2;

export function traceFileName(hostFileName: string): string {
  return hostFileName.replace(/\.host$/, ".trace");
}

/** What a copy's `checksum` must be. */
export function checksumOf(words: Int32Array): number {
  let sum = -words[at.checksum / 4] | 0;
  for (let index = 0; index < words.length; index++) sum = (sum + words[index]) | 0;
  return sum;
}

/** What is kept of a thread's block in the host file. */
export interface LastBlock {
  readonly ref: number;
  /** The number of copies that came before it. */
  readonly ordinal: number;
  readonly units: Uint16Array | "damage";
}

export function lastBlockAt(host: HostFile, ref: number, slabs: Slabs): LastBlock {
  const [ordinal, used] = [host.u32(ref, at.ordinal), host.u32(ref, at.used)];
  const bytes = host.tail(traceBlock, ref, at.units);
  if (2 * used > bytes.length || bytes.byteOffset % 2) return { ref, ordinal, units: "damage" };
  const units = slabs.take(Uint16Array, used);
  units.set(new Uint16Array(bytes.buffer, bytes.byteOffset, used));
  return { ref, ordinal, units };
}

/** The copies of one host's full blocks. */
export class TraceFile {
  private readonly files: Files;
  private readonly name: string;
  /** By block and ordinal, where the copy lies. */
  private readonly copies = new Map<number, Map<number, number>>();

  /** `bytes` is the size of the file, and 0 if no block was ever full. */
  constructor(files: Files, name: string, bytes: number) {
    this.files = files;
    this.name = name;
    const head = new Uint32Array(at.pollsEntered / 4);
    for (let position = 0; position + blockBytes <= bytes; position += blockBytes) {
      files.read(name, new Uint8Array(head.buffer), position);
      const self = head[at.self / 4];
      const copies = this.copies.get(self) ?? new Map<number, number>();
      this.copies.set(self, copies.set(head[at.ordinal / 4], position));
    }
  }

  bytesUpTo({ ref, ordinal, units }: LastBlock): number {
    const copies = Math.min(ordinal, this.copies.get(ref)?.size ?? 0);
    return copies * blockBytes + (units === "damage" ? 0 : units.byteLength);
  }

  /**
   * The units of one of a thread's blocks, read into the `spent` ones of the block before. Copies that are newer than
   * the host file are left out: it lacks their counters, and the profile their calls.
   */
  unitsOf(last: LastBlock, ordinal: number, spent: Uint16Array): Uint16Array | "end" | "damage" {
    if (ordinal >= last.ordinal) return ordinal === last.ordinal ? last.units : "end";
    const position = this.copies.get(last.ref)?.get(ordinal);
    if (position === undefined) return "damage";
    const words = ordinal === 0 ? new Int32Array(blockBytes / 4) : new Int32Array(spent.buffer);
    const whole = this.files.read(this.name, new Uint8Array(words.buffer), position) === blockBytes;
    const used = words[at.used / 4] >>> 0;
    if (!whole || used > mostUnits || checksumOf(words) !== words[at.checksum / 4]) return "damage";
    return new Uint16Array(words.buffer, at.units, used);
  }
}
