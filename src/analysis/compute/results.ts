/**
 * What the analyses of samples give. They follow the conventions of `../results.ts`. Seconds are those of the mean rank
 * with its threads summed, and all of them are estimates.
 */
import type { Code, Spread } from "../results.ts";

/**
 * What a thread does outside MPI. `blocked` is the main thread asleep in a system call, and `gpu` is time inside a GPU
 * driver's library. Threads that are idle, and other threads that sleep, show only in the metrics of threads.
 */
export type SampleActivity = "computing" | "blocked" | "gpu";

export interface ActiveCode extends Code {
  readonly activity: SampleActivity;
}

export interface Estimate {
  /** How many samples of all ranks it rests on; `null` where the source measured with timers. */
  readonly samples: number | null;
  /** Of the recorded wall time of all threads that share in the work. */
  readonly share: number | null;
  /** Seconds on each rank. */
  readonly spread: Spread | null;
}

/** The computing of one function. Its `line` is its costliest, and its estimate is that of `selfSeconds`. */
export interface ComputeFunction extends Pick<Code, "symbol" | "module" | "file" | "line">, Estimate {
  /** For a function without a name, the nearest caller that has one, in its costliest stack. */
  readonly under: string | null;
  /** In its own code, and together with all that it calls. */
  readonly selfSeconds: number;
  readonly totalSeconds: number;
}

export interface SampledCost extends Estimate {
  readonly activity: SampleActivity;
  readonly seconds: number;
}

/** Time under one telling frame: a function of the program, or a library function and the line that calls it. */
export interface Hotspot extends Code, SampledCost {}

export interface LibraryCost extends SampledCost {
  /** A program, a library, a Python package or a script. */
  readonly library: string | null;
}

/** A function that is called where the program's time first divides. Its time includes MPI, and is of the main thread. */
export interface Branch {
  readonly symbol: string;
  /** The line that calls it, if there is debug information. */
  readonly calledAt: string | null;
  readonly seconds: number;
  /** Of the mean rank's recorded wall time. */
  readonly share: number;
}

/** Lists are largest first. */
export interface Sampling {
  /** The CPU time between two samples of a thread; `null` where the source measured with timers. */
  readonly periodSeconds: number | null;
  /** Of all ranks, without those of idle threads. */
  readonly samples: number | null;
  readonly hotspots: readonly Hotspot[];
  readonly libraries: readonly LibraryCost[];
  /** The function in which the time first divides, and the functions that it calls there. */
  readonly trunk: string | null;
  readonly branches: readonly Branch[];
}

/** A function in the call tree. Each node is followed by those that it calls, the costliest first. */
export interface CallTreeNode extends Estimate {
  readonly symbol: string;
  /** 0 for the outermost functions. */
  readonly depth: number;
  /** Computing. The estimate is that of `totalSeconds`. */
  readonly selfSeconds: number;
  readonly totalSeconds: number;
}

/** Code in which the culprits of a finding spend more than the other ranks, and how much more each of them does. */
export interface BlamedCode extends ActiveCode {
  readonly seconds: number;
}

/** A function that runs in a compute burst of a trace. */
export interface BurstFunction extends ActiveCode {
  /** Of the burst's time. In a root cause it is of the time that the late ranks spend more there than the others. */
  readonly share: number;
}

/** Code during which threads have no work. */
export interface IdleCause extends Code {
  /** How long it takes, and how much of that time sharing it evenly among all threads would save. */
  readonly seconds: number;
  readonly gainSeconds: number;
}

/** How well ranks with several threads use them, outside MPI. Lists are largest first. */
export interface ThreadUse {
  /** The threads of the mean rank that share in its work. */
  readonly threads: number;
  /** POP's thread efficiency: the share of all threads' time outside MPI that is work. It is the product of the next three. */
  readonly efficiency: number;
  /** The factor that falls while only the main thread works, ... */
  readonly serial: number;
  /** ... where threads outnumber the rank's CPUs, or are queued for one, ... */
  readonly cpu: number;
  /** ... and while some threads of a parallel section have finished and others have not. */
  readonly balance: number;
  /** The wall time that the mean rank would save if `serial`, or `balance`, were 1. */
  readonly serialGainSeconds: number;
  readonly unevenGainSeconds: number;
  readonly serialSections: readonly IdleCause[];
  readonly unevenSections: readonly IdleCause[];
}

/** One thread number, with its mean over the ranks that have such a thread. */
export interface ThreadRow {
  /** 0 is the main thread. */
  readonly thread: number;
  readonly ranks: number;
  readonly cpuSeconds: number | null;
  readonly workSeconds: number | null;
  readonly idleSeconds: number | null;
  readonly mpiSeconds: number | null;
  readonly blockedSeconds: number | null;
  readonly queuedSeconds: number | null;
  /** Of `workSeconds`. */
  readonly spread: Spread | null;
}
