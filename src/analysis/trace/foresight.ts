import { any, type EventCursor, type Part, partKind, type Trace, type TraceThread } from "../../model/trace.ts";
import type { Lane, PlayedEvent } from "./lane.ts";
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

function outcomeIn({ kind, peer, tag }: Part): Envelope | null {
  return kind === partKind.receive ? { peer, tag } : null;
}

/** The most events and parts that are searched for one request. */
const mostAhead = 256;

/** The part that ends a request which the lane's call starts, if it comes soon. */
function nearEnd(lane: Lane, request: number): Part | undefined {
  let searched = 0;
  for (let event: PlayedEvent | null = lane.event; event !== null; event = lane.after(event)) {
    searched += 1 + event.partCount;
    if (searched > mostAhead) break;
    for (let index = 0; index < event.partCount; index++) {
      const part = event.parts[index];
      if (part.request === request && endsRequest(part.kind)) return part;
    }
  }
  return undefined;
}

/**
 * Looks at one rank's events ahead of the replay. Receives take their messages in the order of posting, but a wildcard
 * names its source and tag only when it completes, which may be after later ones have. As long as that is soon and on
 * the same thread, the lane's own events tell. From then on a scout reads the rank a second time.
 */
export class Foresight {
  private readonly threads: readonly TraceThread[];
  private scout: Scout | undefined;
  private answered = 0;

  /** For the rank of this lane. */
  constructor({ threads }: Trace, { index, rank, thread }: Lane) {
    let end = index + 1;
    while (threads[end]?.rank === rank) end++;
    this.threads = threads.slice(index - thread.thread, end);
  }

  /** What an open-ended receive got; `null` if it was cancelled or never completed. Ask once for each, in order. */
  outcomeOf(lane: Lane, request: number): Envelope | null {
    const end = this.scout || this.threads.length > 1 ? undefined : nearEnd(lane, request);
    if (end) {
      this.answered++;
      return outcomeIn(end);
    }
    this.scout ??= new Scout(this.threads, this.answered);
    return this.scout.outcomeOf(request);
  }
}

class Scout {
  private readonly thread: TraceThread;
  private readonly cursors: EventCursor[];
  private readonly pending = new Requests<true>();
  private readonly outcomes = new Requests<Envelope | null>();
  /** Open-ended receives still to come that nobody will ask about. */
  private skipped: number;

  constructor(threads: readonly TraceThread[], skipped: number) {
    this.thread = threads[0];
    this.cursors = threads.map((thread) => thread.open()).filter((cursor) => cursor.next());
    this.skipped = skipped;
  }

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
      if (!isOpenEnded(part, this.thread)) return;
      if (this.skipped > 0) this.skipped--;
      else this.pending.set(request, true);
    } else if (endsRequest(kind) && this.pending.take(request)) this.outcomes.set(request, outcomeIn(part));
  }
}
