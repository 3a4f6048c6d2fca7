/** One thread of a trace while it is played. */
import type { MatchedMessage, PlayedCall } from "../../model/playback.ts";
import { type EventCursor, EventRoom, none, type Part, type TraceThread, zeroSeconds } from "../../model/trace.ts";

/** A message, made by whichever comes first of its send and its receive. Lanes are `none` until their side has come. */
export class Message implements MatchedMessage {
  /** Tells it from an `Attendance`. */
  readonly meeting = null;
  id = 0;
  sender = none;
  sentAt = zeroSeconds;
  sentIdeal = zeroSeconds;
  sendPath = none;
  /** Even an ideal network holds its sender until the receive is posted. */
  rendezvous = false;
  receiver = none;
  postedAt = zeroSeconds;
  postedIdeal = zeroSeconds;
  /** The start of the call that completes the receive, and since when its thread had been moving no data. */
  awaitedAt = zeroSeconds;
  awaySince = zeroSeconds;
  /** Those two are known, and so is all that the receiver did before. */
  awaited = false;
  /** A lane to wake when the other side does more. */
  watcher = none;
  /** The receive has completed, or was given up because its send never came, or the send was cancelled. */
  done = false;
  closedSides = 0;
  /** Its channel: two ranks, an index into the trace's `communicators`, and a tag. */
  from = none;
  to = none;
  communicator = none;
  tag = 0;
  /** While it waits for its other half: the next in its channel. */
  next: Message | null = null;
  /** While it is the first there: the last, and the first of another channel with the same hash. */
  last: Message = this;
  sibling: Message | null = null;

  /** Clears what is read before its side has come. */
  reset(from: number, to: number, communicator: number, tag: number): this {
    this.from = from;
    this.to = to;
    this.communicator = communicator;
    this.tag = tag;
    this.next = null;
    this.sender = none;
    this.receiver = none;
    this.awaitedAt = 0;
    this.awaySince = 0;
    this.awaited = false;
    this.watcher = none;
    this.done = false;
    this.closedSides = 0;
    return this;
  }
}

/** One collective operation, as far as its members have reached it. */
export class Meeting {
  left = 0;
  firstAt = 0;
  latest = none;
  latestAt = 0;
  latestIdeal = 0;
  root = none;
  rootAt = 0;
  rootIdeal = 0;
  /** The lanes that have arrived. */
  readonly members: number[] = [];
  readonly ordinal: number;
  readonly communicator: number;
  readonly expected: number;

  constructor(communicator: number, ordinal: number, expected: number) {
    this.communicator = communicator;
    this.ordinal = ordinal;
    this.expected = expected;
  }

  /** `ideal` is the same moment as `at`, on an ideal network. */
  join(lane: number, at: number, ideal: number, isRoot: boolean): void {
    if (this.members.push(lane) === 1 || at < this.firstAt) this.firstAt = at;
    if (at > this.latestAt || (at === this.latestAt && lane > this.latest)) {
      this.latest = lane;
      this.latestAt = at;
    }
    this.latestIdeal = Math.max(this.latestIdeal, ideal);
    if (!isRoot) return;
    this.root = lane;
    this.rootAt = at;
    this.rootIdeal = ideal;
  }

  get isFull(): boolean {
    return this.members.length >= this.expected;
  }
}

/** One rank's part in a collective. */
export interface Attendance {
  meeting: Meeting;
  /** The call that began it. */
  path: number;
  root: number;
  receivedBytes: number;
}

export type Link = Message | Attendance | null;

/** An event with corrected times and with what the other threads tell about it. */
export class PlayedEvent extends EventRoom implements PlayedCall {
  /** For each part, its message or collective. */
  readonly links: Link[] = [];
  /** How many of the first parts are known to need nothing more from other threads. */
  settledParts = 0;
  count = 1;
  seconds = zeroSeconds;
  waitSeconds = zeroSeconds;
  waitKind = 0;
  partner = none;
  /** If it waited: when the partner came, and for what. */
  partnerAt = zeroSeconds;
  cause: Link = null;
  /** The thread's next event, if that has been read. */
  following: PlayedEvent | null = null;
  private readonly spareParts: Part[];

  constructor(spareParts: Part[] = []) {
    super();
    this.spareParts = spareParts;
  }

  /** Gives up the parts that only earlier events needed. */
  trim(): void {
    const { parts, partCount, spareParts } = this;
    while (parts.length > Math.max(1, partCount)) spareParts.push(parts.pop() as Part);
  }

  protected override newPart(): Part {
    return this.spareParts.pop() ?? super.newPart();
  }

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

/** What lanes no longer need, for any of them to use again. */
export interface Spares {
  readonly events: PlayedEvent[];
  readonly parts: Part[];
}

export class Lane {
  /** Index into the trace's `threads`. */
  readonly index: number;
  readonly rank: number;
  readonly thread: TraceThread;
  readonly cursor: EventCursor;
  readonly listener: Listener;
  event: PlayedEvent;
  /** A run of polls is kept back, since only the call after it shows what it waited for. */
  polls: PlayedEvent | null = null;
  phase = lanePhase.before;
  /** How far it has been played, and that moment on an ideal network. */
  reached = zeroSeconds;
  ideal = zeroSeconds;
  /** The end of its last call that could move data for others. */
  progressedAt = zeroSeconds;
  private readonly spares: Spares;

  constructor(index: number, thread: TraceThread, listener: Listener, spares: Spares) {
    this.spares = spares;
    this.event = new PlayedEvent(spares.parts);
    this.index = index;
    this.listener = listener;
    this.rank = thread.rank;
    this.thread = thread;
    this.cursor = thread.open();
    this.reached = thread.start;
    this.ideal = thread.start;
  }

  /** Whether its listener has heard all of the events that began by this time. */
  isPast(time: number): boolean {
    return this.phase === lanePhase.done || (this.polls ?? this.event).start > time;
  }

  /** Moves on to the next event, if there is one. */
  step(): boolean {
    const { event } = this;
    if (event.following === null) return this.cursor.next(event);
    this.event = event.following;
    event.following = null;
    this.spares.events.push(event);
    return true;
  }

  /** The event after the current one or a later one. It is kept until its turn. */
  after(event: PlayedEvent): PlayedEvent | null {
    if (event.following === null) {
      const next = this.spares.events.pop() ?? new PlayedEvent(this.spares.parts);
      if (this.cursor.next(next)) event.following = next;
    }
    return event.following;
  }
}
