/** Decides, as a call ends, what it waited for and when it would have ended on an ideal network. */
import { none, type Part, partKind, type Trace, type TraceCommunicator } from "../../model/trace.ts";
import type { Attendance, Lane, Link, Message, PlayedEvent } from "./lane.ts";
import { type Rule, waitKind } from "./rules.ts";

/** A call may or may not need a receiver or a bystander. It is taken not to have if that came this soon after it began, */
const coincidenceSeconds = 1e-6;
/** or adds less than this share to the wait for a partner that it surely needed. */
const coincidenceShare = 0.1;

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
  return rule.treatsAllAlike && isStrict(rule, receivedBytes, communicator);
}

/** The last of some partners to arrive. */
class Latest {
  at = 0;
  lane = none;
  kind = 0;
  cause: Link = null;

  offer(at: number, lane: number, kind: number, cause: Link): void {
    if (at <= this.at) return;
    this.at = at;
    this.lane = lane;
    this.kind = kind;
    this.cause = cause;
  }

  /** Gives the part of the event that lay before the arrival. */
  explain(event: PlayedEvent): void {
    const span = event.end - event.start;
    if (this.at <= event.start || span <= 0) return;
    event.waitSeconds = event.seconds * Math.min(1, (this.at - event.start) / span);
    event.waitKind = this.kind;
    event.partner = this.lane;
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

  /** Looks at the partners of the lane's call. False if one that it cannot have ended without has not come yet. */
  gather(lane: Lane): boolean {
    const { parts, partCount, links } = lane.event;
    this.needed.at = 0;
    this.possible.at = 0;
    this.ideal = lane.ideal;
    this.missing = false;
    for (let index = 0; index < partCount; index++) {
      const link = links[index];
      if (link === null || onlyStarts(parts[index])) continue;
      const { kind } = parts[index];
      if (link.meeting !== null) this.meet(lane, link);
      else if (kind === partKind.send || kind === partKind.complete) this.deliver(lane.event, link);
      else this.receive(lane, link);
    }
    return !this.missing;
  }

  /** After `gather`: corrects the call's end, and gives it and the polls before it their waiting. */
  settle(lane: Lane): void {
    const { event, polls } = lane;
    const { needed, possible } = this;
    event.end = Math.max(event.end, needed.at);
    event.seconds = event.end - event.start;
    const since = polls === null ? event.start : polls.start;
    const added = possible.at - Math.max(needed.at, since);
    const latest = added > coincidenceSeconds && added > coincidenceShare * (possible.at - since) ? possible : needed;
    latest.explain(event);
    if (polls !== null) latest.explain(polls);
    lane.ideal = this.ideal;
  }

  private receive(lane: Lane, message: Message): void {
    if (message.sender === none) {
      this.missing = true;
      message.watcher = lane.index;
      return;
    }
    this.needed.offer(message.sentAt, message.sender, waitKind.lateSender, message);
    this.ideal = Math.max(this.ideal, message.sentIdeal);
  }

  private deliver(event: PlayedEvent, message: Message): void {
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

  private meet(lane: Lane, attendance: Attendance): void {
    const { meeting, root } = attendance;
    const rule = this.rules[attendance.path];
    const isRoot = root === lane.rank;
    const strict = isStrict(rule, attendance.receivedBytes, this.trace.communicators[meeting.communicator]);
    const needsAll = rule.needs === "all" || (rule.needs === "rootNeedsAll" && isRoot);
    const needsRoot = rule.needs === "root" && !isRoot;
    if (strict && !meeting.isFull && (needsAll || (needsRoot && meeting.root === none))) {
      this.missing = true;
    }
    if (needsRoot && meeting.root !== none && (strict || meeting.rootAt <= lane.event.end)) {
      this.needed.offer(meeting.rootAt, meeting.root, rule.waitKind, attendance);
      this.ideal = Math.max(this.ideal, meeting.rootIdeal);
    }
    if (!(strict && needsAll) && meeting.latestAt > lane.event.end) return;
    // Trees pass data through members that a rank does not need for their own sake.
    (needsAll ? this.needed : this.possible).offer(meeting.latestAt, meeting.latest, rule.waitKind, attendance);
    if (needsAll) this.ideal = Math.max(this.ideal, meeting.latestIdeal);
  }
}
