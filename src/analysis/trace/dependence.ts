/** Decides, as a call ends, what it waited for and when those partners come in the changed run. */
import { none, type Part, partKind, type Trace, type TraceCommunicator } from "../../model/trace.ts";
import type { Link, Message, Participant } from "./communication.ts";
import type { Location, PlayedEvent } from "./location.ts";
import type { Moment } from "./moment.ts";
import type { NetworkModel } from "./network-model.ts";
import { type Rule, waitKind } from "./rules.ts";
import type { Signals } from "./signals.ts";

/**
 * A trace cannot show whether a send needed its receiver, or a broadcast a member other than the root. Such a possible
 * partner is ignored if it adds less than this time, or this share, to the wait for the partners that were needed.
 */
const coincidenceSeconds = 1e-6;
const coincidenceShare = 0.1;

/** Whether the part starts a request, which a later call completes. */
export function onlyStarts({ kind, request }: Part): boolean {
  return request !== none && (kind === partKind.send || kind === partKind.post || kind === partKind.collective);
}

/** Whether no other thread can hold the call up. */
export function isIndependent({ parts, partCount }: PlayedEvent, { epoch }: Rule): boolean {
  for (let index = 0; index < partCount; index++) if (!onlyStarts(parts[index])) return false;
  return epoch === null;
}

/** Whether a member of a collective cannot have left before those whom it needs had come, whatever the clocks say. */
function isStrict(rule: Rule, receivedBytes: number, { remoteMembers }: TraceCommunicator): boolean {
  return rule.strict && (rule.isBarrier || receivedBytes > 0) && remoteMembers.length === 0;
}

/**
 * Whether no member of a collective can have left before the last had come. The answer is the same for every member.
 */
export function holdsAll(rule: Rule, receivedBytes: number, communicator: TraceCommunicator): boolean {
  return rule.synchronizes && isStrict(rule, receivedBytes, communicator);
}

/** The last of some partners to arrive. */
class Latest {
  at = 0;
  /** The same moment in the changed run, or 0 if it does not matter there. */
  changedAt = 0;
  location = none;
  kind = 0;
  cause: Link = null;

  offer(at: number, changedAt: number, location: number, kind: number, cause: Link): void {
    if (at <= this.at) return;
    this.at = at;
    this.changedAt = changedAt;
    this.location = location;
    this.kind = kind;
    this.cause = cause;
  }

  /** Marks the part of the event that lay before this arrival as waiting. */
  explain(event: PlayedEvent): void {
    const span = event.end - event.start;
    if (this.at <= event.start || span <= 0) return;
    event.waitSeconds = event.seconds * Math.min(1, (this.at - event.start) / span);
    event.waitKind = this.kind;
    event.partner = this.location;
    event.partnerAt = this.at;
    event.cause = this.cause;
  }
}

export class Dependence {
  private readonly needed = new Latest();
  private readonly possible = new Latest();
  private readonly rules: readonly Rule[];
  private readonly trace: Trace;
  private readonly network: NetworkModel;
  private readonly signals: Signals | null;
  /** When all partners that were needed have come, in the changed run. */
  private changedAt = 0;
  private missing = false;

  constructor(trace: Trace, rules: readonly Rule[], network: NetworkModel, signals: Signals | null) {
    this.trace = trace;
    this.rules = rules;
    this.network = network;
    this.signals = signals;
  }

  /** Looks at the partners of the location's call. False if one that it cannot have ended without has not come yet. */
  gather(location: Location): boolean {
    const { parts, partCount, links, path } = location.event;
    this.needed.at = 0;
    this.possible.at = 0;
    this.changedAt = 0;
    this.missing = false;
    for (let index = 0; index < partCount; index++) {
      const link = links[index];
      if (link === null || onlyStarts(parts[index])) continue;
      const { kind } = parts[index];
      if (link.instance !== null) this.collective(location, link);
      else if (kind === partKind.send || kind === partKind.complete) this.send(location.event, link);
      else this.receive(location, link);
    }
    if (this.signals !== null && (this.rules[path].isOneSided || this.rules[path].epoch !== null)) {
      for (const signal of this.signals.awaitedBy(location)) this.signalled(signal, waitKind.oneSided, null);
    }
    return !this.missing;
  }

  /**
   * After `gather`: corrects the call's end, and gives it and the polls before it their waiting. The result is when its
   * partners have come in the changed run, where a possible partner counts only if it held the measured call up.
   */
  settle(location: Location): number {
    const { event, polls } = location;
    const { needed, possible } = this;
    event.end = Math.max(event.end, needed.at);
    event.seconds = event.end - event.start;
    const since = polls === null ? event.start : polls.start;
    const added = possible.at - Math.max(needed.at, since);
    const latest = added > coincidenceSeconds && added > coincidenceShare * (possible.at - since) ? possible : needed;
    latest.explain(event);
    if (polls !== null) latest.explain(polls);
    return Math.max(this.changedAt, this.changedArrival(location), latest === possible ? possible.changedAt : 0);
  }

  /** When the last message that the call receives or finds is there, in the changed run. */
  private changedArrival(location: Location): number {
    const { parts, partCount, links } = location.event;
    let last = 0;
    for (let index = 0; index < partCount; index++) {
      const link = links[index];
      if (link === null || link.instance !== null || link.sender === none) continue;
      const { kind } = parts[index];
      if (kind === partKind.receive) last = Math.max(last, this.network.receive(location, link));
      else if (kind === partKind.probe || kind === partKind.claim)
        last = Math.max(last, this.network.announcedAt(link));
    }
    return last;
  }

  private signalled({ at, changedAt, location }: Moment, kind: number, cause: Link): void {
    this.possible.offer(at, changedAt, location, kind, cause);
  }

  private receive(location: Location, message: Message): void {
    if (message.sender === none) {
      this.missing = true;
      message.watcher = location.index;
      return;
    }
    this.needed.offer(message.sentAt, 0, message.sender, waitKind.lateSender, message);
    if (this.signals === null || this.rules[message.sendPath].stage !== "starts") return;
    const readied = this.signals.readiedBy(message.from);
    if (readied.at > message.sentAt) this.signalled(readied, waitKind.lateSender, message);
  }

  private send(event: PlayedEvent, message: Message): void {
    if (message.receiver === none || message.postedAt > event.end) return;
    if (message.rendezvous) this.changedAt = Math.max(this.changedAt, this.network.leftAt(message));
    // A receive that is posted may still not move until its rank is back in MPI. Another network is taken to move it.
    const { awaited, returned } = message;
    const back = awaited.endsAbsenceIn(event) ? awaited : returned.endsAbsenceIn(event) ? returned : null;
    const changedAt = this.network.links(message.from, message.to) ? 0 : (back?.changedAt ?? message.changedPostedAt);
    this.possible.offer(back?.at ?? message.postedAt, changedAt, message.receiver, waitKind.lateReceiver, message);
  }

  private collective(location: Location, participant: Participant): void {
    const { instance, root } = participant;
    const rule = this.rules[participant.path];
    const isRoot = root === location.rank;
    const strict = isStrict(rule, participant.receivedBytes, this.trace.communicators[instance.communicator]);
    const needsAll = rule.needs === "all" || (rule.needs === "rootNeedsAll" && isRoot);
    const needsRoot = rule.needs === "root" && !isRoot;
    if (strict && !instance.isFull && (needsAll || (needsRoot && instance.root === none))) {
      this.missing = true;
    }
    let changedAt = participant.changedAt;
    if (needsRoot && instance.root !== none && (strict || instance.rootAt <= location.event.end)) {
      this.needed.offer(instance.rootAt, 0, instance.root, rule.waitKind, participant);
      changedAt = Math.max(changedAt, instance.changedRootAt);
    }
    if ((strict && needsAll) || instance.latestAt <= location.event.end) {
      // Trees pass data through members that a rank does not need for their own sake.
      const latestAt = this.network.spans(instance.communicator) ? 0 : instance.changedLatestAt;
      (needsAll ? this.needed : this.possible).offer(
        instance.latestAt,
        latestAt,
        instance.latest,
        rule.waitKind,
        participant,
      );
      if (needsAll) changedAt = Math.max(changedAt, instance.changedLatestAt);
    }
    changedAt += this.network.collectiveSeconds(participant, needsAll || needsRoot);
    this.changedAt = Math.max(this.changedAt, changedAt);
  }
}
