/**
 * What every input becomes and every analysis reads.
 *
 * Ranks and peers are ranks of MPI_COMM_WORLD. Tables with a `rank` column keep each rank's rows together, but ranks
 * may come in any order. A table that the source does not hold is `null`; a value that it does not hold is NaN.
 */

import type { fileSchema } from "./files.ts";
import type { MpiFunction } from "./functions.ts";
import { forEachMetric } from "./metrics.ts";
import type { Samples } from "./samples.ts";
import type { Row, Table } from "./table.ts";

export type { CollectiveShape, FunctionKind, MpiFunction } from "./functions.ts";

export type RunStatus = "complete" | "running" | "incomplete";
export type WaitMethod = "estimated" | "probed" | "traced";

export interface RunInfo {
  readonly command: string | null;
  readonly mpi: string | null;
  readonly ranks: number;
  readonly status: RunStatus;
  /** `null` when the source says nothing about waiting. */
  readonly waitMethod: WaitMethod | null;
  /** The tool that measured the run: `rankscope`, `TAU`, `Darshan`, `mpiP` or `IPM`. */
  readonly tool: string;
  /** Seconds since 1970 at which the first rank returned from Init. */
  readonly startedAt: number | null;
  readonly exitStatus: number | null;
  /** Where counters were copied out of host memory and the job has not ended well: the most that they lag behind. */
  readonly dataAgeSeconds: number | null;
  /** The probe's estimate of what it adds to one call. */
  readonly probeSecondsPerCall: number | null;
  /** The region that the profile was narrowed to; a rank's wall time is then its time in that region. */
  readonly region: string | null;
  /** The function that the profile was narrowed to; a rank's wall time is then its time under that function. */
  readonly focus: string | null;
}

/** Something that a reader of the numbers must know: missing ranks, merged detail, an inexact source. */
export interface Note {
  readonly kind: string;
  readonly message: string;
  readonly ranks?: readonly number[];
}

export interface Frame {
  /** Demangled; `null` in stripped code. */
  readonly symbol: string | null;
  readonly file: string | null;
  readonly line: number | null;
  /** The program or library, by its file name, and the offset in it: what is left to show without a symbol. */
  readonly module: string | null;
  readonly offset: number | null;
  /** Without a symbol: the offset at which the function starts, where the module's unwind tables tell it. */
  readonly functionOffset?: number;
  /** Set where a package manager installed the module, so that it is not the user's own code. */
  readonly installed?: true;
  /** The Python package that the module is part of. */
  readonly package?: string;
}

/** Calls of one size class: bytes in (maxBytes / 2, maxBytes], or exactly 0. */
export interface SizeBin {
  readonly maxBytes: number;
  readonly count: number;
  readonly seconds: number;
}

/** The metrics of a call path that every source may hold. */
export const pathSchema = {
  count: "number",
  seconds: "number",
  minSeconds: "number",
  maxSeconds: "number",
  waitSeconds: "number",
  sentBytes: "number",
  receivedBytes: "number",
} as const;

/** A function, the calls that led to it and the region it ran in, summed over ranks. Its id is its index. */
export interface CallPath extends Readonly<Row<typeof pathSchema>> {
  /** Index into `functions`. */
  readonly function: number;
  /** The user's innermost frame first. Empty where the path is unknown or was past the limit on paths. */
  readonly frames: readonly Frame[];
  /** Index into `regionTree`, or -1. */
  readonly region: number;
  /** Polls that found nothing, and their time. */
  readonly emptyCount: number;
  readonly emptySeconds: number;
  readonly sizes: readonly SizeBin[];
}

/** Ranks `first`, `first + stride`, ... */
export interface RankRange {
  readonly first: number;
  readonly count: number;
  readonly stride: number;
}

/** Communicators with the same members that were made at the same place, summed over ranks. */
export interface Communicator {
  readonly name: string;
  readonly size: number;
  readonly count: number;
  readonly seconds: number;
  /** In communicator order; -1 stands for a process outside the world. `null` where unknown. */
  readonly members: readonly RankRange[] | null;
  /** The other group of an intercommunicator. */
  readonly remoteMembers: readonly RankRange[] | null;
  /** The call path that made it, or -1. */
  readonly madeAt: number;
}

export interface RegionNode {
  readonly name: string;
  /** Index into `regionTree`, always lower than this node's, or -1. */
  readonly parent: number;
}

/** Row r is rank r. */
export const rankSchema = {
  /** 0 for a rank of which the source holds nothing. */
  recorded: "flag",
  finalized: "flag",
  /** Index into `hosts`. */
  host: "index",
  /** Index into `cpuSets`: the CPUs that the rank was allowed to run on. */
  cpuSet: "index",
  wallSeconds: "number",
  mpiSeconds: "number",
  waitSeconds: "number",
  ...forEachMetric(() => "number" as const),
} as const;

export const callSchema = {
  rank: "index",
  function: "index",
  count: "number",
  seconds: "number",
  minSeconds: "number",
  maxSeconds: "number",
  waitCount: "number",
  waitSeconds: "number",
  sentBytes: "number",
  receivedBytes: "number",
} as const;

export const pathRankSchema = {
  path: "index",
  rank: "index",
  count: "number",
  seconds: "number",
  waitSeconds: "number",
} as const;

/** Point-to-point messages. A `peer` of -1 is outside the world. */
export const peerSchema = {
  rank: "index",
  peer: "index",
  sentCount: "number",
  sentBytes: "number",
  receivedCount: "number",
  receivedBytes: "number",
  sendSeconds: "number",
  receiveSeconds: "number",
  waitCount: "number",
  waitSeconds: "number",
} as const;

/** Messages by size class. Class 0 is 0 bytes and class k is (2^(k-2), 2^(k-1)]; see `sizes.ts`. */
export const sizeSchema = {
  rank: "index",
  function: "index",
  /** A row covers the classes from `firstClass` to `lastClass`, which differ only for coarser sources. */
  firstClass: "flag",
  lastClass: "flag",
  count: "number",
  seconds: "number",
} as const;

/** Who waited where for whom, in point-to-point calls. Holds only rows above a thousandth of the rank's wall time. */
export const waitSchema = {
  path: "index",
  rank: "index",
  peer: "index",
  /** 1: the rank was sending and its receiver was late. 0: it was receiving and its sender was late. */
  sending: "flag",
  waitSeconds: "number",
} as const;

export const leakKinds = ["request", "communicator", "type"] as const;

/** Objects that a rank had not completed or freed when it reached Finalize, by the call path that made them. */
export const leakSchema = {
  rank: "index",
  /** Index into `leakKinds`. */
  kind: "flag",
  path: "index",
  count: "number",
} as const;

/** All metrics but `exclusiveSeconds` include the regions inside. */
export const regionSchema = {
  rank: "index",
  /** Index into `regionTree`. */
  region: "index",
  count: "number",
  seconds: "number",
  exclusiveSeconds: "number",
  mpiSeconds: "number",
  waitSeconds: "number",
  sentBytes: "number",
  receivedBytes: "number",
} as const;

export const regionValueSchema = {
  /** Row of `regions`. */
  row: "index",
  /** Index into `names`. */
  name: "index",
  /** 1: the largest amount given. 0: their sum. */
  maximised: "flag",
  value: "number",
} as const;

/** The program's user counters, and MPI_T performance variables. */
export const counterSchema = {
  rank: "index",
  /** Index into `names`. */
  name: "index",
  total: "number",
  max: "number",
} as const;

/** The share of each interval of the run that each rank spent in MPI. Time 0 is `run.startedAt`. */
export interface Activity {
  readonly bins: number;
  readonly binSeconds: number;
  /** `bins` values for each rank in turn: 0 to `fullShare`, or `noShare` outside the rank's wall time. */
  readonly shares: Uint8Array;
}
export const fullShare = 250;
export const noShare = 255;

/** The parts of a profile that neither a report nor a comparison reads. */
export const optionalParts = ["sizes", "communicators", "activity"] as const satisfies readonly (keyof Profile)[];
export type OptionalPart = (typeof optionalParts)[number];

export interface Profile {
  readonly run: RunInfo;
  readonly notes: readonly Note[];
  readonly hosts: readonly string[];
  /** CPU numbers, ascending. */
  readonly cpuSets: readonly (readonly number[])[];
  /** For each host, the CPUs that it has online; NaN where unknown. */
  readonly hostCpus: readonly number[];
  readonly functions: readonly MpiFunction[];
  /** Names of user counters and of regions' values. */
  readonly names: readonly string[];
  readonly ranks: Table<typeof rankSchema>;
  /** In a profile that is narrowed to a region or a function: `ranks` as it is for the whole run. */
  readonly wholeRunRanks?: Table<typeof rankSchema>;
  /** One row for each rank and function. A `rank` of -1 is the sum over ranks, from sources that hold nothing finer. */
  readonly calls: Table<typeof callSchema>;
  readonly paths: readonly CallPath[] | null;
  readonly pathRanks: Table<typeof pathRankSchema> | null;
  readonly peers: Table<typeof peerSchema> | null;
  readonly sizes: Table<typeof sizeSchema> | null;
  readonly waits: Table<typeof waitSchema> | null;
  readonly leaks: Table<typeof leakSchema> | null;
  readonly communicators: readonly Communicator[] | null;
  readonly regionTree: readonly RegionNode[];
  readonly regions: Table<typeof regionSchema> | null;
  readonly regionValues: Table<typeof regionValueSchema> | null;
  readonly counters: Table<typeof counterSchema> | null;
  readonly fileNames: readonly string[];
  readonly files: Table<typeof fileSchema> | null;
  readonly activity: Activity | null;
  /** `null` where computing is unknown; a note of the kind `sampling` then says why. */
  readonly samples: Samples | null;
}
