/** Finds, as each call begins, the message or collective behind each of its parts. */

import { sumOf } from "../../model/lists.ts";
import { eagerLimitBytes } from "../../model/network.ts";
import { membersOf, none, type Part, partKind, type Trace } from "../../model/trace.ts";
import { TripleIndex } from "../../model/triples.ts";
import { Channels } from "./channels.ts";
import { CollectiveInstance, type Link, type Message, type Participant } from "./communication.ts";
import type { Location, PlayedEvent } from "./location.ts";
import { type Envelope, isOpenEnded, LookAhead } from "./look-ahead.ts";
import type { NetworkModel } from "./network-model.ts";
import { Requests } from "./requests.ts";
import type { Rule } from "./rules.ts";

/** A rank's pending requests are searched for dead ones when they are this many, and then each time that they double. */
const leastSweep = 2 ** 17;

class RankMatching {
  readonly requests = new Requests<Message | Participant>();
  sweepAt = leastSweep;
  lookAhead: LookAhead | null = null;
  /** Its wildcard receives, the sender of the first, and whether any had another. */
  wildcards = 0;
  wildcardSender = none;
  hadChoice = false;

  noteWildcard(sender: number): void {
    if (this.wildcards++ === 0) this.wildcardSender = sender;
    this.hadChoice ||= sender !== this.wildcardSender;
  }
}

export class Matcher {
  sends = 0;
  matched = 0;
  unmatchedReceives = 0;
  private lastId = 0;
  private openInstances = 0;
  private readonly ranks: (RankMatching | undefined)[];
  private readonly channels = new Channels();
  /** Persistent collectives, by rank, communicator and ordinal. */
  private readonly preparedIds = new TripleIndex();
  private readonly prepared: { readonly path: number; starts: number }[] = [];
  /** By communicator: its members that have a trace, and by ordinal the collectives that not all of them have left. */
  private readonly collectives: { readonly members: number; readonly open: Map<number, CollectiveInstance> }[] = [];
  private readonly trace: Trace;
  private readonly rules: readonly Rule[];
  private readonly network: NetworkModel;
  /** Called with the index of a location that may be waiting for what has just come. */
  private readonly wake: (location: number) => void;

  constructor(trace: Trace, rules: readonly Rule[], network: NetworkModel, wake: (location: number) => void) {
    this.trace = trace;
    this.rules = rules;
    this.network = network;
    this.wake = wake;
    this.ranks = new Array(trace.run.ranks).fill(undefined);
    for (const { rank } of trace.threads) this.ranks[rank] ??= new RankMatching();
  }

  /** Messages and collectives that some side has begun and another has not. */
  get backlog(): number {
    return this.channels.queued + this.openInstances;
  }

  /** The wildcard receives of the ranks that got them from more than one sender. */
  get wildcardReceives(): number {
    return sumOf(this.ranks, (rank) => (rank?.hadChoice ? rank.wildcards : 0));
  }

  begin(location: Location): void {
    const { parts, partCount, links } = location.event;
    const rank = this.ranks[location.rank] as RankMatching;
    for (let index = 0; index < partCount; index++) links[index] = this.link(location, rank, parts[index]);
  }

  /** The location begins a call in which MPI can make progress on the receives that it has posted. */
  progress(location: Location): void {
    const { posted } = location;
    // Another thread may have completed one, whose object has then been used again.
    while (posted.length > 0) {
      const message = posted.pop() as Message;
      if (message.receiver === location.index) message.returned.set(location);
    }
  }

  /** The message that an MPI_Probe found. Its send may have begun during that call, so ask when the call ends. */
  probed(location: Location, part: Part): Message | null {
    if (!this.isTraced(part.peer, part)) return null;
    return this.channels.peek(part.peer, location.rank, part.communicator, part.tag);
  }

  /** Ends what the call completed. Its links stay as they are until the next call begins. */
  end({ parts, partCount, links }: PlayedEvent): void {
    for (let index = 0; index < partCount; index++) {
      const { kind, request } = parts[index];
      const link = links[index];
      if (kind === partKind.receive) {
        if (!this.received(link as Message | null)) links[index] = null;
      } else if (link !== null && (kind === partKind.complete || request === none)) {
        if (link.instance !== null) this.leave(link);
        else if (kind !== partKind.probe) this.channels.close(link);
      }
    }
  }

  /** Ends a receive, and says whether its send is known. */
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

  private leave({ instance }: Participant): void {
    if (++instance.left < instance.expected) return;
    if (this.collectives[instance.communicator].open.delete(instance.ordinal)) this.openInstances--;
  }

  private isTraced(peer: number, part: Part): boolean {
    return peer >= 0 && part.communicator !== none && this.ranks[peer] !== undefined;
  }

  private link(location: Location, rank: RankMatching, part: Part): Link {
    switch (part.kind) {
      case partKind.send:
        return this.hold(rank, part, this.send(location, part));
      case partKind.post:
        return this.hold(rank, part, this.postAhead(location, rank, part));
      case partKind.claim:
        return this.hold(rank, part, this.post(location, part, part));
      case partKind.collective:
        return this.hold(rank, part, this.join(location, part));
      case partKind.receive:
        if (part.wildcard && part.peer !== location.rank) rank.noteWildcard(part.peer);
        return this.awaited(location, part, this.release(rank, part));
      case partKind.complete:
        return this.release(rank, part);
      case partKind.probe:
        if (part.wildcard && part.peer !== location.rank) rank.noteWildcard(part.peer);
        return null;
      case partKind.cancel:
        return this.cancel(this.release(rank, part));
      default:
        return null;
    }
  }

  /** Keeps the link until the part's request completes. */
  private hold(rank: RankMatching, part: Part, link: Link): Link {
    if (part.request === none || link === null) return link;
    rank.requests.set(part.request, link);
    const { older } = rank.requests;
    if (older !== null && older.size > rank.sweepAt) this.sweep(rank, older);
    return link;
  }

  private release(rank: RankMatching, part: Part): Link {
    return part.request === none ? null : (rank.requests.take(part.request) ?? null);
  }

  /** A request that the program freed is never completed. Once its message has arrived it can hold nobody up. */
  private sweep(rank: RankMatching, older: Map<number, Message | Participant>): void {
    for (const [request, link] of older) if (link.instance === null && link.done) older.delete(request);
    rank.sweepAt = Math.max(leastSweep, 2 * older.size);
  }

  private send(location: Location, part: Part): Message | null {
    this.sends++;
    if (!this.isTraced(part.peer, part)) return null;
    const message = this.channels.join(location.rank, part.peer, part.communicator, part.tag, true);
    message.id = ++this.lastId;
    message.sender = location.index;
    message.sentAt = location.event.start;
    message.bytes = part.sentBytes;
    message.sendPath = part.path;
    message.rendezvous = part.sentBytes >= eagerLimitBytes || part.synchronous || this.rules[part.path].synchronous;
    this.network.send(location, message);
    this.alert(message);
    return message;
  }

  private alert(message: Message): void {
    const { watcher } = message;
    if (watcher === none) return;
    message.watcher = none;
    this.wake(watcher);
  }

  private postAhead(location: Location, rank: RankMatching, part: Part): Link {
    const envelope = isOpenEnded(part, location.thread) ? this.foundAhead(location, rank, part) : part;
    if (this.rules[part.path].stage === "claimed") return this.release(rank, part);
    const message = envelope === null ? null : this.post(location, part, envelope);
    if (message !== null) location.posted.push(message);
    return message;
  }

  private foundAhead(location: Location, rank: RankMatching, { request }: Part): Envelope | null {
    rank.lookAhead ??= new LookAhead(this.trace, location);
    return rank.lookAhead.outcomeOf(request);
  }

  private post(location: Location, part: Part, { peer, tag }: Envelope): Message | null {
    if (!this.isTraced(peer, part)) return null;
    const message = this.channels.join(peer, location.rank, part.communicator, tag, false);
    message.receiver = location.index;
    message.postedAt = location.event.start;
    message.changedPostedAt = location.clock.now;
    this.alert(message);
    return message;
  }

  /** The location has entered the call that completes a receive. A blocking receive is posted only now. */
  private awaited(location: Location, part: Part, posted: Link): Message | null {
    const message = posted?.instance === null ? posted : this.post(location, part, part);
    if (message === null) return null;
    if (message === posted) {
      message.receiver = location.index;
      message.awaited.set(location);
    }
    message.isAwaited = location.polls === null;
    this.alert(message);
    return message;
  }

  /** Only a send needs taking back: the look-ahead saw that a receive would be cancelled, so it was never posted. */
  private cancel(link: Link): null {
    if (link?.instance === null && link.receiver === none) {
      link.done = true;
      this.sends--;
    }
    return null;
  }

  private join(location: Location, part: Part): Participant | null {
    let { path, tag: ordinal } = part;
    const { stage } = this.rules[path];
    if (stage) {
      // Every start of a persistent collective bears the number of the call that prepared it.
      const id = this.preparedIds.idOf(location.rank, part.communicator, ordinal);
      this.prepared[id] ??= { path, starts: 0 };
      const persistent = this.prepared[id];
      if (stage === "prepares") return null;
      ordinal += 2 ** 32 * ++persistent.starts;
      path = persistent.path;
    }
    const instance = this.instanceOf(part.communicator, ordinal);
    if (!instance) return null;
    const isRoot = part.peer === location.rank;
    instance.join(location.index, location.event.start, location.clock.now, isRoot);
    if (isRoot || instance.members.length === instance.expected)
      for (const member of instance.members) this.wake(member);
    const { peer: root, sentBytes, receivedBytes } = part;
    const bytes = Math.max(sentBytes, receivedBytes);
    return { instance, path, root, receivedBytes, bytes, changedAt: location.clock.now };
  }

  private instanceOf(communicator: number, ordinal: number): CollectiveInstance | undefined {
    if (communicator === none) return undefined;
    this.collectives[communicator] ??= {
      members: sumOf(membersOf(this.trace.communicators[communicator]), (rank) => (this.ranks[rank] ? 1 : 0)),
      open: new Map(),
    };
    const { members, open } = this.collectives[communicator];
    if (members > 0 && !open.has(ordinal)) {
      open.set(ordinal, new CollectiveInstance(communicator, ordinal, members));
      this.openInstances++;
    }
    return open.get(ordinal);
  }
}
