/**
 * Every call of a run in order, read as a stream, one thread at a time.
 *
 * Times are seconds on one clock for all hosts, from the moment at which the first rank returned from Init. Paths,
 * functions and regions are indices into the tables of the run's `Profile`.
 */
import type { Profile, RankRange } from "./profile.ts";

/** The kinds are enums so that the bundler puts their values into the loops of a replay. */
export enum eventKind {
  call = 0,
  /** A run of polls that found nothing, from the start of the first to the end of the last. */
  polls = 1,
  /** A call that had not returned when the record ends. It has no parts. */
  unfinished = 2,
  enterRegion = 3,
  leaveRegion = 4,
}

export enum partKind {
  /** Starts a message. Without a request, the same call completes it. */
  send = 0,
  /** Takes a place in the order of matching. Its peer and tag may be `any`. */
  post = 1,
  /** A message has arrived. Without a request, the same call posted for it. */
  receive = 2,
  /** Found a message and left it to be received. */
  probe = 3,
  /** Found a message and took it out of matching, under `request`. */
  claim = 4,
  /** Joins a collective, whose number on its communicator is `tag` and whose root is `peer`. */
  collective = 5,
  /** Completes a request that received no message: a send, say, or a collective. */
  complete = 6,
  /** Moves bytes one-sidedly or to a file, or starts a request that has no partner to match. */
  transfer = 7,
  /** The polls of a run that share one call path. */
  poll = 8,
  /** Completes a request that was cancelled. */
  cancel = 9,
}

/** No peer, tag, communicator, request, path or region. */
export const none = -1;
/** The peer or tag of a wildcard receive. */
export const any = -3;

/**
 * What a field of seconds starts as. One that starts as 0 is taken for an integer, and V8 must then rebuild each object
 * that has it, which is slow where there are some for each of very many threads.
 */
export const zeroSeconds = -0;

/** One thing that a call did. A Waitall has a part for each request. */
export interface Part {
  kind: number;
  /** A world rank, `any`, or `none`, which also stands for peers that are outside the world or unknown. */
  peer: number;
  tag: number;
  /** Index into the trace's `communicators`. */
  communicator: number;
  /** Unique on the rank among requests that are pending together. */
  request: number;
  sentBytes: number;
  receivedBytes: number;
  /** The path that started or posted it; for polls, their own. */
  path: number;
  /** A receive that took its message from any source. */
  wildcard: boolean;
  /** The start of a persistent send that is synchronous. Other sends tell that by their function. */
  synchronous: boolean;
  /** Polls only: how many, and the time inside them. */
  count: number;
  seconds: number;
}

export interface TraceEvent {
  readonly kind: number;
  readonly start: number;
  readonly end: number;
  /** For a run of polls, the path of the first. */
  readonly path: number;
  readonly region: number;
  /** Only the first `partCount` belong to this event. */
  readonly parts: readonly Part[];
  readonly partCount: number;
}

function blankPart(): Part {
  return {
    kind: 0,
    peer: none,
    tag: none,
    communicator: none,
    request: none,
    sentBytes: 0,
    receivedBytes: 0,
    path: none,
    wildcard: false,
    synchronous: false,
    count: 0,
    seconds: 0,
  };
}

/** An event that is overwritten by the next, so that reading allocates nothing. */
export class EventBuffer implements TraceEvent {
  kind = 0;
  start = zeroSeconds;
  end = zeroSeconds;
  path = none;
  region = none;
  readonly parts: Part[] = [];
  partCount = 0;

  begin(kind: number, start: number, end: number, path: number): void {
    this.kind = kind;
    this.start = start;
    this.end = end;
    this.path = path;
    this.region = none;
    this.partCount = 0;
  }

  /** The part still holds what an earlier event left in it. */
  addPart(): Part {
    if (this.partCount === this.parts.length) this.parts.push(this.newPart());
    return this.parts[this.partCount++];
  }

  protected newPart(): Part {
    return blankPart();
  }
}

/** From when and why a thread's events are missing. */
export interface Stop {
  readonly seconds: number;
  readonly reason: "limit" | "space" | "damage";
}

/** Events do not overlap, and time never goes back. */
export interface EventCursor extends TraceEvent {
  /** Reads the next event into `buffer`, or else into the cursor itself. */
  next(buffer?: EventBuffer): boolean;
  /** Set once `next` has returned false, if the events end before the thread did. */
  readonly stop: Stop | null;
}

export interface TraceThread {
  readonly rank: number;
  /** From 0 on each rank, for the thread that called Init. Threads that never lived together may share a number. */
  readonly thread: number;
  /** The rank's wall time. */
  readonly start: number;
  readonly end: number;
  /** Whether a receive that names its source and tag may yet get no message, since the rank cancels requests. */
  readonly cancels: boolean;
  /** Reading is faster if it need not be `detailed`; the parts of calls may then be missing. */
  open(detailed?: boolean): EventCursor;
}

export interface TraceCommunicator {
  readonly name: string;
  /** In communicator order. Empty where unknown. */
  readonly members: readonly RankRange[];
  /** The other group of an intercommunicator. */
  readonly remoteMembers: readonly RankRange[];
}

/** The world ranks in both groups, in communicator order. */
export function* membersOf({ members, remoteMembers }: TraceCommunicator): Generator<number> {
  for (const { first, count, stride } of [...members, ...remoteMembers]) {
    for (let at = 0; at < count; at++) yield first + at * stride;
  }
}

export interface TraceClock {
  /**
   * `shared`: one host. `measured`: offsets at Init and Finalize, so drift is corrected. `initial`: the offset at Init
   * alone. `system`: no offset could be measured, and the hosts' own time of day is trusted.
   */
  readonly method: "shared" | "measured" | "initial" | "system";
  /** The most by which two hosts' times could differ when they were measured; `null` if they never were. */
  readonly uncertaintySeconds: number | null;
}

export interface Trace extends Pick<Profile, "run" | "functions" | "regionTree" | "hosts"> {
  readonly paths: NonNullable<Profile["paths"]>;
  /** For each rank, an index into `hosts`. */
  readonly hostOfRank: Int32Array;
  /** By rank, then thread. */
  readonly threads: readonly TraceThread[];
  /** This list grows as cursors read events that name further communicators. */
  readonly communicators: readonly TraceCommunicator[];
  readonly clock: TraceClock;
  /** Some calls were paused or excluded, or lost their peer, so a message may be recorded at one end only. */
  readonly hasGaps: boolean;
  /** Before this, no events are known to be missing, and no receive to lack its send. It may be infinite. */
  readonly regularUntil: number;
  /** Size of the stored events. */
  readonly bytes: number;
}

/** A part of a trace. What is left out means no limit. Calls that overlap the window belong to it, whole. */
export interface TraceWindow {
  readonly fromSeconds?: number;
  readonly toSeconds?: number;
  readonly ranks?: readonly number[];
}
