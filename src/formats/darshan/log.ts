/** Reads the header and the regions of a Darshan log. */
import { readSync } from "node:fs";
import { createInflate, type Inflate, inflateSync } from "node:zlib";
import { RankscopeError } from "../../model/error.ts";
import { checkpoint } from "../../model/progress.ts";
import { cutShort, damaged, type Input, tooLarge } from "../reading/input.ts";
import { commonHeader, compressions, type LogLayout, layouts, logMagic, slotOffset } from "./container.ts";

/** Of one region as it is stored. */
const mostRegionBytes = 2 ** 30;
/** A zlib stream that inflates to more than this is read in pieces. */
const mostAtOnce = 2 ** 22;

export interface Extent {
  readonly offset: number;
  readonly length: number;
}

/** Numbers in the byte order of the machine that wrote the log. */
export class Values {
  private readonly view: DataView;
  private readonly little: boolean;

  constructor(bytes: Uint8Array, little: boolean) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.little = little;
  }

  u32(at: number): number {
    return this.view.getUint32(at, this.little);
  }

  u64(at: number): number {
    return this.little ? this.u32(at) + 2 ** 32 * this.u32(at + 4) : 2 ** 32 * this.u32(at) + this.u32(at + 4);
  }

  f64(at: number): number {
    return this.view.getFloat64(at, this.little);
  }
}

/** Text up to its NUL. */
export function cString(bytes: Buffer, start: number, end = bytes.length): string {
  const nul = bytes.indexOf(0, start);
  return bytes.toString("utf8", start, nul < 0 ? end : Math.min(nul, end));
}

export class Log {
  readonly version: string;
  readonly layout: LogLayout;
  readonly little: boolean;
  readonly compression: (typeof compressions)[number];
  private readonly header: Values;
  private readonly input: Input;
  private readonly file: { readonly descriptor: number; readonly bytes: number };

  constructor(input: Input, descriptor: number, bytes: number) {
    this.input = input;
    this.file = { descriptor, bytes };
    const start = this.stored({ offset: 0, length: commonHeader.compression + 1 });
    this.version = cString(start, 0, commonHeader.magic);
    const layout = layouts.get(this.version);
    if (!layout) {
      const known = [...layouts.keys()].join(", ");
      throw new RankscopeError(`${input.path} is a Darshan log of version ${this.version}; rankscope reads ${known}.`);
    }
    this.layout = layout;
    this.little = start.readBigInt64LE(commonHeader.magic) === logMagic;
    this.compression = compressions[start[commonHeader.compression]];
    if (!this.compression) throw damaged(input, "its header names an unknown compression");
    this.header = new Values(this.stored({ offset: 0, length: layout.bytes }), this.little);
  }

  module(slot: number): Extent & { readonly version: number; readonly incomplete: boolean } {
    const { incomplete, moduleVersions } = this.layout;
    const lowWord = incomplete.at + (incomplete.bits === 64 && !this.little ? 4 : 0);
    return {
      ...this.extentAt(slotOffset(this.layout, slot)),
      version: this.header.u32(moduleVersions + 4 * slot),
      incomplete: ((this.header.u32(lowWord) >>> slot) & 1) === 1,
    };
  }

  /** The job region has no entry in the header: it ends where the next region begins. */
  job(): Extent {
    const entries = Array.from({ length: this.layout.slots + 1 }, (_, slot) => slotOffset(this.layout, slot - 1));
    const offsets = entries.map((at) => this.extentAt(at).offset).filter((offset) => offset >= this.layout.bytes);
    return { offset: this.layout.bytes, length: Math.min(this.file.bytes, ...offsets) - this.layout.bytes };
  }

  /** A region's contents, in pieces of bounded size. Each rank that wrote to it added a zlib stream of its own. */
  async *contents(extent: Extent): AsyncIterable<Buffer> {
    const stored = this.stored(extent);
    if (this.compression === "none") return yield stored;
    for (let at = 0; at < stored.length; ) {
      await checkpoint(this.input.watch, "Reading", at, stored.length);
      try {
        at += yield* inflateOne(stored.subarray(at));
      } catch (error) {
        if (!(error as NodeJS.ErrnoException).code?.startsWith("Z_")) throw error;
        throw damaged(this.input, `its compressed data at byte ${extent.offset + at} cannot be unpacked`);
      }
    }
  }

  checkHeld({ offset, length }: Extent): void {
    if (offset + length <= this.file.bytes) return;
    throw cutShort(this.input, `it has ${this.file.bytes} bytes where its header needs ${offset + length}`);
  }

  private extentAt(at: number): Extent {
    return { offset: this.header.u64(at), length: this.header.u64(at + 8) };
  }

  private stored({ offset, length }: Extent): Buffer {
    this.checkHeld({ offset, length });
    if (length > mostRegionBytes) throw tooLarge(this.input, "one compressed region", mostRegionBytes);
    const bytes = Buffer.alloc(length);
    readSync(this.file.descriptor, bytes, 0, length, offset);
    return bytes;
  }
}

/** Inflates the first stream of `stored`, and gives the number of bytes that it took up. */
async function* inflateOne(stored: Buffer): AsyncGenerator<Buffer, number> {
  let whole: { buffer: Buffer; engine: Inflate };
  try {
    whole = inflateSync(stored, { info: true, maxOutputLength: mostAtOnce }) as unknown as typeof whole;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_BUFFER_TOO_LARGE") throw error;
    const stream = createInflate({ chunkSize: mostAtOnce / 4 });
    stream.end(stored);
    yield* stream;
    return stream.bytesWritten;
  }
  yield whole.buffer;
  return whole.engine.bytesWritten;
}
