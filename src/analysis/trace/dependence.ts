/** Decides, as a call ends, what it waited for and when it would have ended on an ideal network. */
import { none, type Part, partKind, type Trace, type TraceCommunicator } from "../../model/trace.ts";
import type { Link, Message, Participant } from "./communication.ts";
import type { Location, PlayedEvent } from "./location.ts";
import { type Rule, waitKind } from "./rules.ts";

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
export function isIndependent({ parts, partCount }: PlayedEvent): boolean {
  for (let index = 0; index < partCount; index++) if (!onlyStarts(parts[index])) return false;
  return true;
}

/** Whether a member of a collective cannot have left before those whom it needs had come, whatever the clocks say. */
function isStrict(rule: Rule, receivedBytes: number, { remoteMembers }: TraceCommunicator): boolean {
  return rule.strict && (rule.isBarrier || receivedBytes > 0) && remoteMembers.length === 0;
}

/** Whether no member of a collective can have left before the last had come. Any one member tells. */
export function holdsAll(rule: Rule, receivedBytes: number, communicator: TraceCommunicator): boolean {
  return rule.synchronizes && isStrict(rule, receivedBytes, communicator);
}

/** The last of some partners to arrive. */
class Latest {
  at = 0;
  location = none;
  kind = 0;
  cause: Link = null;

  offer(at: number, location: number, kind: number, cause: Link): void {
    if (at <= this.at) return;
    this.at = at;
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
  private ideal = 0;
  private missing = false;

  constructor(trace: Trace, rules: readonly Rule[]) {
    this.trace = trace;
    this.rules = rules;
  }

  /** Looks at the partners of the location's call. False if one that it cannot have ended without has not come yet. */
  gather(location: Location): boolean {
    const { parts, partCount, links } = location.event;
    this.needed.at = 0;
    this.possible.at = 0;
    this.ideal = location.ideal;
    this.missing = false;
    for (let index = 0; index < partCount; index++) {
      const link = links[index];
      if (link === null || onlyStarts(parts[index])) continue;
      const { kind } = parts[index];
      if (link.instance !== null) this.collective(location, link);
      else if (kind === partKind.send || kind === partKind.complete) this.send(location.event, link);
      else this.receive(location, link);
    }
    return !this.missing;
  }

  /** After `gather`: corrects the call's end, and gives it and the polls before it their waiting. */
  settle(location: Location): void {
    const { event, polls } = location;
    const { needed, possible } = this;
    event.end = Math.max(event.end, needed.at);
    event.seconds = event.end - event.start;
    const since = polls === null ? event.start : polls.start;
    const added = possible.at - Math.max(needed.at, since);
    const latest = added > coincidenceSeconds && added > coincidenceShare * (possible.at - since) ? possible : needed;
    latest.explain(event);
    if (polls !== null) latest.explain(polls);
    location.ideal = this.ideal;
  }

  private receive(location: Location, message: Message): void {
    if (message.sender === none) {
      this.missing = true;
      message.watcher = location.index;
      return;
    }
    this.needed.offer(message.sentAt, message.sender, waitKind.lateSender, message);
    this.ideal = Math.max(this.ideal, message.sentIdeal);
  }

  private send(event: PlayedEvent, message: Message): void {
    const { postedAt, awaitedAt, awaySince } = message;
    if (message.receiver === none || postedAt > event.end) return;
    // A receive that is posted may still not move until its rank is back in MPI.
    const wasAway = awaitedAt <= event.end && awaySince - event.start <= coincidenceShare * (awaitedAt - event.start);
    this.possible.offer(
      wasAway ? Math.max(postedAt, awaitedAt) : postedAt,
      message.receiver,
      waitKind.lateReceiver,
      message,
    );
    if (message.rendezvous) this.ideal = Math.max(this.ideal, message.postedIdeal);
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
    if (needsRoot && instance.root !== none && (strict || instance.rootAt <= location.event.end)) {
      this.needed.offer(instance.rootAt, instance.root, rule.waitKind, participant);
      this.ideal = Math.max(this.ideal, instance.rootIdeal);
    }
    if (!(strict && needsAll) && instance.latestAt > location.event.end) return;
    // Trees pass data through members that a rank does not need for their own sake.
    (needsAll ? this.needed : this.possible).offer(instance.latestAt, instance.latest, rule.waitKind, participant);
    if (needsAll) this.ideal = Math.max(this.ideal, instance.latestIdeal);
  }
}
