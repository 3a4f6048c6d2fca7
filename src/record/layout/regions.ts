/** The records of regions and user counters. Their kinds are 32 to 47. */
import { type LayoutPart, record } from "./struct.ts";

/** Stated limits, for each rank. */
export const regionLimits = {
  /** Longer names are cut. */
  nameBytes: 255,
  /** Each nesting of names on each thread is one. The time of further regions stays with their parent. */
  regions: 8192,
  depth: 64,
  /** For each region. */
  values: 8,
  userCounters: 4096,
  /** Regions that may be open when Init is called. */
  early: 8,
} as const;

/** The program's bytes, which need not be UTF-8. `hash` is of them, so that a reader decodes each name once. */
export const label = record(32, "label", { length: "u32", hash: "u64", bytes: ["char", 0] });

/**
 * A node of one thread's tree. Regions are timed on a clock that shows 1 when Init returns and stands still while
 * recording is paused. A begin subtracts the clock from `balance` and an end adds it, so `balance` is negative exactly
 * while the region is open, and no moment of a kill leaves it half updated.
 */
export const region = record(33, "region", {
  label: "ref",
  /** A region, or 0. */
  parent: "ref",
  /** Times begun. */
  count: "u64",
  balance: "i64",
  /** The clock at the latest begin or end, which may be later than the last heartbeat. */
  stamp: "u64",
});

export const value = record(34, "value", { label: "ref", region: "ref", maximised: "u32", amount: "i64" });

/** Shared by the rank's threads. Its total is `level` plus `cleared`. */
export const userCounter = record(35, "userCounter", {
  label: "ref",
  level: "i64",
  /** The sum of the levels at each reset. */
  cleared: "i64",
  max: "i64",
  /** If 1, the three values are in millionths: those of an MPI_T variable that is no integer. */
  fractional: "u32",
});

export const misuseKind = {
  beforeInit: 0,
  afterFinalize: 1,
  unnamed: 2,
  longName: 3,
  /** An end without its begin. */
  unopened: 4,
  /** Closed by the end of a region around it. */
  crossed: 5,
  /** Closed by the end of its thread. Those open at Finalize show in their `balance`. */
  unclosed: 6,
  tooDeep: 7,
  tooManyRegions: 8,
  tooManyValues: 9,
  tooManyCounters: 10,
  /** A value given outside any region. */
  strayValue: 11,
  /** A value both summed and maximised. */
  mixedValue: 12,
  overflow: 13,
} as const;

/** How often a rank made one kind of mistake, and the name that it gave the first time. */
export const misuse = record(36, "misuse", { kind: "u32", count: "u64", length: "u32", example: ["char", 64] });

export const regionLayout: LayoutPart = {
  structs: [label, region, value, userCounter, misuse],
  constants: { most: regionLimits, misuse: { ...misuseKind, kinds: Object.keys(misuseKind).length } },
};
