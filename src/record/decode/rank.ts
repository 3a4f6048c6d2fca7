/** One rank, decoded: the view of it that the profile, the live snapshot and the trace are all made from. */
import type { Counter, RankCounters } from "../../model/counters.ts";
import type { HostProcess, ProcessInfo, Values } from "../host/host-file.ts";
import { isAlive, isInCall, lastTicks } from "../host/liveness.ts";
import { counterRole } from "../layout/calls.ts";
import { processConstants, processFlag, processRecord } from "../layout/host.ts";
import { thread } from "../layout/state.ts";
import type { Job } from "../storage/job.ts";
import type { Catalog } from "./catalog.ts";
import { decodeCounters, type RecordedCounter } from "./counters.ts";

export interface RankThread {
  readonly ref: number;
  readonly record: Values<typeof thread.fields>;
  readonly inCall: boolean;
  /** The path of the call that it is in, or of its last; -1 if that was paused or excluded. */
  readonly path: number;
}

/** A counter, or a call in progress that stands in for one. */
export type RankCounter = Counter & Pick<RecordedCounter, "sentBytes" | "receivedBytes" | "sizes">;

/** What a call in progress has in common with any other: it has not been counted, and has moved nothing yet. */
const uncounted = {
  count: 0,
  peer: -1,
  hasUnnamedPeer: false,
  completedBy: -1,
  commClass: -1,
  bytes: 0,
  otherBytes: 0,
  sentBytes: 0,
  receivedBytes: 0,
  sizes: { minBytes: 0, maxBytes: 0, sumOfSquaredBytes: 0 },
  bins: [],
  measuredWait: null,
} as const;

function isCounted(counter: RecordedCounter): boolean {
  return counter.count > 0 && counter.type.path >= 0 && !counter.isDamaged;
}

/** It is valid only until its catalog decodes another rank, and while its host file is. Ticks are on the host's clock. */
export class DecodedRank implements RankCounters {
  readonly rank: number;
  readonly info: ProcessInfo;
  readonly slowSeconds: number;
  readonly measuresReceives: boolean;
  readonly measuresCollectives: boolean;
  /** Every counter record, also those that have counted nothing, lack a path or are damaged. */
  readonly records: readonly RecordedCounter[];
  /** The records that have counted something at a known path. */
  readonly counted: readonly RecordedCounter[];
  /** The number of calls that they have counted. */
  readonly calls: number;
  /** The counted records, and then the calls in progress. A reader of one region narrows this list. */
  counters: readonly RankCounter[];
  /** In order of their first MPI call. */
  readonly threads: readonly RankThread[];
  /** Some of its records are lost, or make no sense and were left out. */
  readonly damaged: boolean;
  /** Its last sign of life, which is the return of Finalize if it got there. */
  readonly lastTicks: number;
  /** The end of its wall time, which starts at `info.initLeft`. */
  readonly endTicks: number;
  /** Since when some thread has been in a call whose time has not been counted yet; `endTicks` if none is. */
  readonly busySince: number;

  constructor(
    private readonly job: Job,
    catalog: Catalog,
    readonly process: HostProcess,
    senderBytes?: ReadonlyMap<number, number>,
  ) {
    const { file, info } = process;
    this.rank = info.rank;
    this.info = info;
    this.slowSeconds = info.slowTicks * info.secondsPerTick;
    this.measuresReceives = this.hasFlag(processFlag.probedReceives);
    this.measuresCollectives = this.hasFlag(processFlag.probedCollectives);
    this.lastTicks = lastTicks(job, process);
    this.endTicks = Math.max(info.initLeft, info.finalizeEntered || this.lastTicks);
    this.records = decodeCounters(process, catalog, senderBytes);
    let allCounted = true;
    let calls = 0;
    for (const counter of this.records) {
      if (!isCounted(counter)) allCounted = false;
      else if (counter.type.isCall) calls += counter.count;
    }
    this.calls = calls;
    this.counted = allCounted ? this.records : this.records.filter(isCounted);
    this.damaged =
      process.damaged || (!allCounted && this.records.some(({ count, isDamaged }) => count > 0 && isDamaged));
    this.threads = process.refs(thread).map((ref) => {
      const record = file.read(thread, ref);
      return { ref, record, inCall: isInCall(file, ref), path: catalog.pathId(file, record.path) };
    });
    const busy = this.threads.filter(({ inCall, record }) => inCall && record.path !== 0);
    const inProgress = busy.flatMap(({ path, record }) => {
      const seconds = this.secondsBetween(record.entered, this.lastTicks);
      const type = catalog.counterTypes.of(path, counterRole.call, 0, 0);
      return path < 0 || seconds === 0
        ? []
        : [{ ...uncounted, type, seconds, minSeconds: seconds, maxSeconds: seconds }];
    });
    this.counters = inProgress.length > 0 ? [...this.counted, ...inProgress] : this.counted;
    const entered = Math.min(...busy.map(({ record }) => record.entered));
    this.busySince = Math.min(this.endTicks, Math.max(entered, this.countedUpTo(), info.initLeft));
  }

  get wallSeconds(): number {
    return this.secondsBetween(this.info.initLeft, this.endTicks);
  }

  /** The part of the wall time in which any thread was in MPI. */
  get mpiSeconds(): number {
    const busyTicks = this.threads.reduce((sum, { record }) => sum + record.busyTicks, 0);
    return Math.min(this.wallSeconds, this.secondsBetween(this.busySince, busyTicks + this.endTicks));
  }

  /** `now` is in seconds since 1970. */
  isAlive(now?: number): boolean {
    return isAlive(this.job, this.process, now);
  }

  /** Whether it has any of these `processFlag` bits. */
  hasFlag(flags: number): boolean {
    return (this.info.flags & flags) !== 0;
  }

  /** Never below 0. */
  secondsBetween(startTicks: number, endTicks: number): number {
    return Math.max(0, endTicks - startTicks) * this.info.secondsPerTick;
  }

  /** Threads that have returned have already counted the time in which their calls overlapped with those in progress. */
  private countedUpTo(): number {
    if (!this.hasFlag(processFlag.threadMultiple)) return 0;
    const inside = this.process.file.exact(this.process.ref, processRecord.at.inside);
    return this.info.originTicks + Number(inside >> BigInt(processConstants.insideBits));
  }
}
