/** What the jobs of a store show together. These follow the conventions of `../results.ts`. Dates are `2027-01-31`, in UTC. */
import type { FindingKind } from "../results.ts";

/** A field that is left out selects every job. */
export interface HistoryFilter {
  readonly program?: string;
  readonly user?: string;
  /** The first and the last day on which a job may have started. */
  readonly since?: string;
  readonly until?: string;
}

/** What some jobs used. */
export interface Use {
  readonly jobs: number;
  /** Wall time times cores. */
  readonly coreSeconds: number | null;
  /** The core-seconds that following each job's first finding would have saved. */
  readonly stakeSeconds: number | null;
  /** Of the core-seconds. */
  readonly mpiShare: number | null;
}

export interface ProgramUse extends Use {
  readonly program: string;
  readonly users: number | null;
  /** Jobs that crashed or were killed. */
  readonly incompleteJobs: number;
  /** The commonest first, each with the number of jobs that have it. */
  readonly findings: readonly { readonly kind: FindingKind; readonly title: string; readonly jobs: number }[];
}

/** An MPI function, summed over the jobs that have it among their costliest. */
export interface FunctionUse {
  readonly function: string;
  readonly jobs: number;
  readonly count: number | null;
  readonly coreSeconds: number | null;
  /** Of its time in the jobs whose waiting is known. */
  readonly waitShare: number | null;
  readonly sentBytes: number | null;
}

export interface SizeUse extends Use {
  readonly minRanks: number;
  readonly maxRanks: number;
}

export interface DayUse extends Use {
  readonly date: string;
}

/** A function, an MPI call or a call's waiting, with its time on the mean rank before and after a slowdown. */
export interface Cause {
  readonly name: string;
  /** `null` if it was not among the costliest. */
  readonly beforeSeconds: number | null;
  readonly afterSeconds: number;
}

/** A lasting slowdown among runs of one program, input and size. */
export interface Regression {
  readonly program: string;
  readonly user: string | null;
  readonly ranks: number;
  /** The path, the id and the date of the first slower run. */
  readonly run: string;
  readonly job: string;
  readonly date: string;
  /** The path of the run before it. */
  readonly previousRun: string;
  /** `afterSeconds` over `beforeSeconds`, which are mean wall times. */
  readonly factor: number;
  readonly beforeSeconds: number;
  readonly afterSeconds: number;
  /** The runs from the first slower one on, and the core-seconds that the slowdown has cost them. */
  readonly slowerRuns: number;
  readonly lostCoreSeconds: number;
  /** Whether the first slower run has another build of the program than the run before it. */
  readonly rebuilt: boolean;
  /** The work and the waiting that grew most, where they explain a fair part of the slowdown. */
  readonly work: Cause | null;
  readonly waiting: Cause | null;
  /** The wall times of the runs just before the slowdown, and from it on. */
  readonly wallSecondsBefore: readonly number[];
  readonly wallSecondsAfter: readonly number[];
  readonly message: string;
}

export interface History extends Use {
  readonly store: string;
  readonly filter: HistoryFilter;
  /** The jobs in a sentence. */
  readonly verdict: string;
  /** These three are costliest first. */
  readonly programs: readonly ProgramUse[];
  readonly functions: readonly FunctionUse[];
  readonly regressions: readonly Regression[];
  /** Smallest first. */
  readonly sizes: readonly SizeUse[];
  /** The days on which jobs started, earliest first. */
  readonly days: readonly DayUse[];
}
