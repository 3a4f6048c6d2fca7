import { any, type EventCursor, type Part, partKind, type Trace, type TraceThread } from "../../model/trace.ts";
import type { Location } from "./location.ts";
import { Requests } from "./requests.ts";

export interface Envelope {
  readonly peer: number;
  readonly tag: number;
}

/** Whether only its completion tells which message a posted receive gets, if any. */
export function isOpenEnded(post: Part, thread: TraceThread): boolean {
  return post.peer === any || post.tag === any || thread.cancels;
}

/**
 * Reads one rank's events a second time, ahead of the replay, to learn what its wildcard receives will get.
 *
 * Receives take their messages in the order of posting, but a wildcard names its source only when it completes. If a
 * rank calls Irecv(ANY), Recv(from 1) and Wait, and the Wait names rank 1, then the Recv got rank 1's second message.
 * The replay must know that before it reaches the Wait.
 */
export class LookAhead {
  private readonly thread: TraceThread;
  private readonly cursors: EventCursor[] = [];
  private readonly pending = new Requests<true>();
  private readonly outcomes = new Requests<Envelope | null>();

  /** For the rank of this location, with all of its threads. */
  constructor({ threads }: Trace, { index, rank, thread }: Location) {
    this.thread = thread;
    for (let at = index - thread.thread; threads[at]?.rank === rank; at++) {
      const cursor = threads[at].open();
      if (cursor.next()) this.cursors.push(cursor);
    }
  }

  /** What an open-ended receive got; `null` if it was cancelled or never completed. Ask once for each. */
  outcomeOf(request: number): Envelope | null {
    for (;;) {
      const outcome = this.outcomes.take(request);
      if (outcome !== undefined || this.cursors.length === 0) return outcome ?? null;
      this.readEarliest();
    }
  }

  private readEarliest(): void {
    const { cursors } = this;
    let cursor = cursors[0];
    for (let at = 1; at < cursors.length; at++) if (cursors[at].start < cursor.start) cursor = cursors[at];
    for (let index = 0; index < cursor.partCount; index++) this.note(cursor.parts[index]);
    if (!cursor.next()) cursors.splice(cursors.indexOf(cursor), 1);
  }

  private note(part: Part): void {
    const { kind, request, peer, tag } = part;
    const ends = kind === partKind.receive || kind === partKind.complete || kind === partKind.cancel;
    if (kind === partKind.post && isOpenEnded(part, this.thread)) this.pending.set(request, true);
    else if (ends && this.pending.take(request)) {
      this.outcomes.set(request, kind === partKind.receive ? { peer, tag } : null);
    }
  }
}
