/** Decodes the counters of a process. No other file knows what the fields of a counter record mean for each role. */
import type { Counter, CounterType, Timed } from "../../model/counters.ts";
import { lastSizeClass, sizeClassOf } from "../../model/sizes.ts";
import { wide, wordsOf } from "../host/fields.ts";
import type { HostProcess } from "../host/host-file.ts";
import {
  communicatorClass,
  counterRecord,
  counterRole,
  histogramBin,
  sizeStatistics,
  specialPeer,
  waited,
} from "../layout/calls.ts";
import type { Catalog } from "./catalog.ts";

const at = wordsOf(counterRecord);
const binAt = wordsOf(histogramBin);
const noBins: Timed[] = [];

/** The sizes of the single messages or calls of a counter. */
export interface SizeStatistics {
  readonly minBytes: number;
  readonly maxBytes: number;
  readonly sumOfSquaredBytes: number;
}

/**
 * One counter record, decoded. A large job has tens of millions, so the objects are used again for each rank: one is valid
 * only until the catalog decodes another rank, and only as long as its host file's memory is.
 */
export class RecordedCounter implements Counter {
  ref = 0;
  type!: CounterType;
  completedBy = -1;
  commClass = -1;
  /** A world rank or a `specialPeer`. */
  recordedPeer = -1;
  count = Number.NaN;
  seconds = Number.NaN;
  minSeconds = Number.NaN;
  maxSeconds = Number.NaN;
  bytes = Number.NaN;
  otherBytes = Number.NaN;
  bins = noBins;
  measuredWait: Timed | null = null;
  /** The ref of its `sizeStatistics` record, or 0 while its size has never changed. */
  private statistics = 0;
  /** The role, flags and size class of `type`. */
  private variant = -1;

  constructor(private readonly pool: CounterPool) {}

  /** Ranks tend to make their counters in the same order, so the type is often the one that this object had before. */
  read(ref: number, catalog: Catalog, senderBytes: number | undefined): void {
    const { file, info } = this.process;
    const { ints } = file;
    const start = 2 * ref;
    const count = wide(ints, start + at.count);
    const size = senderBytes === undefined ? wide(ints, start + at.size) : Math.ceil(senderBytes / count);
    const path = catalog.pathId(file, ints[start + at.path]);
    const variant = (ints[start + at.role] & 0xffff) | (Math.min(lastSizeClass, sizeClassOf(size)) << 16);
    if (variant !== this.variant || path !== this.type.path) {
      this.type = catalog.counterTypes.of(path, variant & 255, (variant >> 8) & 255, variant >> 16);
      this.variant = variant;
    }
    this.ref = ref;
    this.recordedPeer = ints[start + at.peer];
    this.count = count;
    this.seconds = wide(ints, start + at.ticks) * info.secondsPerTick;
    const shortest = wide(ints, start + at.minTicks);
    const longest = wide(ints, start + at.maxTicks);
    // A rank may have been stopped between counting its first call and noting that call's time.
    this.minSeconds = Math.min(shortest, longest) * info.secondsPerTick;
    this.maxSeconds = longest * info.secondsPerTick;
    this.bytes = this.type.unsized ? (senderBytes ?? Number.NaN) : size * count;
    this.otherBytes = this.type.transfers ? wide(ints, start + at.other) : 0;
    this.statistics = 0;
    this.bins = noBins;
    this.measuredWait = null;
  }

  addStatistics(ref: number): void {
    this.statistics = ref;
    if (!this.type.unsized) this.bytes = this.recordedBytes;
  }

  get peer(): number {
    return Math.max(-1, this.recordedPeer);
  }

  get hasUnnamedPeer(): boolean {
    return this.recordedPeer === specialPeer.outside || this.recordedPeer === specialPeer.overflow;
  }

  /** The size of the latest message or call, and of all those that its size statistics do not hold. */
  get latestBytes(): number {
    return this.field(at.size);
  }

  /** Its `bytes`, or for an `unsized` type those of its receive buffers. */
  get recordedBytes(): number {
    const earlier = this.statistics && this.process.file.u64(this.statistics, sizeStatistics.at.bytes);
    return this.latestBytes * this.latestCount + earlier;
  }

  get sentBytes(): number {
    return this.type.inward ? this.otherBytes : this.type.moves ? this.bytes : 0;
  }

  get receivedBytes(): number {
    return this.type.inward ? this.bytes : this.otherBytes;
  }

  get sizes(): SizeStatistics {
    const guessed = this.type.unsized && this.bytes !== this.recordedBytes;
    const latestBytes = guessed ? this.bytes / this.count : this.latestBytes;
    const latestCount = guessed ? this.count : this.latestCount;
    const squares = latestCount * latestBytes * latestBytes;
    if (latestCount === this.count) return { minBytes: latestBytes, maxBytes: latestBytes, sumOfSquaredBytes: squares };
    const { minBytes, maxBytes, sumOfSquares } = this.process.file.read(sizeStatistics, this.statistics);
    return {
      minBytes: latestCount > 0 ? Math.min(latestBytes, minBytes) : minBytes,
      maxBytes: latestCount > 0 ? Math.max(latestBytes, maxBytes) : maxBytes,
      sumOfSquaredBytes: squares + sumOfSquares,
    };
  }

  /** For a type that `sends`: the tag of the latest message, and when that was sent. */
  get latestTag(): number {
    return this.process.file.ints[2 * this.ref + at.via];
  }

  get latestSendTicks(): number {
    return this.field(at.other);
  }

  /** The record of its communicator class or file, or 0. */
  get classRef(): number {
    return this.process.file.ints[2 * this.ref + at.commClass];
  }

  /** The number of its communicator, if its class has only one; else -1. */
  get communicator(): number {
    const { classRef } = this;
    if (this.type.kind === "file") return -1;
    return this.commClass >= 0 && this.process.file.u64(classRef, communicatorClass.at.made) <= 1 ? this.commClass : -1;
  }

  /** Whether its record makes no sense. Only a request may lack a path: it was then posted during a pause. */
  get isDamaged(): boolean {
    const { recordedPeer, type } = this;
    if (type.path < 0) return type.isCall || this.process.file.ints[2 * this.ref + at.path] !== 0;
    const isPeer = recordedPeer >= specialPeer.overflow && recordedPeer < this.process.info.size;
    return !isPeer || this.count > Number.MAX_SAFE_INTEGER;
  }

  private get process(): HostProcess {
    return this.pool.process;
  }

  private get latestCount(): number {
    const earlier = this.statistics && this.process.file.u64(this.statistics, sizeStatistics.at.count);
    return Math.max(0, this.count - earlier);
  }

  private field(word: number): number {
    return wide(this.process.file.ints, 2 * this.ref + word);
  }
}

/** The counter objects of a catalog, and the process whose records they hold at present. */
interface CounterPool {
  process: HostProcess;
  readonly counters: RecordedCounter[];
  /** As many of them as that process has records. */
  inUse: readonly RecordedCounter[];
}

const pools = new WeakMap<Catalog, CounterPool>();

/** All the counter records of a process, in order of their refs. `senderBytes` has the bytes of unsized ones. */
export function decodeCounters(
  process: HostProcess,
  catalog: Catalog,
  senderBytes?: ReadonlyMap<number, number>,
): readonly RecordedCounter[] {
  const { file } = process;
  const { ints } = file;
  const refs = process.refs(counterRecord);
  const pool = pools.get(catalog) ?? { process, counters: [], inUse: [] };
  pools.set(catalog, pool);
  pool.process = process;
  while (pool.counters.length < refs.length) pool.counters.push(new RecordedCounter(pool));
  if (pool.inUse.length !== refs.length) pool.inUse = pool.counters.slice(0, refs.length);
  const counters = pool.inUse;
  // Most counters name the same completing call and communicator class as the last that named one.
  let viaRef = 0;
  let via = -1;
  let classRef = 0;
  let commClass = -1;
  for (let index = 0; index < refs.length; index++) {
    const counter = counters[index];
    const start = 2 * refs[index];
    counter.read(refs[index], catalog, senderBytes?.get(refs[index]));
    const ownVia = (ints[start + at.role] & 255) >= counterRole.receivedMessage ? ints[start + at.via] : 0;
    const ownClass = ints[start + at.commClass];
    if (ownVia !== 0 && ownVia !== viaRef) via = catalog.pathId(file, ownVia);
    if (ownClass !== 0 && ownClass !== classRef) commClass = catalog.communicators.classOf(process, ownClass);
    viaRef = ownVia || viaRef;
    classRef = ownClass || classRef;
    counter.completedBy = ownVia === 0 ? -1 : via;
    counter.commClass = ownClass === 0 ? -1 : commClass;
  }
  attachRecords(process, counters);
  return counters;
}

/** Gives each counter the records that point to it. */
function attachRecords(process: HostProcess, counters: readonly RecordedCounter[]): void {
  const { file, info } = process;
  const refs = process.refs(counterRecord);
  for (const ref of process.refs(sizeStatistics)) {
    counters[indexOfRef(refs, file.u32(ref, sizeStatistics.at.counter))]?.addStatistics(ref);
  }
  for (const ref of process.refs(histogramBin)) {
    const counter = counters[indexOfRef(refs, file.ints[2 * ref + binAt.counter])];
    const count = wide(file.ints, 2 * ref + binAt.count);
    const seconds = wide(file.ints, 2 * ref + binAt.ticks) * info.secondsPerTick;
    if (!counter || count === 0) continue;
    if (counter.bins === noBins) counter.bins = [{ count, seconds }];
    else counter.bins.push({ count, seconds });
  }
  for (const ref of process.refs(waited)) {
    const counter = counters[indexOfRef(refs, file.u32(ref, waited.at.counter))];
    const seconds = file.u64(ref, waited.at.ticks) * info.secondsPerTick;
    if (counter?.type.isCall) counter.measuredWait = { count: file.u64(ref, waited.at.count), seconds };
  }
}

/** A binary search among the ascending refs from `first` up to `end`. It gives -1 if `ref` is not there. */
export function indexOfRef(refs: ArrayLike<number>, ref: number, first = 0, end = refs.length): number {
  let low = first;
  for (let high = end; low < high; ) {
    const middle = (low + high) >> 1;
    if (refs[middle] < ref) low = middle + 1;
    else high = middle;
  }
  return low < end && refs[low] === ref ? low : -1;
}
