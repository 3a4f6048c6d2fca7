/**
 * The records and files of a trace. Its record kinds are 48 to 55.
 *
 * A thread writes into one `traceBlock` in the host file, where it outlives a kill. When that is full, a copy goes to
 * HOST.trace, which is nothing but such copies, and the block starts again.
 *
 * A block holds items, made of numbers, made of 16-bit units: 15 bits of the number in each, lowest first, with the top
 * bit set if more follow. A signed number n is stored as 2n, or as -2n - 1 if negative. An item starts with a
 * `traceItem`, or else with 8 times the ordinal of a counter plus `traceChange` bits, which stands for one addition to it:
 *
 *     calls only    the time since the last event ended, and the time that this one took
 *     bytes         the change in bytes; for transfers and their parts, also that in the other direction
 *     tag           the signed step from the counter's last tag; a collective's tag is its number on its communicator
 *     request       0 for none, else 1 plus the signed step from the thread's last request
 *
 * What an item leaves out is as it last was in the same counter, and at first 0.
 */
import { type LayoutPart, record } from "./struct.ts";

export const traceConstants = {
  blockBytes: 32768,
  /** The most counters that one run of polls may go round. */
  pollCounters: 8,
  /** For each rank, unless RANKSCOPE_TRACE_LIMIT says otherwise. */
  defaultLimit: 2 ** 30,
} as const;

export const traceItem = {
  /** A ref: the counter that takes the next ordinal, from 1. */
  counter: 1,
  /** An ordinal, and the low and high half of the `id` of the communicator that its counter now stands for. */
  communicator: 2,
  /** Times as for a call; how many counters; and for each its ordinal, count and time. */
  polls: 3,
  /** The time since the last event, and a ref. */
  enterRegion: 4,
  leaveRegion: 5,
  /** A receive that the last call started: its serial, signed peer and tag, and its communicator as above. */
  post: 6,
} as const;

export const traceChange = { bytes: 1, tag: 2, request: 4 } as const;

export const traceStop = { limit: 1, space: 2 } as const;

/** One for each traced process. */
export const traceState = record(48, "traceState", {
  /** Times in blocks count from the process's `originTicks`, in units of 2^shift ticks. */
  shift: "u32",
  /** 0, or a `traceStop`, and when that happened. */
  stop: "u32",
  stoppedAt: "u64",
});

/**
 * One process of each host but rank 0's has one of these from Init, and one from Finalize. It describes a message to
 * `referenceRank` and back: when it was sent and answered, and what the other host's clock read in between.
 */
export const traceOffset = record(49, "traceOffset", {
  referenceRank: "i32",
  sent: "u64",
  answered: "u64",
  reference: "u64",
});

export const traceBlock = record(50, "traceBlock", {
  /** The block's own ref, by which its copies are known, and that of its `thread` record. */
  self: "ref",
  thread: "ref",
  /** In copies: the sum of all their other 32-bit words. */
  checksum: "u32",
  /** The units that hold whole items, and the number of copies made before. They change together, in one store. */
  used: "u32",
  ordinal: "u32",
  /** The run of polls that has not been written yet. Its times are in ticks. */
  pollsEntered: "u64",
  pollsLeft: "u64",
  pollCounters: "u32",
  pollOrdinal: ["u32", traceConstants.pollCounters],
  pollCount: ["u64", traceConstants.pollCounters],
  pollTicks: ["u64", traceConstants.pollCounters],
  units: ["u16", 0],
});

export const traceLayout: LayoutPart = {
  structs: [traceState, traceOffset, traceBlock],
  constants: { trace: traceConstants, item: traceItem, change: traceChange, stop: traceStop },
};
