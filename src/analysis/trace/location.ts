/** A location is one thread of one rank. This is its state while a trace is played. */
import type { PlayedCall } from "../../model/playback.ts";
import { EventBuffer, type EventCursor, none, type TraceThread, zeroSeconds } from "../../model/trace.ts";
import type { ChangedClock } from "./changed-clock.ts";
import type { Link, Message } from "./communication.ts";

/** An event with corrected times, and with what the other locations tell about it. */
export class PlayedEvent extends EventBuffer implements PlayedCall {
  /** For each part, its message or collective. */
  readonly links: Link[] = [];
  /** How many of the first parts are known to need nothing more from other locations. */
  settledParts = 0;
  count = 1;
  seconds = zeroSeconds;
  waitSeconds = zeroSeconds;
  waitKind = 0;
  partner = none;
  /** If it waited: when the partner came, and the message or collective that it came to, if any. */
  partnerAt = zeroSeconds;
  cause: Link = null;

  messageAt(part: number): Message | null {
    const link = this.links[part];
    return link?.instance === null ? link : null;
  }

  collectiveStartAt(part: number): number {
    return this.links[part]?.instance?.firstAt ?? Number.NaN;
  }

  total(direction: "sentBytes" | "receivedBytes"): number {
    let bytes = 0;
    for (let index = 0; index < this.partCount; index++) bytes += this.parts[index][direction];
    return bytes;
  }
}

/** Where a location is in its event. One that is `held` has reached the end of a call whose partner has not yet come. */
export enum locationPhase {
  before,
  inside,
  held,
  done,
}

/** Hears one location's events in their order. The event objects are used again, so it must keep none. */
export interface Listener {
  /** Only the event's kind, start and path are final by now. */
  begin?(event: PlayedEvent): void;
  end?(event: PlayedEvent): void;
}

export class Location {
  /** Index into the trace's `threads`. */
  readonly index: number;
  readonly rank: number;
  readonly thread: TraceThread;
  readonly cursor: EventCursor;
  readonly listener: Listener;
  readonly event = new PlayedEvent();
  /** A run of polls is kept back, since only the call after it shows what it waited for. */
  polls: PlayedEvent | null = null;
  phase = locationPhase.before;
  /** How far it has been played, and where that is in the changed run. */
  reached = zeroSeconds;
  readonly clock: ChangedClock;
  /** The end of its last call in which MPI could make progress on other ranks' sends. */
  progressedAt = zeroSeconds;
  /** The nonblocking receives that it has posted since. */
  readonly posted: Message[] = [];

  constructor(index: number, thread: TraceThread, listener: Listener, clock: ChangedClock) {
    this.index = index;
    this.listener = listener;
    this.rank = thread.rank;
    this.thread = thread;
    this.cursor = thread.open();
    this.reached = thread.start;
    this.clock = clock;
  }

  /** Whether its listener has heard all the events that began by this time. */
  isPast(time: number): boolean {
    return this.phase === locationPhase.done || (this.polls ?? this.event).start > time;
  }
}
