/** One thread of a trace while it is played. */
import type { MatchedMessage, PlayedCall } from "../../model/playback.ts";
import { type EventCursor, EventRoom, none, type TraceThread } from "../../model/trace.ts";

/** A message, made by whichever comes first of its send and its receive. Lanes are `none` until their side has come. */
export class Message implements MatchedMessage {
  /** Tells it from an `Attendance`. */
  readonly meeting = null;
  id = 0;
  sender = none;
  sentAt = 0;
  sentIdeal = 0;
  sendPath = none;
  /** Even an ideal network holds its sender until the receive is posted. */
  rendezvous = false;
  receiver = none;
  postedAt = 0;
  postedIdeal = 0;
  /** The start of the call that completes the receive, and since when its thread had been moving no data. */
  awaitedAt = 0;
  awaySince = 0;
  /** The receive has completed, or was given up because its send never came, or the send was cancelled. */
  done = false;
  /** The next in its channel. */
  next: Message | null = null;
  closedSides = 0;

  /** Clears what is read before its side has come. */
  reset(): this {
    this.sender = none;
    this.receiver = none;
    this.awaitedAt = 0;
    this.awaySince = 0;
    this.done = false;
    this.closedSides = 0;
    return this;
  }
}

/** One collective operation, as far as its members have reached it. */
export class Meeting {
  arrived = 0;
  left = 0;
  firstAt = 0;
  latest = none;
  latestAt = 0;
  latestIdeal = 0;
  root = none;
  rootAt = 0;
  rootIdeal = 0;
  /** Lanes that cannot leave before more have arrived. */
  readonly held: Lane[] = [];
  readonly ordinal: number;
  readonly communicator: number;
  readonly expected: number;

  constructor(communicator: number, ordinal: number, expected: number) {
    this.communicator = communicator;
    this.ordinal = ordinal;
    this.expected = expected;
  }
}

/** One rank's part in a collective. */
export interface Attendance {
  readonly meeting: Meeting;
  /** The call that began it. */
  readonly path: number;
  readonly root: number;
  readonly sentBytes: number;
  readonly receivedBytes: number;
}

export type Link = Message | Attendance | null;

/** An event with corrected times and with what the other threads tell about it. */
export class PlayedEvent extends EventRoom implements PlayedCall {
  /** For each part, its message or collective. */
  readonly links: Link[] = [];
  count = 1;
  seconds = 0;
  waitSeconds = 0;
  waitKind = 0;
  partner = none;
  /** If it waited: when the partner came, and for what. */
  partnerAt = 0;
  cause: Link = null;
  /** The thread's next event, if that has been read. */
  following: PlayedEvent | null = null;

  messageAt(part: number): Message | null {
    const link = this.links[part];
    return link?.meeting === null ? link : null;
  }

  meetingAt(part: number): number {
    return this.links[part]?.meeting?.firstAt ?? Number.NaN;
  }

  total(direction: "sentBytes" | "receivedBytes"): number {
    let bytes = 0;
    for (let index = 0; index < this.partCount; index++) bytes += this.parts[index][direction];
    return bytes;
  }
}

/** Where a lane is with its event. One that is `held` has reached the end of a call whose partner has not yet come. */
export enum lanePhase {
  before,
  inside,
  held,
  done,
}

/** Follows one thread's events, in their order. They are reused, so keep none. */
export interface Listener {
  /** Only its kind, start and path are settled. */
  begin?(event: PlayedEvent): void;
  end?(event: PlayedEvent): void;
}

export class Lane {
  /** Index into the trace's `threads`. */
  readonly index: number;
  readonly rank: number;
  readonly thread: TraceThread;
  readonly cursor: EventCursor;
  readonly listener: Listener;
  event = new PlayedEvent();
  /** A run of polls is kept back, since only the call after it shows what it waited for. */
  polls: PlayedEvent | null = null;
  phase = lanePhase.before;
  /** How far it has been played, and that moment on an ideal network. */
  reached = 0;
  ideal = 0;
  /** The end of its last call that could move data for others. */
  progressedAt = 0;
  private readonly spare: PlayedEvent[] = [];

  constructor(index: number, thread: TraceThread, listener: Listener) {
    this.index = index;
    this.listener = listener;
    this.rank = thread.rank;
    this.thread = thread;
    this.cursor = thread.open();
    this.reached = thread.start;
    this.ideal = thread.start;
  }

  /** Moves on to the next event, if there is one. */
  step(): boolean {
    const { event } = this;
    if (event.following === null) return this.cursor.next(event);
    this.event = event.following;
    event.following = null;
    this.spare.push(event);
    return true;
  }

  /** The event after the current one or a later one. It is kept until its turn. */
  after(event: PlayedEvent): PlayedEvent | null {
    if (event.following === null) {
      const next = this.spare.pop() ?? new PlayedEvent();
      if (this.cursor.next(next)) event.following = next;
    }
    return event.following;
  }
}
