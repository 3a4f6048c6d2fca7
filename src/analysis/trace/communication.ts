/** The messages and collective instances that link the calls of different locations during a replay. */
import type { MatchedMessage } from "../../model/playback.ts";
import { none, zeroSeconds } from "../../model/trace.ts";
import { Moment } from "./moment.ts";

/**
 * A point-to-point message. It is made by whichever comes first, its send or its receive. `sender` and `receiver` are
 * locations, and are `none` until that side has been played. A `changed` time is the same moment in the changed run.
 */
export class Message implements MatchedMessage {
  /** Tells a message from a `Participant`. */
  readonly instance = null;
  id = 0;
  sender = none;
  sentAt = zeroSeconds;
  changedSentAt = zeroSeconds;
  /** When its last byte could leave the sender, if the receive had been posted. */
  changedLeftAt = zeroSeconds;
  bytes = zeroSeconds;
  sendPath = none;
  /** Whether the send cannot complete until the receive is posted, however fast the network is. */
  rendezvous = false;
  receiver = none;
  postedAt = zeroSeconds;
  changedPostedAt = zeroSeconds;
  /** After a nonblocking receive was posted: its rank's first call in which MPI made progress, and the one that completes it. */
  readonly returned = new Moment();
  readonly awaited = new Moment();
  /** Whether those two are known, along with all that the receiver did before. */
  isAwaited = false;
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
    this.returned.at = this.awaited.at = this.closedSides = 0;
    this.isAwaited = this.done = false;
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
  /** In the changed run another member may be the latest. */
  changedLatestAt = 0;
  root = none;
  rootAt = 0;
  changedRootAt = 0;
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

  join(location: number, at: number, changedAt: number, isRoot: boolean): void {
    if (this.members.push(location) === 1 || at < this.firstAt) this.firstAt = at;
    if (at > this.latestAt || (at === this.latestAt && location > this.latest)) {
      this.latest = location;
      this.latestAt = at;
    }
    this.changedLatestAt = Math.max(this.changedLatestAt, changedAt);
    if (!isRoot) return;
    this.root = location;
    this.rootAt = at;
    this.changedRootAt = changedAt;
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
  /** The larger of what it sends and receives. */
  readonly bytes: number;
  /** When it joined, in the changed run. */
  readonly changedAt: number;
}

/** What a part of a call is matched with; `null` if nothing is known to be. */
export type Link = Message | Participant | null;
