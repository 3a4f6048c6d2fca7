/** Takes from a host file the little that its threads' cursors need, so that the file itself can be let go. */
import { sumOf } from "../../model/lists.ts";
import type { Slabs } from "../../model/slabs.ts";
import { TableBuilder } from "../../model/table.ts";
import { none } from "../../model/trace.ts";
import type { JobDecoder } from "../decode/job.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { HostProcess } from "../host/host-file.ts";
import { lastSign } from "../host/liveness.ts";
import { counterRecord } from "../layout/calls.ts";
import { region } from "../layout/regions.ts";
import { traceBlock, traceState, traceStop } from "../layout/trace.ts";
import { type LastBlock, lastBlockAt, type TraceFile } from "./blocks.ts";
import { type HostTiming, timingOf } from "./clocks.ts";
import type { CounterKinds } from "./counter-kinds.ts";
import { type Ending, openPolls, plainEnding } from "./ending.ts";

const mostShift = 16;
/** Stands for the first thread of a rank whose record of it is lost. */
const noThread = { ref: 0, inCall: false, path: -1, record: { entered: 0 } };

/** `kind` is an index into the job's kinds of counters. */
const counterSchema = { ref: "index", kind: "index", peer: "index" } as const;

/** One thread's record. Times are the host's ticks. */
export interface Stream {
  readonly host: TracedHost;
  readonly rank: number;
  readonly thread: number;
  readonly cancels: boolean;
  /** Times in blocks count from here, in units of 2^shift ticks. */
  readonly originTicks: number;
  readonly shift: number;
  /** The rank's wall time. */
  readonly startTicks: number;
  readonly endTicks: number;
  /** No call ends later. A program may still call functions such as MPI_Finalized long after its wall time has ended. */
  readonly lastTicks: number;
  /** The rank's rows in the host's `counters`, and about how many of them are this thread's. */
  readonly firstCounter: number;
  readonly endCounter: number;
  readonly likelyCounters: number;
  /** This MPI's value of MPI_ANY_TAG. */
  readonly anyTag: number;
  readonly lastBlock: LastBlock;
  readonly ending: Ending;
  /** The files of a running process change while they are read, which looks like damage. */
  readonly alive: boolean;
}

/** Stands for the block of a thread that has none. */
function missingBlock({ damaged }: HostProcess): LastBlock {
  return { ref: 0, ordinal: 0, units: damaged ? "damage" : new Uint16Array(0) };
}

export class TracedHost {
  readonly timing: HostTiming;
  readonly streams: readonly Stream[];
  /** By rank, and then by ref. */
  readonly counters = new TableBuilder(counterSchema);
  /** For the ref of each region record, its index in the profile's `regionTree`. */
  readonly regions = new Map<number, number>();

  /** `processes` are its traced ranks, at least one. */
  constructor(
    decoder: JobDecoder,
    processes: readonly HostProcess[],
    readonly kinds: CounterKinds,
    readonly blocks: TraceFile,
    readonly slabs: Slabs,
  ) {
    this.timing = timingOf(processes);
    this.counters.reserve(sumOf(processes, (process) => process.refs(counterRecord).length));
    this.streams = processes.flatMap((process) => this.addRank(decoder.decode(process)));
  }

  private addRank(rank: DecodedRank): Stream[] {
    const { process, info } = rank;
    const { file } = process;
    const { shift, stop: stopped, stoppedAt } = file.read(traceState, process.refs(traceState)[0]);
    if (shift > mostShift) return [];
    for (const ref of process.refs(region)) this.regions.set(ref, this.kinds.region(file, ref));
    const firstCounter = this.counters.length;
    for (const counter of rank.records) {
      const row = this.counters.append();
      const { columns } = this.counters;
      columns.ref[row] = counter.ref;
      columns.kind[row] = this.kinds.indexOf(counter);
      columns.peer[row] = this.kinds.peer(counter.recordedPeer);
    }
    const reason = stopped === traceStop.limit ? "limit" : "space";
    const stop: Ending["stop"] = stopped ? { at: stoppedAt, reason } : null;
    const blocks = new Map(process.refs(traceBlock).map((block) => [file.u32(block, traceBlock.at.thread), block]));
    const [first = noThread, ...others] = rank.threads;
    const threads = [first, ...others.filter(({ ref, inCall }) => blocks.has(ref) || inCall)];
    const cancels = rank.counted.some(({ type }) => type.called.does === "cancel");
    const alive = rank.isAlive();
    return threads.map(({ ref, inCall, path, record }, index) => {
      const block = blocks.get(ref);
      const polls = block === undefined ? null : openPolls(file, block);
      const shownPath = inCall && !stop ? this.kinds.shownPath(path) : none;
      const unfinished = shownPath === none ? null : { entered: record.entered, path: shownPath };
      return {
        host: this,
        rank: info.rank,
        thread: index,
        cancels,
        originTicks: info.originTicks,
        shift,
        startTicks: info.initLeft,
        endTicks: rank.endTicks,
        lastTicks: Math.max(rank.lastTicks, lastSign(process)),
        firstCounter,
        endCounter: this.counters.length,
        likelyCounters: Math.ceil(rank.records.length / threads.length),
        anyTag: info.anyTag,
        lastBlock: block === undefined ? missingBlock(process) : lastBlockAt(file, block, this.slabs),
        ending: polls || unfinished || stop ? { polls, unfinished, stop } : plainEnding,
        alive,
      };
    });
  }
}
