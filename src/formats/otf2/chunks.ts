/** The framing of OTF2's definition and event files: records in chunks, and integers of as few bytes as they need. */
import { appendFile } from "node:fs/promises";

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

export class ChunkFile {
  /** Events so far, or definitions. */
  records = 0;
  private readonly path: string;
  private readonly chunkBytes: number;
  private readonly numbered: boolean;
  private readonly full: Buffer[] = [];
  /** It grows up to a whole chunk, since a job may have very many short files. */
  private chunk = Buffer.alloc(256);
  private at = headerBytes;
  private firstInChunk = 1;
  private time = 0;
  private stamped = false;

  /** Only the chunks of event files are `numbered`. */
  constructor(path: string, bytes: number, numbered: boolean) {
    this.path = path;
    this.chunkBytes = bytes;
    this.numbered = numbered;
  }

  /** The time of the last event. */
  get latest(): number {
    return this.time;
  }

  get hasFullChunks(): boolean {
    return this.full.length > 0;
  }

  define(type: number, values: readonly Value[]): void {
    this.record(type, values, true, undefined);
  }

  /** Some types of event have no length. */
  event(time: number, type: number, values: readonly Value[], hasLength: boolean): void {
    this.record(type, values, hasLength, Math.max(time, this.time));
  }

  async flush(): Promise<void> {
    for (const chunk of this.full.splice(0)) await appendFile(this.path, chunk);
  }

  async close(): Promise<void> {
    this.put(fileEnd);
    this.seal(this.at);
    await this.flush();
  }

  private record(type: number, values: readonly Value[], hasLength: boolean, time: number | undefined): void {
    let length = 0;
    for (const value of values) length += sizeOf(value);
    this.makeRoom(timestamp.bytes + 10 + length + fileEnd.length);
    if (time !== undefined && (time !== this.time || !this.stamped)) {
      this.chunk[this.at++] = timestamp.type;
      this.putBytes(time, 8);
      this.time = time;
      this.stamped = true;
    }
    this.chunk[this.at++] = type;
    if (hasLength) this.chunk[this.at++] = Math.min(length, longLength);
    if (length >= longLength) this.putBytes(length, 8);
    for (const value of values) this.put(value);
    this.records++;
  }

  private put(value: Value): void {
    if (typeof value === "number") {
      const width = widthOf(value);
      this.chunk[this.at++] = width;
      this.putBytes(value, width);
    } else if (value === null) this.chunk[this.at++] = undefinedValue;
    else if (typeof value === "string") this.at += this.chunk.write(value, this.at) + 1;
    else for (const byte of value) this.chunk[this.at++] = byte;
  }

  private putBytes(number: number, width: number): void {
    const high = Math.floor(number / 2 ** 32);
    for (let index = 0; index < width; index++)
      this.chunk[this.at++] = (index < 4 ? number : high) >>> (8 * (index & 3));
  }

  private makeRoom(bytes: number): void {
    if (this.at + bytes > this.chunkBytes) {
      this.seal(this.chunkBytes);
      this.chunk = Buffer.alloc(this.chunk.length);
    }
    if (this.at + bytes <= this.chunk.length) return;
    this.chunk = Buffer.concat([this.chunk], Math.min(this.chunkBytes, 2 * (this.at + bytes)));
  }

  private seal(bytes: number): void {
    const [first, last] = this.numbered ? [this.firstInChunk, this.records] : [1, 0];
    this.chunk.set([...fileStart, ...u64(first), ...u64(last)]);
    this.full.push(Buffer.concat([this.chunk], bytes));
    this.at = headerBytes;
    this.firstInChunk = this.records + 1;
    this.stamped = false;
  }
}
