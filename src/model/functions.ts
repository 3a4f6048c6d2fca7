/** What the analyses may know about an MPI function. The role table in `src/mpi/` fills it in; nothing reads it from a name. */

export type FunctionKind =
  /** Init, Finalize and Abort, which lie outside a rank's wall time. */
  | "lifecycle"
  /** Blocking point-to-point calls. `exchange` is Sendrecv. */
  | "send"
  | "receive"
  | "exchange"
  | "probe"
  /** Starts point-to-point or persistent work and returns: Isend, Irecv, Start. */
  | "start"
  | "wait"
  /** Asks and returns at once: the Test forms, Iprobe, Improbe. */
  | "poll"
  /** Blocking collectives, also those that make communicators. */
  | "collective"
  /** Starts a nonblocking collective. */
  | "startCollective"
  | "oneSided"
  /** MPI-IO. Its bytes went to or came from a file, and are shown apart from messages. */
  | "file"
  | "other";

export type CollectiveShape = "barrier" | "oneToAll" | "allToOne" | "allToAll" | "scan" | "neighbour";

/** Whether a call does its work, starts it and gives a request, or only prepares a persistent request. */
export type Mode = "blocking" | "immediate" | "persistent";

/** What a function does, whichever of its forms it is: MPI_Send, MPI_Issend and MPI_Send_init all `send`. */
export type Verb =
  | ("nothing" | "init" | "finalize" | "abort" | "openSession" | "closeSession" | "control")
  | ("send" | "receive" | "exchange" | "receiveMatched" | "readFile" | "transfer")
  | ("probe" | "peek" | "ask" | "start" | "complete" | "cancel" | "freeRequest" | "makeRequest")
  | ("makeCommunicator" | "freeCommunicator" | "nameCommunicator" | "makeType" | "freeType");

/** A trait that is absent does not hold. */
export interface Traits {
  /** Set for collectives in all their forms. */
  readonly shape?: CollectiveShape;
  /** For collectives, the blocking form's name without `MPI_`: `Bcast` for MPI_Ibcast and MPI_Bcast_init too. */
  readonly operation?: string;
  /** All members of the communicator make this call, in the same order as its other collectives. */
  readonly collective?: boolean;
  /** A collective with a count for each rank, such as Alltoallv, in which some pairs may exchange nothing. */
  readonly vector?: boolean;
  /** No member of an intracommunicator can complete this collective before all have joined it, unless it is empty. */
  readonly synchronizes?: boolean;
  /** A synchronous send always waits for its receive to be posted, and a buffered one never does. */
  readonly sendMode?: "synchronous" | "buffered";
  /** It writes to a file, or ends a split collective write. */
  readonly writesFile?: boolean;
  /** It is the first or the second call of a split collective read or write of a file. */
  readonly splitPart?: "begin" | "end";
  /** It marks a part of a partitioned send as ready. */
  readonly readiesPartition?: boolean;
  /** What it does to an epoch of one-sided access: Win_test does as Win_wait, and Win_lock_all as Win_lock. */
  readonly epoch?: "post" | "start" | "complete" | "wait" | "lock" | "unlock" | "flush";
  /** It may wait for ranks that its arguments do not name: the group of an epoch, say, or a lock's holder. */
  readonly hidesWaiting?: boolean;
  /** It involves no other process and no pending communication: MPI_Comm_rank, MPI_Type_size, MPI_Pack. */
  readonly local?: boolean;
}

export interface MpiFunction extends Traits {
  /** As in C: `MPI_Send`. */
  readonly name: string;
  readonly kind: FunctionKind;
  readonly does?: Verb;
  readonly mode?: Mode;
  /** How many of its requests a Wait or Test call completes. */
  readonly completes?: "one" | "any" | "all" | "some";
}

const blockingKinds: readonly FunctionKind[] = ["send", "receive", "exchange", "probe", "wait"];

/** Whether it is a blocking collective, or a one-sided call that is one, such as a fence. */
export function blocksCollectively({ kind, shape }: MpiFunction): boolean {
  return kind === "collective" || (kind === "oneSided" && shape !== undefined);
}

/**
 * Whether it is a blocking collective on a file, or one that makes or frees a window. What those cost depends on the disk
 * or on the window's memory, so one call may take ten times as long as the next with nobody late.
 */
export function isErratic({ kind, collective = false, shape, mode }: MpiFunction): boolean {
  return collective && (kind === "file" || kind === "oneSided") && shape === undefined && mode !== "immediate";
}

/** Whether it is a collective with a root, in any of its forms. */
export function isRooted({ shape }: MpiFunction): boolean {
  return shape === "oneToAll" || shape === "allToOne";
}

/** Whether its calls may not return before a partner has come. */
export function needsPartner(called: MpiFunction): boolean {
  return (blockingKinds.includes(called.kind) && called.sendMode !== "buffered") || blocksCollectively(called);
}

/** Whether even a replay cannot find its waiting. It does find that of one-sided epochs. */
export function hidesFromTrace({ hidesWaiting, epoch }: MpiFunction): boolean {
  return hidesWaiting === true && epoch === undefined;
}
