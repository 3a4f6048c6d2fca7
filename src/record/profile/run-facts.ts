/** What the processes of a job say about it as a whole. The profile's `run` and most of its notes are made from this. */
import { append } from "../../model/lists.ts";
import type { RunInfo, RunStatus } from "../../model/profile.ts";
import { shellLine } from "../../model/text.ts";
import type { HostRanks } from "../decode/job.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { HostProcess } from "../host/host-file.ts";
import { commandOf, wrongLauncher } from "../host/launch.ts";
import { copySeconds, hasEnded, mayLag } from "../host/liveness.ts";
import { isRank } from "../host/survey.ts";
import { processFlag, processState, textTopic } from "../layout/host.ts";
import type { Job } from "../storage/job.ts";
import { WriteFailures } from "./write-failures.ts";

/** The settings of the job, as its lowest recorded rank has them. */
interface Settings {
  readonly rank: number;
  readonly command: string[] | null;
  readonly library: string | null;
  readonly excluded: string[];
  readonly wrongLauncher: ReturnType<typeof wrongLauncher>;
}

function settingsOf(process: HostProcess): Settings {
  const text = (topic: number): string => process.texts(topic)[0]?.toString() ?? "";
  // Open MPI goes on after a comma, and MPICH for many lines.
  const [firstLine] = text(textTopic.library).split(/[\0\n]|, package:/);
  const library = firstLine.replace(/ Version\s*:/, "").replace(/\s+/g, " ");
  return {
    rank: process.info.rank,
    command: commandOf(process),
    library: library.trim() || null,
    excluded: text(textTopic.excluded).split(/[\0,]/).filter(Boolean),
    wrongLauncher: wrongLauncher(process),
  };
}

export class RunFacts {
  /** For each rank, the `flags` and `state` of its process. The state of a rank that was not recorded is -1. */
  readonly flags: Uint32Array;
  readonly states: Int32Array;
  readonly abortCodes = new Set<number>();
  /** The probe's own warnings, with the ranks that gave them. */
  readonly warnings = new Map<string, number[]>();
  readonly writeFailures = new WriteFailures();
  readonly damagedRanks: number[] = [];
  readonly damagedFiles: string[] = [];
  /** Ranks that more than one process claimed to be. */
  readonly doubledRanks: number[] = [];
  /** The number of processes that entered Init and did not return. */
  starting = 0;
  settings: Settings | undefined;
  alive = false;
  private recorded = 0;
  private startedAt = Number.POSITIVE_INFINITY;
  private timerSeconds = 0;
  /** Over staged ranks that did not end: the oldest copy, and the longest interval between copies. */
  private oldestCopy = Number.POSITIVE_INFINITY;
  private copySeconds = 0;
  private readonly now = Date.now() / 1000;

  constructor(
    readonly job: Job,
    ranks: number,
  ) {
    this.flags = new Uint32Array(ranks);
    this.states = new Int32Array(ranks).fill(-1);
  }

  addHost({ file, processes, doubled }: HostRanks): void {
    const starting = file.processes.filter((one) => !isRank(one) && one.info.state !== processState.finished).length;
    const explained = processes.length + doubled.length + starting;
    if (file.damaged || explained < file.processes.length) this.damagedFiles.push(file.name);
    this.starting += starting;
    this.doubledRanks.push(...doubled);
  }

  add(decoded: DecodedRank): void {
    const { rank, info, process } = decoded;
    const { header } = process.file;
    this.recorded++;
    this.flags[rank] = info.flags;
    this.states[rank] = info.state;
    if (info.state === processState.aborted) this.abortCodes.add(info.abortCode);
    if (decoded.damaged) this.damagedRanks.push(rank);
    this.startedAt = Math.min(this.startedAt, process.timeOf(info.initLeft));
    this.timerSeconds += info.timerTicks * info.secondsPerTick;
    this.alive ||= decoded.isAlive(this.now);
    if (!this.settings || rank < this.settings.rank) this.settings = settingsOf(process);
    if (header && mayLag(process.file) && !hasEnded(process)) {
      this.oldestCopy = Math.min(this.oldestCopy, header.copiedAt / 1e9);
      this.copySeconds = Math.max(this.copySeconds, copySeconds(process.file));
    }
    this.writeFailures.add(process, this.job.files.path);
    for (const text of process.texts(textTopic.warning)) {
      append(this.warnings, text.toString().replace(/\0+$/, ""), rank);
    }
  }

  /** How far staged counters may lag behind the job, or behind its end. */
  get dataAgeSeconds(): number | null {
    if (this.oldestCopy === Number.POSITIVE_INFINITY) return null;
    if (this.alive) return Math.max(0, this.now - this.oldestCopy);
    return Math.max(0, Math.min(this.copySeconds, (this.job.launch?.endedAt ?? this.now) - this.oldestCopy));
  }

  runInfo(region: string | null): RunInfo {
    const launch = this.job.alone ? this.job.launch : null;
    const command = launch?.command ?? this.settings?.command;
    return {
      command: command ? shellLine(command) : null,
      mpi: this.settings?.library ?? null,
      ranks: this.states.length,
      status: this.status(),
      waitMethod: null,
      tool: "rankscope",
      startedAt: this.startedAt,
      exitStatus: launch?.exitStatus ?? null,
      dataAgeSeconds: this.dataAgeSeconds,
      probeSecondsPerCall: this.timerSeconds > 0 ? this.timerSeconds / this.recorded : null,
      region,
      focus: null,
    };
  }

  private status(): RunStatus {
    if (this.alive) return "running";
    const intact = this.damagedRanks.length === 0 && !this.flags.some((flags) => flags & processFlag.outOfSpace);
    return intact && this.states.every((state) => state === processState.finished) ? "complete" : "incomplete";
  }
}
