/**
 * The counters of one rank, as the reader decodes them. A counter sums the calls, messages or requests that agree in call
 * path, role, communicator class, peer and size class. A profile's tables of MPI calls are sums of counters.
 *
 * Paths here are numbered as they were recorded. A profile has fewer, since it merges those with the same source lines.
 */
import type { CounterRole } from "./detail.ts";
import type { FunctionKind, MpiFunction } from "./functions.ts";

/** What the counters with one path, role and size class have in common, on whichever rank. */
export interface CounterType {
  /** Counts from 0 within a job. */
  readonly id: number;
  /** A recorded path, or -1 for a request that was posted while recording was paused. */
  readonly path: number;
  /** The function that the path calls, and its index in the profile's `functions`. */
  readonly called: MpiFunction;
  readonly function: number;
  /** The function's kind, and whether it is a blocking collective of any kind. Loops over counters read these faster here. */
  readonly kind: FunctionKind;
  readonly isCollective: boolean;
  readonly role: CounterRole;
  readonly sizeClass: number;
  readonly wildcard: boolean;
  readonly failed: boolean;
  /** It counts the starts of requests that MPI_Ssend_init made. */
  readonly synchronous: boolean;
  /** It counts messages whose size the receiver did not learn. Their `bytes` are from the sender, or else NaN. */
  readonly unsized: boolean;
  /** It counts calls, and not messages or requests. */
  readonly isCall: boolean;
  /** It counts point-to-point messages that were started, or that arrived. */
  readonly sends: boolean;
  readonly receives: boolean;
  /** It counts collective, one-sided or file transfers, which may move bytes both ways. */
  readonly transfers: boolean;
  /** It `sends`, `receives` or `transfers`. */
  readonly moves: boolean;
  /** It counts point-to-point messages, or the requests that completed sends. */
  readonly isMessage: boolean;
  /** Its `bytes` were received and its `otherBytes` sent, in place of the reverse. */
  readonly inward: boolean;
  /** It counts calls that looked for a message and did not take one. */
  readonly probes: boolean;
}

/** A number of calls or messages, and their time in all. */
export interface Timed {
  readonly count: number;
  readonly seconds: number;
}

/** For messages and requests, `seconds` is their equal share of the time of the call that started or completed them. */
export interface Counter extends Timed {
  readonly type: CounterType;
  /** A world rank, or -1 for none. Of a collective it is the root. */
  readonly peer: number;
  /** Whether it counts messages whose peer is outside the world, or past the limit on peers. */
  readonly hasUnnamedPeer: boolean;
  /** The path of the call that completed its messages or requests, or -1. */
  readonly completedBy: number;
  /** The job-wide number of its communicator class, or -1. */
  readonly commClass: number;
  /** All the bytes that it moved. For Wait and Test calls, the bytes that were pending when they began. */
  readonly bytes: number;
  /** For transfers, all bytes in the other direction; else 0. */
  readonly otherBytes: number;
  /** For calls, the shortest and the longest. */
  readonly minSeconds: number;
  readonly maxSeconds: number;
  /** A histogram of its slow calls, with a bin for each power of two of their duration, in no order. */
  readonly bins: readonly Timed[];
  /** The waiting that the probe measured in its calls, if any. */
  readonly measuredWait: Timed | null;
}

export interface RankCounters {
  readonly rank: number;
  /** Calls at least this long are in the `bins` of their counters. */
  readonly slowSeconds: number;
  /** Whether the probe measured the waiting in blocking receives, and in blocking collectives. */
  readonly measuresReceives: boolean;
  readonly measuresCollectives: boolean;
  /** A call that has not returned comes last, as a counter with time but a count of 0. */
  readonly counters: readonly Counter[];
}

/** What is known of a job while its ranks are being read. */
export interface JobTopology {
  readonly ranks: number;
  /** For each rank, a number for its host. It is -1 until that host's file has been opened. */
  readonly hostOf: Int32Array;
  communicatorSize(commClass: number): number;
}

/** The part of a counter's calls or messages that waited, and for how long. NaN means unknown. */
export interface CounterWait extends Timed {
  readonly counter: Counter;
}

/** Gives the counters of a rank that have waited. */
export type CounterWaits = (rank: RankCounters) => readonly CounterWait[];
