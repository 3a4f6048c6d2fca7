/**
 * What the sampler saw outside MPI calls: call stacks with their time, and what each thread did.
 *
 * All seconds of stacks are estimates. Each stack's seconds are summed over the threads of a rank.
 */
import type { Frame } from "./profile.ts";
import type { Table } from "./table.ts";

/** A thread is `running` on a CPU, `blocked` in a system call, or `idle` in a threading runtime. */
export const sampleStates = ["running", "blocked", "idle"] as const;
export type SampleState = (typeof sampleStates)[number];

/** The samples that agree in all of the fields below but the last two, summed over ranks. Its id is its index. */
export interface Stack {
  /** Innermost first. The first frame's line is the line that was being executed. */
  readonly frames: readonly Frame[];
  readonly state: SampleState;
  /** Whether the samples are of the thread that initialised MPI, and not of another thread. */
  readonly mainThread: boolean;
  /** Index into `regionTree`, or -1. */
  readonly region: number;
  /** In a traced run, the call path of the MPI call that began this compute burst. Otherwise, or before any call, -1. */
  readonly after: number;
  /** NaN where the source measured with timers and took no samples. */
  readonly samples: number;
  readonly seconds: number;
}

export const stackRankSchema = {
  /** Index into `stacks`. */
  stack: "index",
  rank: "index",
  seconds: "number",
} as const;

/** One row for each thread of the program. The threads of the MPI library and of the probe are left out. */
export const threadSchema = {
  rank: "index",
  /** 0 is the main thread. */
  thread: "index",
  /** User and system time, as the kernel counts it. */
  cpuSeconds: "number",
  /** Running outside MPI, and not idle. */
  workSeconds: "number",
  /** Spinning or asleep in a threading runtime, for want of work. */
  idleSeconds: "number",
  mpiSeconds: "number",
  /** Asleep in a system call outside MPI, and not idle. */
  blockedSeconds: "number",
  /** Ready to run but without a CPU, inside or outside MPI. */
  queuedSeconds: "number",
  /** The probe's own work outside the time of MPI calls, taking samples included. It is no part of `workSeconds`. */
  probeSeconds: "number",
} as const;

export interface Samples {
  /** The CPU time between two samples of a thread. `null` where the source measured with timers. */
  readonly periodSeconds: number | null;
  readonly stacks: readonly Stack[];
  readonly stackRanks: Table<typeof stackRankSchema>;
  readonly threads: Table<typeof threadSchema>;
}
