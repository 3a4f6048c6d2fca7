/** The table of ranks, and what their process records say about the job as a whole. */
import { append, sumOf } from "../../model/lists.ts";
import { type Profile, rankSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import { TripleIndex } from "../../model/triples.ts";
import type { RankCells } from "../cells.ts";
import type { Job } from "../find/folder.ts";
import { commandOf, strandedOf } from "../find/listing.ts";
import type { RankClock } from "../fold/clock.ts";
import type { HostFile, HostProcess } from "../host/host-file.ts";
import { copySeconds, isAlive } from "../host/liveness.ts";
import { processState, textTopic } from "../layout/host.ts";
import { WriteFailures } from "./write-failures.ts";

/** What the first rank of a job says for all. */
export interface Spokesman {
  readonly rank: number;
  readonly command: string[] | null;
  readonly library: string | null;
  readonly excluded: string[];
  /** The number of processes that a launcher of another MPI family started, each as a job of its own; else 0. */
  readonly strandedOf: number;
}

function spokesmanOf(process: HostProcess): Spokesman {
  const text = (topic: number): string => process.texts(topic)[0]?.toString() ?? "";
  // Open MPI goes on after a comma, and MPICH for many lines.
  const [library] = text(textTopic.library).split(/[\0\n]|, package:/);
  return {
    rank: process.info.rank,
    command: commandOf(process),
    library:
      library
        .replace(/ Version\s*:/, "")
        .replace(/\s+/g, " ")
        .trim() || null,
    excluded: text(textTopic.excluded).split(/[\0,]/).filter(Boolean),
    strandedOf: strandedOf(process),
  };
}

function cpusOf(mask: Uint8Array): number[] {
  const cpus: number[] = [];
  for (let cpu = 0; cpu < 8 * mask.length; cpu++) if ((mask[cpu >> 3] >> (cpu & 7)) & 1) cpus.push(cpu);
  return cpus;
}

export class Ranks {
  readonly table = new TableBuilder(rankSchema);
  readonly hosts: string[] = [];
  readonly hostCpus: number[] = [];
  readonly cpuSets: number[][] = [];
  /** For each rank, the `flags` and `state` of its process, and the index of its file. */
  readonly flags: Uint32Array;
  readonly states: Uint8Array;
  readonly files: Int32Array;
  readonly abortCodes = new Map<number, number>();
  /** The probe's own warnings, with the ranks that gave them. */
  readonly warnings = new Map<string, number[]>();
  readonly writeFailures = new WriteFailures();
  spokesman: Spokesman | undefined;
  startedAt = Number.POSITIVE_INFINITY;
  recorded = 0;
  alive = false;
  /** Over staged ranks that did not end: the oldest copy and the longest interval. */
  readonly stale = { copiedAt: Number.POSITIVE_INFINITY, interval: 0 };
  timerSeconds = 0;
  private readonly hostIds = new Map<string, number>();
  /** Numbers the masks of CPUs, a byte at a time. */
  private readonly masks = new TripleIndex();
  private readonly cpuSetIds = new Map<number, number>();
  readonly job: Job;
  private readonly now = Date.now() / 1000;

  constructor(job: Job, size: number) {
    this.job = job;
    this.flags = new Uint32Array(size);
    this.states = new Uint8Array(size);
    this.files = new Int32Array(size).fill(-1);
    this.table.reserve(size);
    this.table.length = size;
    for (const column of Object.values(this.table.columns)) {
      if (!(column instanceof Uint8Array)) column.fill(column instanceof Int32Array ? -1 : Number.NaN);
    }
  }

  has(rank: number): boolean {
    return this.files[rank] >= 0;
  }

  /** `host` is the index of its file. */
  add(process: HostProcess, clock: RankClock, host: number, waitSeconds: number): void {
    const { info, file } = process;
    const { rank, secondsPerTick } = info;
    const { columns } = this.table;
    const since = (start: number, end: number): number => Math.max(0, end - start) * secondsPerTick;
    columns.recorded[rank] = 1;
    columns.finalized[rank] = Number(info.state === processState.finished);
    columns.host[rank] = this.hostId(file);
    columns.cpuSet[rank] = this.cpuSetId(process);
    columns.wallSeconds[rank] = clock.wallSeconds;
    columns.mpiSeconds[rank] = clock.mpiSeconds;
    columns.waitSeconds[rank] = waitSeconds;
    const pause = info.pausedSince ? since(Math.max(info.pausedSince, info.initLeft), clock.endTicks) : 0;
    columns.pausedSeconds[rank] = Math.min(clock.wallSeconds, info.pausedTicks * secondsPerTick + pause);
    columns.initSeconds[rank] = since(info.initEntered, info.initLeft);
    if (info.finalizeEntered) columns.finalizeSeconds[rank] = since(info.finalizeEntered, clock.lastTicks);
    // These are 0 until they have first been measured.
    columns.cpuSeconds[rank] = info.cpuNanoseconds / 1e9 || Number.NaN;
    columns.peakBytes[rank] = info.peakBytes || Number.NaN;
    columns.probeBytes[rank] = info.probeBytes || Number.NaN;
    columns.threads[rank] = info.threads;
    this.files[rank] = host;
    this.addToJob(process);
  }

  /** Makes a region's time the wall time of a rank that was added. `cells` are those inside it. */
  narrow({ rank, cells }: RankCells, secondsInside: number): void {
    const inCalls = sumOf(cells, (cell) => (cell.type.isCall ? cell.seconds : 0));
    const { columns } = this.table;
    columns.wallSeconds[rank] = Math.min(secondsInside, columns.wallSeconds[rank]);
    columns.mpiSeconds[rank] = Math.min(columns.wallSeconds[rank], inCalls);
    columns.pausedSeconds[rank] = 0;
    columns.initSeconds[rank] = columns.finalizeSeconds[rank] = columns.cpuSeconds[rank] = Number.NaN;
  }

  private addToJob(process: HostProcess): void {
    const { info, file } = process;
    const { rank } = info;
    this.recorded++;
    this.flags[rank] = info.flags;
    this.states[rank] = info.state;
    if (info.state === processState.aborted) this.abortCodes.set(rank, info.abortCode);
    this.startedAt = Math.min(this.startedAt, process.timeOf(info.initLeft));
    this.timerSeconds += info.timerTicks * info.secondsPerTick;
    this.alive ||= isAlive(this.job, process, this.now);
    if (!this.spokesman || rank < this.spokesman.rank) this.spokesman = spokesmanOf(process);
    if (file.header?.staged && !file.header.finalCopy && info.state < processState.finished) {
      this.stale.copiedAt = Math.min(this.stale.copiedAt, file.header.copiedAt / 1e9);
      this.stale.interval = Math.max(this.stale.interval, copySeconds(file));
    }
    this.writeFailures.add(process, this.job.files.path);
    for (const text of process.texts(textTopic.warning))
      append(this.warnings, text.toString().replace(/\0+$/, ""), rank);
  }

  /** How far staged counters may lag behind the job, or behind its end. */
  dataAge(): number | null {
    const { copiedAt, interval } = this.stale;
    if (copiedAt === Number.POSITIVE_INFINITY) return null;
    if (this.alive) return Math.max(0, this.now - copiedAt);
    return Math.max(0, Math.min(interval, (this.job.launch?.endedAt ?? this.now) - copiedAt));
  }

  parts(): Pick<Profile, "ranks" | "hosts" | "hostCpus" | "cpuSets"> {
    return { ranks: this.table.finish(), hosts: this.hosts, hostCpus: this.hostCpus, cpuSets: this.cpuSets };
  }

  private hostId({ host, header }: HostFile): number {
    if (!this.hostIds.has(host)) {
      this.hostIds.set(host, this.hosts.push(host) - 1);
      this.hostCpus.push(header?.onlineCpus || Number.NaN);
    }
    return this.hostIds.get(host) as number;
  }

  private cpuSetId(process: HostProcess): number {
    const mask = process.texts(textTopic.cpuSet).at(-1);
    if (!mask) return -1;
    let key = -1;
    for (let at = 0; at < mask.length; at++) if (mask[at] !== 0) key = this.masks.idOf(key, at, mask[at]);
    if (!this.cpuSetIds.has(key)) this.cpuSetIds.set(key, this.cpuSets.push(cpusOf(mask)) - 1);
    return this.cpuSetIds.get(key) as number;
  }
}
