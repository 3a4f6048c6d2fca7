/** The messages and collective instances that link the calls of different locations during a replay. */
import type { MatchedMessage } from "../../model/playback.ts";
import { none, zeroSeconds } from "../../model/trace.ts";

/**
 * A point-to-point message. It is made by whichever comes first, its send or its receive. `sender` and `receiver` are
 * locations, and are `none` until that side has been played. An `ideal` time is the same moment on an ideal network.
 */
export class Message implements MatchedMessage {
  /** Tells a message from a `Participant`. */
  readonly instance = null;
  id = 0;
  sender = none;
  sentAt = zeroSeconds;
  sentIdeal = zeroSeconds;
  sendPath = none;
  /** Whether the send cannot complete until the receive is posted, however fast the network is. */
  rendezvous = false;
  receiver = none;
  postedAt = zeroSeconds;
  postedIdeal = zeroSeconds;
  /** The start of the call that completes the receive, and since when the receiver had been making no progress. */
  awaitedAt = zeroSeconds;
  awaySince = zeroSeconds;
  /** Whether those two are known, along with all that the receiver did before. */
  awaited = false;
  /** A location to wake when the other side does more. */
  watcher = none;
  /** The receive has completed, or was given up because its send never came, or the send was cancelled. */
  done = false;
  /** How many of its two sides need it no more. */
  closedSides = 0;
  /** Its channel: two ranks, an index into the trace's `communicators`, and a tag. */
  from = none;
  to = none;
  communicator = none;
  tag = 0;
  /** While it waits for its other side: the next in its channel. */
  next: Message | null = null;
  /** While it is the first there: the last, and the first of another channel with the same hash. */
  last: Message = this;
  sibling: Message | null = null;

  /** Clears the fields that are read before their side has been played, so that the object can be used again. */
  reset(from: number, to: number, communicator: number, tag: number): this {
    this.from = from;
    this.to = to;
    this.communicator = communicator;
    this.tag = tag;
    this.next = null;
    this.sender = this.receiver = this.watcher = none;
    this.awaitedAt = this.awaySince = this.closedSides = 0;
    this.awaited = this.done = false;
    return this;
  }
}

/** One execution of a collective operation on a communicator, as far as its members have reached it. */
export class CollectiveInstance {
  /** The locations that have joined, and how many of them have left again. */
  readonly members: number[] = [];
  left = 0;
  firstAt = 0;
  latest = none;
  latestAt = 0;
  latestIdeal = 0;
  root = none;
  rootAt = 0;
  rootIdeal = 0;
  readonly communicator: number;
  /** Its number among the collectives of that communicator. */
  readonly ordinal: number;
  /** The number of members that have a trace. */
  readonly expected: number;

  constructor(communicator: number, ordinal: number, expected: number) {
    this.communicator = communicator;
    this.ordinal = ordinal;
    this.expected = expected;
  }

  join(location: number, at: number, ideal: number, isRoot: boolean): void {
    if (this.members.push(location) === 1 || at < this.firstAt) this.firstAt = at;
    if (at > this.latestAt || (at === this.latestAt && location > this.latest)) {
      this.latest = location;
      this.latestAt = at;
    }
    this.latestIdeal = Math.max(this.latestIdeal, ideal);
    if (!isRoot) return;
    this.root = location;
    this.rootAt = at;
    this.rootIdeal = ideal;
  }

  get isFull(): boolean {
    return this.members.length >= this.expected;
  }
}

/** One rank's part in a collective instance. */
export interface Participant {
  readonly instance: CollectiveInstance;
  /** The call that began it, or that prepared it if it is persistent. */
  readonly path: number;
  readonly root: number;
  readonly receivedBytes: number;
}

/** What a part of a call is matched with; `null` if nothing is known to be. */
export type Link = Message | Participant | null;
