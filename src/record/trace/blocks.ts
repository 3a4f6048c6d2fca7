/** Finds each thread's blocks: the copies in its host's trace file, and last the one in the host file. */
import type { Files } from "../files.ts";
import type { HostFile } from "../host-file.ts";
import { traceBlock, traceConstants } from "../layout/trace.ts";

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

/** Gives the units of one block after another, then `"end"`. Each is valid until the next is asked for. */
export type BlockReader = () => Uint16Array | "end" | "damage";

export class TraceFile {
  private readonly files: Files;
  private readonly host: HostFile;
  private readonly name: string;
  /** By block and ordinal, where the copy lies. */
  private readonly copies = new Map<number, Map<number, number>>();

  /** `bytes` is the size of the trace file, and 0 if no block was ever full. */
  constructor(files: Files, host: HostFile, bytes: number) {
    this.files = files;
    this.host = host;
    this.name = traceFileName(host.name);
    const head = new Uint32Array(at.pollsEntered / 4);
    for (let position = 0; position + blockBytes <= bytes; position += blockBytes) {
      files.read(this.name, new Uint8Array(head.buffer), position);
      const self = head[at.self / 4];
      const copies = this.copies.get(self) ?? new Map<number, number>();
      this.copies.set(self, copies.set(head[at.ordinal / 4], position));
    }
  }

  bytesOf(block: number): number {
    const copies = Math.min(this.host.u32(block, at.ordinal), this.copies.get(block)?.size ?? 0);
    return copies * blockBytes + 2 * Math.min(mostUnits, this.host.u32(block, at.used));
  }

  /** Copies that are newer than the host file are left out: it lacks their cells, and the profile their calls. */
  reader(block: number): BlockReader {
    const { host } = this;
    const last = host.u32(block, at.ordinal);
    let next = 0;
    let buffer: Int32Array | undefined;
    return () => {
      const ordinal = next++;
      if (ordinal > last) return "end";
      if (ordinal === last) {
        const bytes = host.tail(traceBlock, block, at.units);
        const used = host.u32(block, at.used);
        return 2 * used > bytes.length || bytes.byteOffset % 2
          ? "damage"
          : new Uint16Array(bytes.buffer, bytes.byteOffset, used);
      }
      buffer ??= new Int32Array(blockBytes / 4);
      return this.readCopy(this.copies.get(block)?.get(ordinal), buffer) ?? "damage";
    };
  }

  private readCopy(position: number | undefined, words: Int32Array): Uint16Array | undefined {
    if (position === undefined) return undefined;
    const whole = this.files.read(this.name, new Uint8Array(words.buffer), position) === blockBytes;
    const used = words[at.used / 4] >>> 0;
    if (!whole || used > mostUnits || checksumOf(words) !== words[at.checksum / 4]) return undefined;
    return new Uint16Array(words.buffer, at.units, used);
  }
}
