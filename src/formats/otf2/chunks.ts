/** The framing of OTF2's definition and event files: records in chunks, and integers of as few bytes as they need. */
import { closeSync, constants, openSync, writeSync } from "node:fs";

export const chunkBytes = 2 ** 18;
/** A chunk of definitions holds any one of them, and the largest lists every rank. */
export function definitionChunkBytes(ranks: number): number {
  return Math.ceil((5 * ranks + 2 ** 16) / chunkBytes) * chunkBytes;
}

/** A number is compressed and `null` undefined. A string ends in NUL. An array holds plain bytes. */
export type Value = number | null | string | readonly number[];

export const fileStart = [0x03, 0x42] as const;
export const fileEnd = [0x02, 0x01] as const;
const headerBytes = fileStart.length + 16;
export const emptyFileBytes = headerBytes + fileEnd.length;
const timestamp = { type: 5, bytes: 9 } as const;
const longLength = 0xff;
const undefinedValue = 0xff;

function widthOf(number: number): number {
  return number < 2 ** 32 ? (39 - Math.clz32(number)) >> 3 : 4 + widthOf(Math.floor(number / 2 ** 32));
}

function sizeOf(value: Value): number {
  if (typeof value === "number") return 1 + widthOf(value);
  return value === null ? 1 : typeof value === "string" ? Buffer.byteLength(value) + 1 : value.length;
}

export function u64(number: number): number[] {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(number));
  return [...bytes];
}

/** The file is not kept open, since a job may have more threads than a process may have files. */
function writeAt(path: string, bytes: Uint8Array, position: number): void {
  const descriptor = openSync(path, constants.O_WRONLY | constants.O_CREAT);
  try {
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(descriptor, bytes, done, bytes.length - done, position + done);
    }
  } finally {
    closeSync(descriptor);
  }
}

export interface Framing {
  readonly chunkBytes: number;
  /** Whether each chunk says which records it holds, as those of event files do. */
  readonly numbered: boolean;
}

export class ChunkFile {
  /** Events so far, or definitions. */
  records = 0;
  private readonly path: string;
  private readonly framing: Framing;
  /** What has not been written yet, up to `at`. It belongs at `position` in the file. */
  private readonly buffer: Buffer;
  private at = headerBytes;
  private position = 0;
  private chunkStart = 0;
  private firstInChunk = 1;
  private time = 0;
  private stamped = false;

  /** The buffer must hold any one record. */
  constructor(path: string, framing: Framing, buffer: Buffer) {
    this.path = path;
    this.framing = framing;
    this.buffer = buffer;
  }

  /** The time of the last event. */
  get latest(): number {
    return this.time;
  }

  define(type: number, values: readonly Value[]): void {
    this.record(type, values, true, undefined);
  }

  /** `hasLength` is false for the types of event that OTF2 writes without a length. */
  event(time: number, type: number, values: readonly Value[], hasLength: boolean): void {
    this.record(type, values, hasLength, Math.max(time, this.time));
  }

  close(): void {
    this.put(fileEnd);
    this.seal();
  }

  private record(type: number, values: readonly Value[], hasLength: boolean, time: number | undefined): void {
    let length = 0;
    for (const value of values) length += sizeOf(value);
    this.reserve(timestamp.bytes + 10 + length + fileEnd.length);
    if (time !== undefined && (time !== this.time || !this.stamped)) {
      this.buffer[this.at++] = timestamp.type;
      this.putBytes(time, 8);
      this.time = time;
      this.stamped = true;
    }
    this.buffer[this.at++] = type;
    if (hasLength) this.buffer[this.at++] = Math.min(length, longLength);
    if (length >= longLength) this.putBytes(length, 8);
    for (const value of values) this.put(value);
    this.records++;
  }

  private put(value: Value): void {
    if (typeof value === "number") {
      const width = widthOf(value);
      this.buffer[this.at++] = width;
      this.putBytes(value, width);
    } else if (value === null) this.buffer[this.at++] = undefinedValue;
    else if (typeof value === "string") this.at += this.buffer.write(`${value}\0`, this.at);
    else for (const byte of value) this.buffer[this.at++] = byte;
  }

  private putBytes(number: number, width: number): void {
    const high = Math.floor(number / 2 ** 32);
    for (let index = 0; index < width; index++)
      this.buffer[this.at++] = (index < 4 ? number : high) >>> (8 * (index & 3));
  }

  /** The rest of a chunk is left as a hole in the file, which reads as zeros. */
  private reserve(bytes: number): void {
    const chunkEnd = this.chunkStart + this.framing.chunkBytes;
    if (this.position + this.at + bytes > chunkEnd) {
      this.seal();
      this.chunkStart = chunkEnd;
      this.position = chunkEnd;
      this.at = headerBytes;
      this.firstInChunk = this.records + 1;
      this.stamped = false;
    } else if (this.at + bytes > this.buffer.length) this.flush();
  }

  /** A chunk's header counts its records, so it comes last. */
  private seal(): void {
    const [first, last] = this.framing.numbered ? [this.firstInChunk, this.records] : [1, 0];
    const header = Uint8Array.from([...fileStart, ...u64(first), ...u64(last)]);
    if (this.position === this.chunkStart) this.buffer.set(header);
    else writeAt(this.path, header, this.chunkStart);
    this.flush();
  }

  private flush(): void {
    writeAt(this.path, this.buffer.subarray(0, this.at), this.position);
    this.position += this.at;
    this.at = 0;
  }
}
