/**
 * What each rank of a job is doing, or was doing when it stopped. Times are seconds since 1970, ranks are those of
 * MPI_COMM_WORLD, and `path`, `function` and `communicator` are indices into the snapshot's lists, or -1 if unknown.
 */
import type { Frame, MpiFunction, RankRange } from "./profile.ts";
import type { SampleState } from "./samples.ts";
import type { Row, Table } from "./table.ts";

/** A peer that is no rank of the world, or a root that does not apply. */
export const unknownPeer = -1;
export const anyPeer = -2;
export const anyTag = -1;

export const operationKind = { other: 0, send: 1, receive: 2, collective: 3 } as const;

/** Pending requests, and what blocking calls do themselves. Sendrecv has two rows. */
export const operationSchema = {
  rank: "index",
  /** An `operationKind`. */
  kind: "flag",
  /** The call that started it. */
  path: "index",
  /** Whether it is part of a call in progress, and so not yet in `sends` or a count of collectives. */
  blocking: "flag",
  communicator: "index",
  /** For a collective, its root. */
  peer: "index",
  tag: "index",
  /** Unknown for a blocking call. */
  bytes: "number",
  /** For a collective: which of its communicator's, from 1. */
  ordinal: "number",
} as const;

export type Operations = Table<typeof operationSchema>;
export type Operation = Readonly<Row<typeof operationSchema>>;

/** The latest sample of a thread outside MPI. */
export interface LastSample {
  /** Index into the snapshot's `stacks`. */
  readonly stack: number;
  readonly state: SampleState;
  readonly takenAt: number;
}

export interface ThreadState {
  /**
   * `polling`: its last calls, up to a moment ago, were polls that found nothing. `callback`: its call is running a
   * function of the program, such as an error handler.
   */
  readonly place: "inside" | "polling" | "callback" | "outside";
  /** Whether it is inside the barrier that measured waiting puts before a collective. */
  readonly inAddedBarrier?: boolean;
  /** The call that it is in, or its last. */
  readonly path: number;
  /** When it got to this place. */
  readonly since: number;
  /** The longest that an earlier call of `path` took on this rank; 0 if there was none. */
  readonly longestSeconds: number;
  /** The rows of `operations` that the call is about. */
  readonly awaits: readonly number[];
  /** Missing inside a call, and where the thread has not been sampled. It may be older than `since`. */
  readonly sample?: LastSample;
}

export interface RankState {
  readonly stage: "starting" | "running" | "finalizing" | "finished" | "aborted" | "exited";
  /** Hosts are numbered from 0. The times of one host come from one clock and were read at once. */
  readonly host: number;
  readonly alive: boolean;
  /** It is alive, but a signal or a debugger has stopped it. */
  readonly stopped?: boolean;
  /** It is not taken for alive since its heartbeat has ceased, but nothing else shows that it has ended. */
  readonly silent?: boolean;
  /** It is no longer alive, and this state is from a staged copy that was made some time before its end. */
  readonly stale?: boolean;
  /** The last moment at which the process is known to have existed, in the state given here. */
  readonly seenUntil: number;
  readonly abortCode: number;
  /** Whether every call is in the counts: none was paused, excluded or lost to an overflow, and no receive was freed. */
  readonly exact: boolean;
  /** Whether a thread that is not in `threads` may call MPI while those are inside it. */
  readonly hiddenThreads: boolean;
  /** The threads that could call MPI next. Below MPI_THREAD_MULTIPLE that is only the last one to have done so. */
  readonly threads: readonly ThreadState[];
  /** Recent samples of its other threads, those of running ones first. Idle threads are left out. */
  readonly otherSamples?: readonly LastSample[];
  /** Its rows of `operations`, the end excluded: requests in the order of posting, then blocking calls. */
  readonly firstOperation: number;
  readonly endOperation: number;
  /** For each communicator that it holds: collectives that have returned or, if nonblocking, started. */
  readonly collectives: readonly { readonly communicator: number; readonly count: number }[];
  /** Its rows of `collectiveCalls`, the end excluded. */
  readonly firstCall: number;
  readonly endCall: number;
}

/** Whether a rank chose to end. One that exits while it is in a call was told to, by its launcher or a signal. */
export function leftByItself({ stage, threads }: RankState): boolean {
  return stage === "aborted" || (stage === "exited" && threads.every((thread) => thread.place !== "inside"));
}

export interface LiveCommunicator {
  readonly name: string;
  readonly madeAt: number;
  /** Both groups of an intercommunicator; `null` where unknown. */
  readonly members: readonly RankRange[] | null;
  /** For an intercommunicator, how many ranges of `members` make up its first group. Else 0. */
  readonly firstGroupRanges: number;
}

/** Messages started, with a row for each place that sent them. */
export const sendSchema = {
  from: "index",
  to: "index",
  count: "number",
  /** The rest describes the last of them. */
  tag: "index",
  communicator: "index",
  path: "index",
  bytes: "number",
  /** Orders the rows of one sender. */
  order: "number",
} as const;

export const receiptSchema = { from: "index", to: "index", count: "number" } as const;

/** Blocking collectives that have returned. */
export const collectiveCallSchema = { communicator: "index", function: "index", count: "number" } as const;

export interface Snapshot {
  /** When it was read, by the clock of the host that read it. */
  readonly readAt: number;
  /** Row r is rank r; `null` for a rank without the probe or with a damaged record. */
  readonly ranks: readonly (RankState | null)[];
  readonly operations: Operations;
  readonly functions: readonly MpiFunction[];
  readonly paths: readonly { readonly function: number; readonly frames: readonly Frame[] }[];
  /** Sampled stacks, innermost frame first. */
  readonly stacks: readonly (readonly Frame[])[];
  /** Has holes for those that no rank holds any more. */
  readonly communicators: readonly (LiveCommunicator | undefined)[];
  readonly sends: Table<typeof sendSchema>;
  readonly receipts: Table<typeof receiptSchema>;
  readonly collectiveCalls: Table<typeof collectiveCallSchema>;
  /** The longest time between two copies of a host's staged counters; 0 if none are staged. */
  readonly copySeconds: number;
  readonly dataAgeSeconds: number | null;
  /** The signal that ended the command or one of its ranks, if it tells of a fault in the program: `SIGSEGV`. */
  readonly crashSignal: string | null;
}
