/**
 * The finest metrics that a run holds, which other tools' formats need and reports do not. They are too many to keep
 * for a large job, so they come one rank at a time.
 */

export type CounterRole =
  /** Calls that moved nothing: local calls, failed ones, waits, calls to MPI_PROC_NULL. */
  | "call"
  /** Polls that found nothing. */
  | "emptyPoll"
  /** Calls that each sent, or received, one point-to-point message. */
  | "send"
  | "receive"
  /** Calls whose messages are counted apart. Bytes are the posted size for Irecv, and both messages for Sendrecv. */
  | "post"
  /**
   * Collective, one-sided and file calls. Bytes are the call's size: this rank's own block for broadcasts, reductions,
   * gathers and scatters, all that it received for all-to-all forms, and all that it sent for Reduce_scatter.
   */
  | "transfer"
  /** Messages, not calls: started by `function` (Sendrecv, Start), or posted by it and arrived (Irecv, Sendrecv). */
  | "sentMessage"
  | "receivedMessage"
  /** Not calls: the bytes of a persistent collective that was started, or of a nonblocking file read that completed. */
  | "transferPart"
  /** Requests, not calls: sends, and others that are not point-to-point, that were completed by `completedBy`. */
  | "completedSend"
  | "completedOther";

/** Calls or messages of one rank that agree in function, call path, role, peer and size class. */
export interface DetailCounter {
  /** Index into the profile's `functions`. */
  readonly function: number;
  readonly path: number;
  readonly role: CounterRole;
  /** The function that completed these requests, or -1. */
  readonly completedBy: number;
  /** A world rank, or -1 for none. For rooted collectives, the root. */
  readonly peer: number;
  /** The receive was posted with MPI_ANY_SOURCE. */
  readonly wildcard: boolean;
  readonly failed: boolean;
  /** Size of the communicator (the remote size of an intercommunicator), or NaN. */
  readonly communicatorSize: number;
  readonly count: number;
  /** For messages and requests, their equal share of the call's time. */
  readonly seconds: number;
  readonly waitCount: number;
  readonly waitSeconds: number;
  readonly bytes: number;
  readonly minBytes: number;
  readonly maxBytes: number;
  readonly sumOfSquaredBytes: number;
}

export interface RankDetail {
  readonly rank: number;
  readonly counters: readonly DetailCounter[];
}

/** Visits every recorded rank once, in ascending order. */
export type DetailSource = () => AsyncIterable<RankDetail>;
