/**
 * What the analyses give. Results are plain JSON: the terminal, the page and `--json` all show these same objects.
 * `null` is unknown. Shares run from 0 to 1. Seconds are per rank unless a name says `total`.
 */
import type { Frame, FunctionKind, Note, RunInfo } from "../model/profile.ts";
import type { RegionReport } from "./regions.ts";
import type { TraceSummary } from "./trace/result.ts";

/** A figure over the recorded ranks. Ranks that never made the call count as 0. */
export interface Spread {
  readonly min: number;
  readonly mean: number;
  readonly max: number;
  readonly minRank: number;
  readonly maxRank: number;
}

/** A place in the program at which MPI was called. */
export interface Site {
  /** Id of the call path; where several lead to the same line, the costliest. */
  readonly path: number;
  readonly function: string;
  /** The user's innermost frame first. */
  readonly frames: readonly Frame[];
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
  readonly mpiSeconds: number | null;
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
  | "leaked-requests"
  | "leaked-communicators"
  | "leaked-types"
  | "unreceived-messages";

export interface Finding {
  readonly kind: FindingKind;
  /** Wall time at stake; 0 for faults that cost no time that can be measured. */
  readonly seconds: number;
  /** The ranks to blame, ascending; empty where all ranks do the same. */
  readonly culprits: readonly number[];
  /** Two or three words, such as `Late sender`. */
  readonly title: string;
  /** What is wrong, in one sentence. */
  readonly message: string;
  /** The figures behind it, a sentence each. */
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
  /** Of all ranks' recorded wall time. */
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

/** All call paths that end in the same function at the same line. */
export interface SiteCost extends PathCost {
  /** Costliest first. */
  readonly paths: readonly number[];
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
  readonly regions: RegionReport;
  readonly trace: TraceSummary | null;
}

/** A run among those compared. */
export interface ComparedRun {
  /** Its path. */
  readonly label: string;
  readonly run: RunInfo;
  readonly time: TimeSplit;
  readonly efficiency: Efficiency;
}

/** A figure in two runs. It is 0 in a run that did not make the call. */
export interface Change {
  readonly before: number | null;
  readonly after: number | null;
  readonly change: number | null;
  /** `change` over `before`; `null` also where `before` is 0. */
  readonly relative: number | null;
}

/** Figures of the mean rank, so that runs of different sizes compare. */
export interface CostChange {
  /** A function, or a region with its parents. */
  readonly name: string;
  /** `unknown`: one run lacks it, but was measured by another tool, which may not record it. */
  readonly presence: "both" | "added" | "removed" | "unknown";
  readonly seconds: Change;
  readonly waitSeconds: Change;
  readonly count: Change;
  readonly bytes: Change;
}

export interface PathChange extends CostChange {
  /** In the second run, or in the first if it was removed. */
  readonly site: Site;
}

export interface Diff {
  readonly before: ComparedRun;
  readonly after: ComparedRun;
  readonly notes: readonly Note[];
  readonly verdict: string;
  readonly wallSeconds: Change;
  readonly computeSeconds: Change;
  readonly mpiSeconds: Change;
  readonly waitSeconds: Change;
  /** Largest change of time first. */
  readonly functions: readonly CostChange[];
  readonly paths: readonly PathChange[] | null;
  readonly regions: readonly CostChange[] | null;
}

/** Strong: the same problem on more ranks. Weak: the problem grows with the ranks. */
export type ScalingMode = "strong" | "weak";

export interface ScalingPoint extends ComparedRun {
  readonly ranks: number;
  /** Runs given at this rank count; the point is the one of median wall time. */
  readonly repeats: number;
  /** Against the first point. In weak scaling, the gain in work done per second. */
  readonly speedup: number | null;
  readonly idealSpeedup: number;
  readonly scalingEfficiency: number | null;
}

export interface Growth {
  readonly function: string;
  /** In the largest run that has it; `null` in the list by function. */
  readonly site: Site | null;
  /** Of the mean rank, one for each point. */
  readonly seconds: readonly (number | null)[];
  /** Seconds in the largest run beyond what perfect scaling would leave. */
  readonly excessSeconds: number;
  /** The k for which the seconds best follow ranks^k. */
  readonly exponent: number | null;
}

export interface Scaling {
  readonly mode: ScalingMode;
  readonly notes: readonly Note[];
  readonly verdict: string;
  /** By ascending rank count. */
  readonly points: readonly ScalingPoint[];
  /** Largest excess first. */
  readonly functions: readonly Growth[];
  readonly paths: readonly Growth[] | null;
}
