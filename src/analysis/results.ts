/**
 * What the analyses give. Results are plain JSON: the terminal, the page and `--json` all show these same objects.
 * `null` is unknown. Shares run from 0 to 1. Seconds are per rank unless a name says `total`.
 */
import type { Frame, FunctionKind, Note, RunInfo } from "../model/profile.ts";
import type { RegionValue } from "../model/regions.ts";
import type { BlamedCode, ComputeFunction, Sampling, ThreadUse } from "./compute/results.ts";
import type { FileReport } from "./files.ts";
import type { TraceSummary } from "./trace/result.ts";

/** A metric over the recorded ranks. Ranks that never made the call count as 0. */
export interface Spread {
  readonly min: number;
  readonly mean: number;
  readonly max: number;
  readonly minRank: number;
  readonly maxRank: number;
}

/** A telling frame: the function and line by which the program's owner knows a place. `telling.ts` finds it. */
export interface Code {
  /** The function's short name or, in stripped code, its module and offset. */
  readonly symbol: string;
  readonly module: string | null;
  readonly file: string | null;
  readonly line: number | null;
  /** The helper or library function that it calls there, through which the time is spent. */
  readonly via: string | null;
  /** The line that called it, such as `main.py:25`, where that tells this use from others. */
  readonly from: string | null;
}

/** A place in the program at which MPI was called. */
export interface Site {
  /** Id of the call path; where several lead to the same line, the costliest. */
  readonly path: number;
  readonly function: string;
  /** The user's innermost frame first. */
  readonly frames: readonly Frame[];
  /** The frame that names the site; `null` where the path is unknown. */
  readonly place: Code | null;
  /** The open regions, outermost first, joined by ` / `. */
  readonly region: string | null;
  /** Index into the profile's `regionTree`, or -1. */
  readonly regionIndex: number;
}

/** Where the mean rank's time went. Computing, MPI and paused time add up to its wall time. */
export interface TimeSplit {
  /** Of the rank that ran longest. */
  readonly wallSeconds: number | null;
  readonly initSeconds: number | null;
  readonly finalizeSeconds: number | null;
  readonly pausedSeconds: number;
  /** Outside MPI. */
  readonly computeSeconds: number | null;
  /**
   * The parts of `computeSeconds` in which the main thread did not compute, estimated from samples: it was asleep in a
   * system call, inside a GPU driver, waiting for its other threads, queued for a CPU, or running the probe's code.
   */
  readonly blockedSeconds: number | null;
  readonly gpuSeconds: number | null;
  readonly idleSeconds: number | null;
  readonly queuedSeconds: number | null;
  readonly probeSeconds: number | null;
  readonly mpiSeconds: number | null;
  /** The main thread's time in MPI in which it was ready to run but had no CPU. It lies within the next three. */
  readonly queuedInMpiSeconds: number | null;
  /** The three parts of `mpiSeconds`: waiting for a partner, MPI-IO, and the rest, which moves data. */
  readonly waitSeconds: number | null;
  readonly fileSeconds: number;
  readonly transferSeconds: number | null;
  /** Each rank's time in MPI over its recorded wall time. The mean weighs ranks by their wall time. */
  readonly mpiShare: Spread | null;
  /** An estimate of what the probe itself cost, over the recorded wall time. */
  readonly probeShare: number | null;
}

/** The POP efficiencies. */
export interface Efficiency {
  /** `loadBalance` times `communication`. */
  readonly parallel: number | null;
  /** `betweenHosts` times `withinHosts`, which are given for runs on several hosts. */
  readonly loadBalance: number | null;
  readonly communication: number | null;
  readonly betweenHosts: number | null;
  readonly withinHosts: number | null;
  /** The two factors of `communication`, which need a trace. */
  readonly serialisation: number | null;
  readonly transfer: number | null;
}

export type PopEfficiency = Pick<Efficiency, "parallel" | "loadBalance" | "communication">;

export type FindingKind =
  | "load-imbalance"
  | "late-sender"
  | "late-receiver"
  | "slow-host"
  | "small-messages"
  | "frequent-collectives"
  | "busy-polling"
  | "root-bottleneck"
  | "oversubscribed"
  | "bad-binding"
  | "cpu-contention"
  | "idle-threads"
  | "small-io"
  | "serial-io"
  | "leaked-requests"
  | "leaked-communicators"
  | "leaked-types"
  | "unreceived-messages";

export interface Finding {
  readonly kind: FindingKind;
  /** The stake: the wall time that following the advice would save. 0 for faults that cost no time that can be measured. */
  readonly seconds: number;
  /** Whether the stake comes from replaying a trace with the change, and the wall time that is left; `null` without a stake. */
  readonly basis: "replayed" | "estimated" | null;
  readonly predictedSeconds: number | null;
  /** The cost came once, as in set-up, and will not grow with a longer run. */
  readonly paidOnce: boolean;
  /** The ranks to blame, ascending; empty where all ranks do the same. */
  readonly culprits: readonly number[];
  /** Two or three words, such as `Late sender`. */
  readonly title: string;
  /** What is wrong, in a sentence or two. */
  readonly message: string;
  /** The functions in which the culprits spend more than the other ranks, largest excess first. It needs samples. */
  readonly code: readonly BlamedCode[];
  /** The metrics behind it, a sentence each. */
  readonly evidence: readonly string[];
  /** One thing to try. */
  readonly advice: string;
  /** Where it shows, the chief place first. */
  readonly sites: readonly FindingSite[];
  /** The region to look at, and its index into the profile's `regionTree` or -1. */
  readonly region: string | null;
  readonly regionIndex: number;
}

export interface FindingSite extends Site {
  /** What happens there, such as `waits in` or `sent by`. */
  readonly role: string;
}

/** What a function, call site or call path cost. */
export interface Cost {
  readonly count: number | null;
  readonly totalSeconds: number | null;
  readonly totalWaitSeconds: number | null;
  /** Of all ranks' recorded wall time. Threads that are in MPI at once divide it, so shares add up to that of MPI. */
  readonly share: number | null;
  readonly sentBytes: number | null;
  readonly receivedBytes: number | null;
  /** Seconds on each rank. */
  readonly spread: Spread | null;
}

export interface FunctionCost extends Cost {
  readonly function: string;
  readonly kind: FunctionKind;
}

export interface PathCost extends Cost, Site {}

/** All call paths that end in the same function and have the same telling frame. */
export interface SiteCost extends PathCost {
  /** Costliest first. */
  readonly paths: readonly number[];
}

/**
 * Metrics are means over the ranks that entered the region, unless a name says `total`. They add up the rank's threads,
 * and all but `exclusiveSeconds` include the regions inside.
 */
export interface RegionCost {
  /** Index into the profile's `regionTree`, and that of the region around it or -1. */
  readonly region: number;
  readonly parent: number;
  /** 0 for the outermost regions shown. */
  readonly depth: number;
  readonly name: string;
  /** How many ranks entered it. */
  readonly ranks: number;
  readonly count: number | null;
  readonly seconds: Spread;
  readonly exclusiveSeconds: number | null;
  readonly mpiSeconds: number | null;
  readonly waitSeconds: number | null;
  /** Of all ranks' recorded wall time. Threads can take it above 1. */
  readonly share: number | null;
  /** Messages, without files. */
  readonly totalSentBytes: number | null;
  readonly totalReceivedBytes: number | null;
  /** Among the ranks that entered it. */
  readonly efficiency: PopEfficiency;
  readonly values: readonly RegionValue[];
}

export interface CounterSummary {
  readonly name: string;
  /** How many ranks used it. */
  readonly ranks: number;
  /** Summed over ranks. */
  readonly total: number;
  /** Of each of those ranks' total. */
  readonly spread: Spread;
  /** The highest level that any rank reached, and that rank; `null` and -1 where unknown. */
  readonly max: number | null;
  readonly maxRank: number;
}

export interface RegionReport {
  /** Each region is followed by those inside it, the longest first. */
  readonly tree: readonly RegionCost[];
  /** In order of first use. */
  readonly counters: readonly CounterSummary[];
}

export interface Report {
  readonly run: RunInfo;
  readonly hosts: number | null;
  readonly notes: readonly Note[];
  /** The run in one sentence. */
  readonly verdict: string;
  readonly time: TimeSplit;
  readonly efficiency: Efficiency;
  /** Largest first. */
  readonly findings: readonly Finding[];
  /** Costliest first, without Init and Finalize. */
  readonly functions: readonly FunctionCost[];
  readonly sites: readonly SiteCost[] | null;
  /** The functions outside MPI, largest `selfSeconds` first. It and `sampling` are `null` without samples. */
  readonly compute: readonly ComputeFunction[] | null;
  readonly sampling: Sampling | null;
  /** `null` also where each rank works with one thread. */
  readonly threadUse: ThreadUse | null;
  readonly regions: RegionReport;
  /** MPI-IO by file; `null` where the source does not hold that. */
  readonly files: FileReport | null;
  readonly trace: TraceSummary | null;
}
