import { any, type EventCursor, type Part, partKind, type TraceThread } from "../../model/trace.ts";
import { Requests } from "./requests.ts";

export interface Envelope {
  readonly peer: number;
  readonly tag: number;
}

/** Whether only its completion tells which message a posted receive gets, if any. */
export function isOpenEnded(post: Part, thread: TraceThread): boolean {
  return post.peer === any || post.tag === any || thread.cancels;
}

function endsRequest(kind: number): boolean {
  return kind === partKind.receive || kind === partKind.complete || kind === partKind.cancel;
}

/**
 * Reads one rank's events ahead of the replay. Receives take their messages in the order of posting, but a wildcard
 * names its source and tag only when it completes, which may be after later ones have.
 */
export class Foresight {
  private readonly thread: TraceThread;
  private readonly cursors: EventCursor[];
  private readonly pending = new Requests<true>();
  private readonly outcomes = new Requests<Envelope | null>();

  constructor(threads: readonly TraceThread[]) {
    this.thread = threads[0];
    this.cursors = threads.map((thread) => thread.open()).filter((cursor) => cursor.next());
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
    const { kind, request } = part;
    if (kind === partKind.post) {
      if (isOpenEnded(part, this.thread)) this.pending.set(request, true);
    } else if (endsRequest(kind) && this.pending.take(request)) {
      this.outcomes.set(request, kind === partKind.receive ? { peer: part.peer, tag: part.tag } : null);
    }
  }
}
