/** Finds, as each call begins, the message or collective behind each of its parts. */
import { eagerLimitBytes } from "../../model/network.ts";
import { membersOf, none, type Part, partKind, type Trace } from "../../model/trace.ts";
import { TripleIndex } from "../../model/triples.ts";
import { Channels } from "./channels.ts";
import { type Envelope, Foresight, isOpenEnded } from "./foresight.ts";
import { type Attendance, type Lane, type Link, Meeting, type Message, type PlayedEvent } from "./lane.ts";
import { Meetings } from "./meetings.ts";
import { Requests } from "./requests.ts";
import type { Rule } from "./rules.ts";

const leastSweep = 2 ** 17;

class RankState {
  readonly requests = new Requests<Message | Attendance>();
  sweepAt = leastSweep;
  foresight: Foresight | null = null;
}

export class Matcher {
  sends = 0;
  matched = 0;
  unmatchedReceives = 0;
  private lastId = 0;
  private openMeetings = 0;
  private readonly ranks: (RankState | undefined)[];
  private readonly channels = new Channels();
  /** Persistent collectives, by rank, communicator and ordinal. */
  private readonly preparedIds = new TripleIndex();
  private readonly prepared: { readonly path: number; starts: number }[] = [];
  private readonly meetings: Meetings[] = [];
  private readonly spareAttendances: Attendance[] = [];
  private readonly trace: Trace;
  private readonly rules: readonly Rule[];
  /** Called with the index of a lane that may be waiting for what has just come. */
  private readonly wake: (lane: number) => void;

  constructor(trace: Trace, rules: readonly Rule[], wake: (lane: number) => void) {
    this.trace = trace;
    this.rules = rules;
    this.wake = wake;
    this.ranks = new Array(trace.run.ranks).fill(undefined);
    for (const { rank } of trace.threads) this.ranks[rank] ??= new RankState();
  }

  /** Messages and collectives that some side has begun and another has not. */
  get backlog(): number {
    return this.channels.queued + this.openMeetings;
  }

  begin(lane: Lane): void {
    const { parts, partCount, links } = lane.event;
    const rank = this.ranks[lane.rank] as RankState;
    for (let index = 0; index < partCount; index++) links[index] = this.link(lane, rank, parts[index]);
  }

  /** The message that a probe found. Its send may have begun after the probe did, so ask when the probe ends. */
  probed(lane: Lane, part: Part): Message | null {
    if (!this.isTraced(part.peer, part)) return null;
    return this.channels.peek(part.peer, lane.rank, part.communicator, part.tag);
  }

  /** Ends what the call completed. Its links stay as they are until the next call begins. */
  end({ parts, partCount, links }: PlayedEvent): void {
    for (let index = 0; index < partCount; index++) {
      const { kind, request } = parts[index];
      const link = links[index];
      if (kind === partKind.receive) {
        if (!this.received(link as Message | null)) links[index] = null;
      } else if (link !== null && (kind === partKind.complete || request === none)) {
        if (link.meeting !== null) this.leave(link);
        else if (kind !== partKind.probe) this.channels.close(link);
      }
    }
  }

  /** Whether its send is known. */
  private received(message: Message | null): boolean {
    if (message !== null) message.done = true;
    if (message === null || message.sender === none) {
      this.unmatchedReceives++;
      return false;
    }
    this.matched++;
    this.channels.close(message);
    return true;
  }

  private leave(attendance: Attendance): void {
    const { meeting } = attendance;
    this.spareAttendances.push(attendance);
    if (++meeting.left < meeting.expected) return;
    if (this.meetings[meeting.communicator].delete(meeting.ordinal)) this.openMeetings--;
  }

  private isTraced(peer: number, part: Part): boolean {
    return peer >= 0 && part.communicator !== none && this.ranks[peer] !== undefined;
  }

  private link(lane: Lane, rank: RankState, part: Part): Link {
    switch (part.kind) {
      case partKind.send:
        return this.hold(rank, part, this.send(lane, part));
      case partKind.post:
        return this.hold(rank, part, this.postAhead(lane, rank, part));
      case partKind.claim:
        return this.hold(rank, part, this.post(lane, part, part));
      case partKind.collective:
        return this.hold(rank, part, this.attend(lane, part));
      case partKind.receive:
        return this.awaited(lane, part, this.release(rank, part));
      case partKind.complete:
        return this.release(rank, part);
      case partKind.cancel:
        return this.cancel(this.release(rank, part));
      default:
        return null;
    }
  }

  private hold(rank: RankState, part: Part, link: Link): Link {
    if (part.request === none || link === null) return link;
    rank.requests.set(part.request, link);
    const { older } = rank.requests;
    if (older !== null && older.size > rank.sweepAt) this.sweep(rank, older);
    return link;
  }

  private release(rank: RankState, part: Part): Link {
    return part.request === none ? null : (rank.requests.take(part.request) ?? null);
  }

  /** A request that the program freed is never completed. Once its message has arrived it can hold nobody up. */
  private sweep(rank: RankState, older: Map<number, Message | Attendance>): void {
    for (const [request, link] of older) if (link.meeting === null && link.done) older.delete(request);
    rank.sweepAt = Math.max(leastSweep, 2 * older.size);
  }

  private send(lane: Lane, part: Part): Message | null {
    this.sends++;
    if (!this.isTraced(part.peer, part)) return null;
    const message = this.channels.join(lane.rank, part.peer, part.communicator, part.tag, true);
    message.id = ++this.lastId;
    message.sender = lane.index;
    message.sentAt = lane.event.start;
    message.sentIdeal = lane.ideal;
    message.sendPath = part.path;
    message.rendezvous = part.sentBytes >= eagerLimitBytes || this.rules[part.path].synchronous;
    this.alert(message);
    return message;
  }

  private alert(message: Message): void {
    const { watcher } = message;
    if (watcher === none) return;
    message.watcher = none;
    this.wake(watcher);
  }

  private postAhead(lane: Lane, rank: RankState, part: Part): Link {
    const envelope = isOpenEnded(part, lane.thread) ? this.foresee(lane, rank, part) : part;
    if (this.rules[part.path].stage === "claimed") return this.release(rank, part);
    return envelope === null ? null : this.post(lane, part, envelope);
  }

  private foresee(lane: Lane, rank: RankState, { request }: Part): Envelope | null {
    rank.foresight ??= new Foresight(this.trace, lane);
    return rank.foresight.outcomeOf(lane, request);
  }

  private post(lane: Lane, part: Part, { peer, tag }: Envelope): Message | null {
    if (!this.isTraced(peer, part)) return null;
    const message = this.channels.join(peer, lane.rank, part.communicator, tag, false);
    message.receiver = lane.index;
    message.postedAt = lane.event.start;
    message.postedIdeal = lane.ideal;
    this.alert(message);
    return message;
  }

  private awaited(lane: Lane, part: Part, posted: Link): Message | null {
    const message = posted?.meeting === null ? posted : this.post(lane, part, part);
    if (message === null) return null;
    if (message === posted) {
      message.receiver = lane.index;
      message.awaitedAt = lane.event.start;
      message.awaySince = lane.progressedAt;
    }
    message.awaited = lane.polls === null;
    this.alert(message);
    return message;
  }

  /** Only a send needs taking back: a cancelled receive was foreseen, and never posted. */
  private cancel(link: Link): null {
    if (link?.meeting === null && link.receiver === none) {
      link.done = true;
      this.sends--;
    }
    return null;
  }

  private attend(lane: Lane, part: Part): Attendance | null {
    let { path, tag: ordinal } = part;
    const { stage } = this.rules[path];
    if (stage) {
      // Every start of a persistent collective bears the number of the call that prepared it.
      const id = this.preparedIds.idOf(lane.rank, part.communicator, ordinal);
      this.prepared[id] ??= { path, starts: 0 };
      const persistent = this.prepared[id];
      if (stage === "prepares") return null;
      ordinal += 2 ** 32 * ++persistent.starts;
      path = persistent.path;
    }
    const meeting = this.meetingOf(part.communicator, ordinal);
    if (!meeting) return null;
    const isRoot = part.peer === lane.rank;
    meeting.join(lane.index, lane.event.start, lane.ideal, isRoot);
    if (isRoot || meeting.members.length === meeting.expected) for (const member of meeting.members) this.wake(member);
    return this.attendance(meeting, path, part);
  }

  /** Very many would outlive the young generation of the heap, so they are used again. */
  private attendance(meeting: Meeting, path: number, { peer: root, receivedBytes }: Part): Attendance {
    const spare = this.spareAttendances.pop();
    if (!spare) return { meeting, path, root, receivedBytes };
    spare.meeting = meeting;
    spare.path = path;
    spare.root = root;
    spare.receivedBytes = receivedBytes;
    return spare;
  }

  private meetingOf(communicator: number, ordinal: number): Meeting | undefined {
    if (communicator === none) return undefined;
    this.meetings[communicator] ??= new Meetings(this.tracedMembers(communicator));
    const open = this.meetings[communicator];
    let meeting = open.get(ordinal);
    if (!meeting && open.expected > 0) {
      meeting = new Meeting(communicator, ordinal, open.expected);
      open.add(meeting);
      this.openMeetings++;
    }
    return meeting;
  }

  private tracedMembers(communicator: number): number {
    let count = 0;
    for (const rank of membersOf(this.trace.communicators[communicator])) if (this.ranks[rank]) count++;
    return count;
  }
}
