/** The results of `diff` and `scaling`. They follow the conventions of `../results.ts`. */
import type { Note, RunInfo } from "../../model/profile.ts";
import type { CallNode } from "../call-tree.ts";
import type { ActiveCode } from "../compute/results.ts";
import type { Efficiency, Site, TimeSplit } from "../results.ts";

/** A run among those compared. */
export interface ComparedRun {
  /** Its path. */
  readonly label: string;
  readonly run: RunInfo;
  readonly time: TimeSplit;
  readonly efficiency: Efficiency;
}

/** A metric in two runs. It is 0 in a run that did not make the call. */
export interface Change {
  readonly before: number | null;
  readonly after: number | null;
  readonly change: number | null;
  /** `change` over `before`; `null` also where `before` is 0. */
  readonly relative: number | null;
}

/** Metrics of the mean rank, so that runs of different sizes compare. */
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

/** A function outside MPI. Its seconds are estimated from samples. */
export interface CodeChange extends ActiveCode {
  readonly seconds: Change;
  /** Whether the change is larger than the error of sampling. */
  readonly significant: boolean;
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
  /** `null` unless both runs have samples. */
  readonly compute: readonly CodeChange[] | null;
  readonly paths: readonly PathChange[] | null;
  readonly regions: readonly CostChange[] | null;
  /** The call tree of the second run, with the first as its baseline. Nodes below 0.1% of the time are left out. */
  readonly callTree: CallNode | null;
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

/** A function outside MPI. Its seconds are estimated from samples. */
export interface CodeGrowth extends ActiveCode, Pick<Growth, "seconds" | "excessSeconds" | "exponent"> {
  /** Whether the excess is larger than the error of sampling. */
  readonly significant: boolean;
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
  /** `null` unless the smallest and the largest run have samples. */
  readonly compute: readonly CodeGrowth[] | null;
}
