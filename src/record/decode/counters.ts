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

/** A view of one counter record. It reads from the host file's memory, so it is valid only as long as that is. */
export class RecordedCounter implements Counter {
  bins = noBins;
  measuredWait: Timed | null = null;
  /** The ref of its `sizeStatistics` record, or 0 while its size has never changed. */
  statistics = 0;
  /** For an `unsized` type: its bytes as the sender counted them. */
  senderBytes = Number.NaN;

  constructor(
    private readonly process: HostProcess,
    private readonly ints: Int32Array,
    readonly ref: number,
    readonly type: CounterType,
    readonly completedBy: number,
    readonly commClass: number,
  ) {}

  get count(): number {
    return this.field(at.count);
  }

  get seconds(): number {
    return this.field(at.ticks) * this.process.info.secondsPerTick;
  }

  /** A rank may have been stopped between counting its first call and noting that call's time. */
  get minSeconds(): number {
    return Math.min(this.field(at.minTicks) * this.process.info.secondsPerTick, this.maxSeconds);
  }

  get maxSeconds(): number {
    return this.field(at.maxTicks) * this.process.info.secondsPerTick;
  }

  /** A world rank or a `specialPeer`. */
  get recordedPeer(): number {
    return this.ints[2 * this.ref + at.peer];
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

  get bytes(): number {
    return this.type.unsized ? this.senderBytes : this.recordedBytes;
  }

  get recordedBytes(): number {
    if (this.statistics === 0) return this.latestBytes * this.count;
    return this.latestBytes * this.latestCount + this.process.file.u64(this.statistics, sizeStatistics.at.bytes);
  }

  get otherBytes(): number {
    return this.type.transfers ? this.field(at.other) : 0;
  }

  get sentBytes(): number {
    return this.type.inward ? this.otherBytes : this.type.moves ? this.bytes : 0;
  }

  get receivedBytes(): number {
    return this.type.inward ? this.bytes : this.otherBytes;
  }

  get sizes(): SizeStatistics {
    const guessed = this.type.unsized && this.senderBytes !== this.recordedBytes;
    const latestBytes = guessed ? this.senderBytes / this.count : this.latestBytes;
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
    return this.ints[2 * this.ref + at.via];
  }

  get latestSendTicks(): number {
    return this.field(at.other);
  }

  /** The record of its communicator class or file, or 0. */
  get classRef(): number {
    return this.ints[2 * this.ref + at.commClass];
  }

  /** The number of its communicator, if its class has only one; else -1. */
  get communicator(): number {
    const { classRef } = this;
    if (this.type.called.kind === "file") return -1;
    return this.commClass >= 0 && this.process.file.u64(classRef, communicatorClass.at.made) <= 1 ? this.commClass : -1;
  }

  /** Whether its record makes no sense. Only a request may lack a path: it was then posted during a pause. */
  get isDamaged(): boolean {
    const { recordedPeer, type } = this;
    if (type.path < 0) return type.isCall || this.ints[2 * this.ref + at.path] !== 0;
    const isPeer = recordedPeer >= specialPeer.overflow && recordedPeer < this.process.info.size;
    return !isPeer || this.count > Number.MAX_SAFE_INTEGER;
  }

  private get latestCount(): number {
    const earlier = this.statistics && this.process.file.u64(this.statistics, sizeStatistics.at.count);
    return Math.max(0, this.count - earlier);
  }

  private field(word: number): number {
    return wide(this.ints, 2 * this.ref + word);
  }
}

/** All the counter records of a process, in order of their refs. `senderBytes` has the bytes of unsized ones. */
export function decodeCounters(
  process: HostProcess,
  catalog: Catalog,
  senderBytes?: ReadonlyMap<number, number>,
): RecordedCounter[] {
  const { file } = process;
  const { ints } = file;
  const counters: RecordedCounter[] = [];
  for (const ref of process.refs(counterRecord)) {
    const role = ints[2 * ref + at.role] & 255;
    const flags = (ints[2 * ref + at.role] >> 8) & 255;
    const sent = senderBytes?.get(ref);
    const size = sent === undefined ? wide(ints, 2 * ref + at.size) : Math.ceil(sent / wide(ints, 2 * ref + at.count));
    const sizeClass = Math.min(lastSizeClass, sizeClassOf(size));
    const type = catalog.counterTypes.of(catalog.pathId(file, ints[2 * ref + at.path]), role, flags, sizeClass);
    const completedBy = role >= counterRole.receivedMessage ? catalog.pathId(file, ints[2 * ref + at.via]) : -1;
    const commClass = catalog.communicators.classOf(process, ints[2 * ref + at.commClass]);
    counters.push(new RecordedCounter(process, ints, ref, type, completedBy, commClass));
    if (sent !== undefined) counters[counters.length - 1].senderBytes = sent;
  }
  attachRecords(process, counters);
  return counters;
}

/** Gives each counter the records that point to it. */
function attachRecords(process: HostProcess, counters: readonly RecordedCounter[]): void {
  const { file, info } = process;
  const refs = process.refs(counterRecord);
  for (const ref of process.refs(sizeStatistics)) {
    const counter = counters[indexOfRef(refs, file.u32(ref, sizeStatistics.at.counter))];
    if (counter) counter.statistics = ref;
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
