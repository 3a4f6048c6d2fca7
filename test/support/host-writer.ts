/**
 * Writes host files through the real layout, with made-up times: one tick is a nanosecond.
 *
 *   const host = new HostWriter("n1");
 *   host.rank(0, 2, { wall: 10 }).counter({ call: "MPI_Send halo.c:42 swap < main.c:7 main", role: "send", peer: 1, size: 8 });
 *   const run = writeRun(folder, [host]);
 */
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { recordTypes } from "../../src/record/layout/c-header.ts";
import * as calls from "../../src/record/layout/calls.ts";
import { chunk, header, hostFile, processRecord, processState, text } from "../../src/record/layout/host.ts";
import { label, region } from "../../src/record/layout/regions.ts";
import { sampledThread, sampleRecord, samplerRecord } from "../../src/record/layout/samples.ts";
import { thread } from "../../src/record/layout/state.ts";
import { type Fields, type RecordType, roundUp, type Struct, wordBytes } from "../../src/record/layout/struct.ts";
import { type RunRecord, runRecordText } from "../../src/record/storage/run-record.ts";

export type Given<F extends Fields> = { [Name in keyof F]?: number | bigint | string | Uint8Array };

/** Seconds since 1970 at which every rank returns from Init, unless it says otherwise. */
export const startedAt = 1_700_000_000;
/** The tick of that moment. Init takes a tenth of a second. */
export const startTicks = 10e9;
export const ticks = (seconds: number): number => Math.round(seconds * 1e9);
/** The tick that lies `seconds` after Init. */
export const at = (seconds: number): number => startTicks + ticks(seconds);

const hashOf = (key: string): bigint => createHash("sha1").update(key).digest().readBigUInt64LE();

export interface RankSpec {
  /** Seconds from Init to Finalize, or to the last heartbeat. */
  wall?: number;
  state?: keyof typeof processState;
  /** Any field of the process record. */
  process?: Given<typeof processRecord.fields>;
}

export interface CounterSpec {
  /** The function, then frames from the innermost: `MPI_Send halo.c:42 swap < main.c:7 main`. Or a path's ref. */
  call: string | number;
  role?: keyof typeof calls.counterRole;
  flags?: number;
  peer?: number;
  /** The ref of a `group`. */
  group?: number;
  /** The call that completed it, in the form of `call`. */
  via?: string | number;
  count?: number;
  seconds?: number;
  size?: number;
  other?: number;
}

export interface RegionSpec {
  /** The ref of a region. */
  parent?: number;
  count?: number;
  since?: number;
}

export class HostWriter {
  readonly name: string;
  private buffer = Buffer.alloc(2 ** 16);
  private end: number = hostFile.alignment;
  private attached = 0;

  constructor(name: string, values: Given<typeof header.fields> = {}) {
    this.name = name;
    const { magic, version, alignment } = hostFile;
    this.set(header, 0, { magic, version, headerBytes: alignment, onlineCpus: 128, host: name, ...values });
    for (const { kind, bytes } of recordTypes) this.buffer.writeUInt16LE(bytes, header.at.recordBytes + 2 * kind);
  }

  rank(rank: number, size: number, spec: RankSpec = {}): RankWriter {
    this.set(header, 0, { attached: ++this.attached, initialised: this.attached });
    return new RankWriter(this, rank, size, spec);
  }

  set<F extends Fields>(type: Struct<F>, ref: number, values: Given<F>): void {
    const { buffer } = this;
    for (const [name, value] of Object.entries(values)) {
      const [field, offset] = [type.fields[name], ref * wordBytes + type.at[name]];
      if (value === undefined) continue;
      if (typeof value === "string" || value instanceof Uint8Array) Buffer.from(value).copy(buffer, offset);
      else if (field === "f64") buffer.writeDoubleLE(Number(value), offset);
      else if (field === "f32") buffer.writeFloatLE(Number(value), offset);
      else if (field === "u8") buffer.writeUInt8(Number(value), offset);
      else if (field === "u16") buffer.writeUInt16LE(Number(value), offset);
      else if (field === "u64" || field === "i64") buffer.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)), offset);
      else buffer.writeInt32LE(Number(value) | 0, offset);
    }
  }

  /** Gives the ref of a new part of the file. */
  reserve(bytes: number): number {
    const start = this.end;
    this.end += bytes;
    if (this.end > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * this.end);
    this.set(header, 0, { chunkBytes: this.end - hostFile.alignment });
    return start / wordBytes;
  }

  bytes(): Buffer {
    return this.buffer.subarray(0, this.end);
  }
}

export class RankWriter {
  readonly host: HostWriter;
  /** The refs of its `process` record and of its first `thread`. */
  readonly ref: number;
  readonly thread: number;
  private chunk = { ref: 0, bytes: 0, used: 0, ordinal: -1 };
  private heldBytes = 0;
  busyTicks = 0;
  /** Refs by their records' content, and the reverse. */
  private readonly made = new Map<string, number>();
  private readonly keys = new Map<number, string>();

  constructor(host: HostWriter, rank: number, size: number, { wall = 10, state = "finished", process }: RankSpec) {
    this.host = host;
    const initEntered = at(-0.1);
    this.ref = this.add(processRecord, {
      ...{ rank, size, launcherRank: rank, launcherSize: size, pid: 1000 + rank, state: processState[state] },
      ...{ chunks: 1, threads: 1, handleBytes: 4, anySource: -2, procNull: -1, root: -3, anyTag: -1 },
      ...{ originTicks: initEntered, originRealtime: BigInt(startedAt * 10 - 1) * 100_000_000n, secondsPerTick: 1e-9 },
      ...{ initEntered, initLeft: startTicks, heartbeat: at(wall), timerTicks: 20, slowTicks: 2 ** 12 },
      finalizeEntered: state === "finished" || state === "finalizing" ? at(wall) : 0,
      finalizeLeft: state === "finished" ? at(wall + 0.05) : 0,
      ended: state === "aborted" || state === "exited" ? at(wall) : 0,
      ...process,
    });
    host.set(chunk, this.chunk.ref, { process: this.ref });
    this.thread = this.add(thread, { tid: 1000 + rank });
  }

  /** Appends any record. A trailing array is given as a string or as bytes. */
  add<F extends Fields>(type: RecordType<F>, values: Given<F>): number {
    const [last, field] = Object.entries(type.fields).at(-1) ?? [""];
    const tail = typeof field !== "string" && field?.[1] === 0 ? Buffer.byteLength((values[last] ?? "") as string) : 0;
    const bytes = Math.max(type.bytes, roundUp(type.at[last] + tail, wordBytes));
    if (this.chunk.used + bytes > this.chunk.bytes) this.startChunk(bytes);
    const ref = this.chunk.ref + this.chunk.used / wordBytes;
    this.host.set(type, ref, { head: type.kind + (bytes / wordBytes) * 256, ...values });
    this.chunk.used += bytes;
    this.host.set(chunk, this.chunk.ref, { used: this.chunk.used });
    return ref;
  }

  text(topic: number, value: string | Uint8Array): this {
    this.add(text, { topic, length: Buffer.byteLength(value), bytes: value });
    return this;
  }

  /** The name of a region, value or counter. */
  label(name: string): number {
    return this.add(label, { length: Buffer.byteLength(name), hash: hashOf(name), bytes: name });
  }

  /** A region that was open for `seconds` in all. `since` leaves it open, that far into the rank's unpaused time. */
  region(name: string, seconds: number, { parent = 0, count = 1, since }: RegionSpec = {}): number {
    const stamp = since === undefined ? 0 : ticks(since) + 1;
    return this.add(region, { label: this.label(name), parent, count, balance: ticks(seconds) - stamp, stamp });
  }

  /** A frame in a real program or library, as a link in a chain of callers. */
  frame(module: Given<typeof calls.moduleRecord.fields> & { name: string }, offset: number, caller = 0): number {
    const key = `${module.name} ${module.buildId} ${module.modifiedAt}`;
    const sizes = {
      length: Buffer.byteLength(module.name),
      buildIdLength: (module.buildId as Uint8Array)?.length ?? 0,
    };
    const ref = this.once(key, () => this.add(calls.moduleRecord, { hash: hashOf(key), ...sizes, ...module }));
    const chain = `${offset} ${key} < ${this.keys.get(caller)}`;
    return this.once(chain, () => this.add(calls.frame, { caller, module: ref, offset }));
  }

  /** The ref of a path. Frames that `call` spells out are source frames, which need no symbols. */
  path(call: string, { frame = 0, region = 0 } = {}): number {
    const [name, ...rest] = call.split(" ");
    const places = rest.length > 0 ? rest.join(" ").split(" < ") : [];
    const innermost = this.stack(places, frame);
    const called = this.once(name, () =>
      this.add(calls.functionRecord, { length: name.length, hash: hashOf(name), name }),
    );
    const key = `${name} at ${this.keys.get(innermost)} in ${this.regionKey(region)}`;
    return this.once(key, () =>
      this.add(calls.path, { function: called, frame: innermost, region, hash: hashOf(key) }),
    );
  }

  /** A communicator group of ranges [first, count, stride]. Those with the same `id` are one communicator. */
  group(
    id: number,
    name: string,
    ranges: number[][],
    values: Given<typeof calls.communicatorClass.fields> = {},
  ): number {
    const size = ranges.reduce((sum, [, count]) => sum + count, 0);
    const bytes = new Uint8Array(Int32Array.from(ranges.flat()).buffer);
    return this.add(calls.communicatorClass, {
      firstId: id,
      made: 1,
      size,
      localRanges: ranges.length,
      name,
      ranges: bytes,
      ...values,
    });
  }

  /** Calls of equal length. Their time is added to the thread's time in MPI, and to a histogram bin if they are slow. */
  counter({
    call,
    role = "call",
    peer = -1,
    via = 0,
    count = 1,
    seconds = 0,
    group = 0,
    ...rest
  }: CounterSpec): number {
    const isCall = calls.counterRole[role] < calls.counterRole.sentMessage;
    const each = isCall ? ticks(seconds / count) : 0;
    const refOf = (given: string | number): number => (typeof given === "number" ? given : this.path(given));
    const ref = this.add(calls.counterRecord, {
      path: refOf(call),
      via: refOf(via),
      commClass: group,
      ...{ role: calls.counterRole[role], peer, count, ticks: ticks(seconds), minTicks: each, maxTicks: each, ...rest },
    });
    if (each >= 2 ** 12) this.add(calls.histogramBin, { counter: ref, count, ticks: ticks(seconds) });
    if (isCall && !/^MPI_(Init|Finalize)\b/.test(`${call}`)) this.busyTicks += ticks(seconds);
    this.host.set(thread, this.thread, { busyTicks: this.busyTicks });
    return ref;
  }

  /** Samples of the main thread, running in frames that are spelled as in a path: `a.c:3 solve < a.c:9 main`. */
  sample(frames: string, seconds: number, totals: Given<typeof sampledThread.fields> = {}): number {
    this.once("sampler", () => {
      this.add(samplerRecord, { periodNanoseconds: 1e7 });
      return this.add(sampledThread, { calls: this.thread, ...totals });
    });
    const values = { hash: hashOf(frames), nanoseconds: ticks(seconds), count: Math.round(100 * seconds) };
    return this.add(sampleRecord, { frame: this.stack(frames.split(" < ")), ...values });
  }

  /** Leaves the first thread inside a call that it entered `since` seconds after Init. */
  inCall(call: string, since: number, values: Given<typeof thread.fields> = {}): this {
    this.host.set(thread, this.thread, { path: this.path(call), entered: at(since), ...values });
    return this;
  }

  private stack(places: readonly string[], outer = 0): number {
    return places.reduceRight((caller, place) => {
      const [file, line, symbol = "main"] = place.split(/[: ]/);
      return this.frame({ kind: calls.moduleKind.source, name: `${file}\0${symbol}` }, Number(line), caller);
    }, outer);
  }

  /** The hashes of a region's name and of its parents'. */
  private regionKey(ref: number): string {
    if (ref === 0) return "";
    const bytes = this.host.bytes();
    const [name, parent] = [region.at.label, region.at.parent].map((at) => bytes.readUInt32LE(ref * wordBytes + at));
    return `${this.regionKey(parent)}/${bytes.readBigUInt64LE(name * wordBytes + label.at.hash)}`;
  }

  private once(key: string, make: () => number): number {
    const ref = this.made.get(key) ?? make();
    this.made.set(key, ref);
    this.keys.set(ref, key);
    return ref;
  }

  private startChunk(room: number): void {
    const ordinal = this.chunk.ordinal + 1;
    const usual = Math.min(hostFile.mostChunkBytes, this.heldBytes / hostFile.chunkDivisor);
    const bytes = roundUp(Math.max(usual, chunk.bytes + room), hostFile.alignment);
    this.heldBytes += bytes;
    this.chunk = { ref: this.host.reserve(bytes), bytes, used: chunk.bytes, ordinal };
    this.host.set(chunk, this.chunk.ref, { magic: hostFile.chunkMagic, process: this.ref, bytes, ordinal });
    if (ordinal > 0) this.host.set(processRecord, this.ref, { chunks: ordinal + 1 });
  }
}

/** Writes the hosts as one job of the run in `folder`, and gives `folder`. */
export function writeRun(folder: string, hosts: HostWriter[], launch: Partial<RunRecord> = {}, job = "job"): string {
  mkdirSync(join(folder, "jobs", job), { recursive: true });
  writeFileSync(join(folder, "run.json"), runRecordText({ command: ["mpirun", "./app"], startedAt, ...launch }));
  for (const host of hosts) writeFileSync(join(folder, "jobs", job, `${host.name}.host`), host.bytes());
  return folder;
}
