/** A host file in memory: its processes, and their records by ref. Nothing here trusts the bytes. */

import { recordTypes } from "../layout/c-header.ts";
import { frame, functionRecord, moduleRecord, path } from "../layout/calls.ts";
import { chunk, header, hostFile, processRecord, text } from "../layout/host.ts";
import { type Fields, type RecordType, type Struct, wordBytes } from "../layout/struct.ts";
import { newerFormat } from "../storage/run-record.ts";
import { chunkWords, kindSet, listRecords } from "./chunks.ts";
import { readScalars, type Values } from "./fields.ts";

export type { Values };
export type ProcessInfo = Values<typeof processRecord.fields>;

/** A version above this is damage, not the future. */
const lastPlausibleVersion = 255;

/**
 * Half of all records are of these kinds, and are nearly always reached through refs. So they are listed only when
 * asked for.
 */
const linked: readonly RecordType[] = [functionRecord, moduleRecord, frame, path];
const usualKinds = kindSet(recordTypes.filter((type) => !linked.includes(type)).map(({ kind }) => kind));

const [chunkMagicLow, chunkMagicHigh] = new Int32Array(BigUint64Array.of(hostFile.chunkMagic).buffer);

/** Taken out of the layout once, as it is read for every function and module of every rank. */
const recordBytesAt = header.at.recordBytes;

const none: readonly number[] = [];

export class HostProcess {
  readonly file: HostFile;
  readonly ref: number;
  readonly info: ProcessInfo;
  /** The refs of its chunks. */
  readonly chunks: number[] = [];
  /** Made on first use, which also brings the records into the processor's cache just as they are needed. */
  private byKind: number[][] | null = null;
  private cut = false;

  constructor(file: HostFile, ref: number) {
    this.file = file;
    this.ref = ref;
    this.info = file.read(processRecord, ref);
  }

  /** Some of its records are lost or unreadable. */
  get damaged(): boolean {
    this.byKind ??= this.listUsual();
    return this.cut || this.chunks.length < this.info.chunks;
  }

  /** Its records of one type, oldest first. Each is whole. */
  refs({ kind }: RecordType): readonly number[] {
    this.byKind ??= this.listUsual();
    if (usualKinds[kind] === 0 && !this.byKind[kind])
      listRecords(this.file.ints, this.chunks, kindSet([kind]), this.byKind);
    return this.byKind[kind] ?? none;
  }

  /** Lets go of its lists of records, which would otherwise outlive several garbage collections. `refs` makes them again. */
  releaseLists(): void {
    this.byKind = null;
  }

  private listUsual(): number[][] {
    const byKind: number[][] = [];
    this.cut = !listRecords(this.file.ints, this.chunks, usualKinds, byKind);
    return byKind;
  }

  /** The bytes of its `text` records on one `textTopic`. */
  texts(topic: number): Buffer[] {
    const { file } = this;
    const found: Buffer[] = [];
    for (const ref of this.refs(text)) {
      if (file.u32(ref, text.at.topic) === topic)
        found.push(file.tail(text, ref, text.at.bytes, file.u32(ref, text.at.length)));
    }
    return found;
  }

  /** The time of day at `ticks`, in seconds since 1970. */
  timeOf(ticks: number): number {
    return this.info.originRealtime / 1e9 + (ticks - this.info.originTicks) * this.info.secondsPerTick;
  }
}

/** Fields are read by their record's ref and their offset in it: `file.u32(ref, counterRecord.at.path)`. */
export class HostFile {
  readonly name: string;
  readonly bytes: Buffer;
  /** The same bytes, for loops that cannot afford a call. */
  readonly words: Uint32Array;
  readonly ints: Int32Array;
  readonly host: string;
  /** `null` if the header is damaged. */
  readonly header: Values<typeof header.fields> | null;
  /** In the order in which they attached, also those whose Init never returned (rank -1). */
  readonly processes: HostProcess[] = [];
  /** Something was lost, and it is not known which process it belonged to. */
  damaged = false;
  private readonly view: DataView;

  /** `bytes` must start at a multiple of 8 in its buffer. */
  constructor(name: string, bytes: Buffer) {
    this.name = name;
    this.bytes = bytes;
    this.words = new Uint32Array(bytes.buffer, bytes.byteOffset, Math.floor(bytes.length / 4));
    this.ints = new Int32Array(bytes.buffer, bytes.byteOffset, this.words.length);
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.header = this.readHeader();
    this.host = (this.header && this.chars(0, header.at.host, header.fields.host[1])) || name.replace(/\.host$/, "");
    this.findChunks();
    this.damaged ||= this.header === null || this.header.attached > this.processes.length;
  }

  u8(ref: number, at: number): number {
    return this.bytes[ref * wordBytes + at];
  }

  u32(ref: number, at: number): number {
    return this.words[ref * 2 + (at >> 2)];
  }

  i32(ref: number, at: number): number {
    return this.ints[ref * 2 + (at >> 2)];
  }

  u64(ref: number, at: number): number {
    const index = ref * 2 + (at >> 2);
    return this.words[index] + this.words[index + 1] * 2 ** 32;
  }

  exact(ref: number, at: number): bigint {
    return this.view.getBigUint64(ref * wordBytes + at, true);
  }

  f64(ref: number, at: number): number {
    return this.view.getFloat64(ref * wordBytes + at, true);
  }

  /** A field of fixed size. It shares the file's memory. */
  span(ref: number, at: number, size: number): Buffer {
    return this.bytes.subarray(ref * wordBytes + at, ref * wordBytes + at + size);
  }

  /** Text in a field of fixed size, up to its first NUL. */
  chars(ref: number, at: number, size: number): string {
    const start = ref * wordBytes + at;
    let end = start;
    while (end < start + size && this.bytes[end]) end++;
    return this.bytes.toString("utf8", start, end);
  }

  /** The trailing array that starts at `at`, cut to `length` bytes and to its record. It shares the file's memory. */
  tail(type: RecordType, ref: number, at: number, length = Number.POSITIVE_INFINITY): Buffer {
    const written = this.writtenBytes(type.kind);
    const start = ref * wordBytes + (written > type.bytes ? written : at);
    return this.bytes.subarray(start, Math.min(start + length, (ref + (this.u32(ref, 0) >>> 8)) * wordBytes));
  }

  /** The size of a kind without its trailing array, before which a later writer may have put more fields. */
  writtenBytes(kind: number): number {
    return this.header ? this.view.getUint16(recordBytesAt + 2 * kind, true) : 0;
  }

  /** Ask this before following a ref that was read from a record. It is false for 0. */
  holds(type: RecordType, ref: number): boolean {
    const { ints } = this;
    const words = type.bytes >> 3;
    if (!(ref > 0 && ref <= (ints.length >> 1) - words)) return false;
    const head = ints[ref << 1];
    return (head & 255) === type.kind && head >>> 8 >= words;
  }

  /** All scalar fields at once. It makes an object, so keep it out of loops over counters. */
  read<F extends Fields>(type: Struct<F>, ref: number): Values<F> {
    return readScalars(type, this.view, ref * wordBytes);
  }

  private readHeader(): HostFile["header"] {
    if (this.bytes.length < header.bytes || this.exact(0, header.at.magic) !== hostFile.magic) return null;
    const found = this.read(header, 0);
    if (found.version <= hostFile.version) return found;
    if (found.version > lastPlausibleVersion) return null;
    throw newerFormat(this.name, found.version, hostFile.version);
  }

  /** Goes by the magic numbers and not by the chunks' lengths, so that one bad length hides no other chunk. */
  private findChunks(): void {
    const { ints } = this;
    const owners = new Map<number, HostProcess>();
    const step = (hostFile.alignment / wordBytes) | 0;
    let chunkEnd = (this.header?.headerBytes ?? 0) / wordBytes;
    for (let ref = step; 2 * (ref + chunkWords) <= ints.length; ref += step) {
      if (ints[2 * ref] === chunkMagicLow && ints[2 * ref + 1] === chunkMagicHigh) {
        chunkEnd = ref + this.u32(ref, chunk.at.bytes) / wordBytes;
        this.ownerOf(ref, owners)?.chunks.push(ref);
      } else this.damaged ||= ints[2 * ref] !== 0 && ref >= chunkEnd;
    }
  }

  private ownerOf(ref: number, owners: Map<number, HostProcess>): HostProcess | undefined {
    if (this.u32(ref, chunk.at.used) <= chunk.bytes) return owners.get(this.u32(ref, chunk.at.process));
    const first = ref + chunkWords;
    if (this.holds(processRecord, first)) {
      const process = new HostProcess(this, first);
      owners.set(first, process);
      this.processes.push(process);
      return process;
    }
    const owner = owners.get(this.u32(ref, chunk.at.process));
    this.damaged ||= !owner;
    return owner;
  }
}
