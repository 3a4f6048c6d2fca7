/** Takes from a host file the little that its threads' cursors need, so that the file itself can be let go. */
import { sumOf } from "../../model/lists.ts";
import type { Slabs } from "../../model/slabs.ts";
import { TableBuilder } from "../../model/table.ts";
import { none } from "../../model/trace.ts";
import type { Job } from "../find/folder.ts";
import { clockOf } from "../fold/clock.ts";
import type { HostProcess } from "../host/host-file.ts";
import { isAlive, isInCall } from "../host/liveness.ts";
import { counterRecord } from "../layout/calls.ts";
import { region } from "../layout/regions.ts";
import { thread } from "../layout/state.ts";
import { traceBlock, traceState, traceStop } from "../layout/trace.ts";
import { type LastBlock, lastBlockAt, type TraceFile } from "./blocks.ts";
import { type HostTiming, timingOf } from "./clocks.ts";
import { type Ending, openPolls, plainEnding, unfinishedCall } from "./ending.ts";
import type { Meanings } from "./meanings.ts";

const mostShift = 16;

/** `kind` is an index into the job's kinds of cells. */
const cellSchema = { ref: "index", kind: "index", peer: "index" } as const;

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
  /** The process's last sign of life, which for one that finished is the return of Finalize. */
  readonly lastTicks: number;
  /** The rank's rows in the host's `cells`, and about how many of them are this thread's. */
  readonly firstCell: number;
  readonly endCell: number;
  readonly likelyCells: number;
  /** This MPI's value of MPI_ANY_TAG. */
  readonly anyTag: number;
  readonly lastBlock: LastBlock;
  readonly ending: Ending;
  /** The files of a running process change while they are read, which looks like damage. */
  readonly alive: boolean;
}

/** What all hosts of a job share. */
export interface Shared {
  readonly job: Job;
  readonly meanings: Meanings;
  readonly slabs: Slabs;
}

/** Stands for the block of a thread that has none. */
function missingBlock({ damaged }: HostProcess): LastBlock {
  return { ref: 0, ordinal: 0, units: damaged ? "damage" : new Uint16Array(0) };
}

export class TracedHost {
  readonly meanings: Meanings;
  readonly slabs: Slabs;
  readonly blocks: TraceFile;
  readonly timing: HostTiming;
  readonly streams: readonly Stream[];
  /** By rank, and then by ref. */
  private readonly cellRows = new TableBuilder(cellSchema);
  private readonly regions = new Map<number, number>();

  /** `processes` are its traced ranks, at least one. */
  constructor({ job, meanings, slabs }: Shared, processes: readonly HostProcess[], blocks: TraceFile) {
    this.meanings = meanings;
    this.slabs = slabs;
    this.blocks = blocks;
    this.timing = timingOf(processes);
    this.cellRows.reserve(sumOf(processes, (process) => process.refs(counterRecord).length));
    this.streams = processes.flatMap((process) => this.addProcess(job, process));
  }

  get cells(): TableBuilder<typeof cellSchema>["columns"] {
    return this.cellRows.columns;
  }

  /** The row in `cells` of one of a rank's refs, or `none`. */
  cellAt(ref: number, { firstCell, endCell }: Stream): number {
    const refs = this.cells.ref;
    let low = firstCell;
    for (let high = endCell; low < high; ) {
      const middle = (low + high) >> 1;
      if (refs[middle] < ref) low = middle + 1;
      else high = middle;
    }
    return low < endCell && refs[low] === ref ? low : none;
  }

  regionAt(ref: number): number {
    return this.regions.get(ref) ?? none;
  }

  private addProcess(job: Job, process: HostProcess): Stream[] {
    const { file, info } = process;
    const { shift, stop: stopped, stoppedAt } = file.read(traceState, process.refs(traceState)[0]);
    if (shift > mostShift) return [];
    for (const ref of process.refs(region)) this.regions.set(ref, this.meanings.region(file, ref));
    const firstCell = this.cellRows.length;
    const cancels = this.addCells(process);
    const endCell = this.cellRows.length;
    const { endTicks, lastTicks } = clockOf(job, process);
    const alive = isAlive(job, process);
    const stop: Ending["stop"] = stopped
      ? { at: stoppedAt, reason: stopped === traceStop.limit ? "limit" : "space" }
      : null;
    const blocks = new Map(process.refs(traceBlock).map((block) => [file.u32(block, traceBlock.at.thread), block]));
    const [first = 0, ...others] = process.refs(thread);
    const threads = [first, ...others.filter((ref) => blocks.has(ref) || isInCall(file, ref))];
    return threads.map((ref, index) => {
      const block = blocks.get(ref);
      const polls = block === undefined ? null : openPolls(file, block);
      const unfinished = stop || ref === 0 ? null : unfinishedCall(file, ref, this.meanings);
      return {
        host: this,
        rank: info.rank,
        thread: index,
        cancels,
        originTicks: info.originTicks,
        shift,
        startTicks: info.initLeft,
        endTicks,
        lastTicks,
        firstCell,
        endCell,
        likelyCells: Math.ceil((endCell - firstCell) / threads.length),
        anyTag: info.anyTag,
        lastBlock: block === undefined ? missingBlock(process) : lastBlockAt(file, block, this.slabs),
        ending: polls || unfinished || stop ? { polls, unfinished, stop } : plainEnding,
        alive,
      };
    });
  }

  /** Says whether any of them cancels requests. */
  private addCells(process: HostProcess): boolean {
    const { file } = process;
    const { meanings, cellRows, cells } = this;
    const groups = new Map<number, number>();
    let cancels = false;
    for (const ref of process.refs(counterRecord)) {
      const groupRef = file.u32(ref, counterRecord.at.commClass);
      const group = groups.get(groupRef) ?? meanings.groupOf(file, groupRef);
      groups.set(groupRef, group);
      const row = cellRows.append();
      cells.ref[row] = ref;
      cells.kind[row] = meanings.kindOf(file, ref, group);
      cells.peer[row] = meanings.peer(file.i32(ref, counterRecord.at.peer));
      cancels ||= meanings.kinds[cells.kind[row]].cancels;
    }
    return cancels;
  }
}
