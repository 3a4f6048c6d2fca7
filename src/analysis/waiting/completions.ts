/** For one rank: the messages and requests that each path of Wait, Test or Sendrecv calls completed. */
import type { Counter, JobTopology, RankCounters } from "../../model/counters.ts";
import { unitsOf } from "../../model/network.ts";

/** A peer whose host is unknown is on one that has not been read yet, and so not on this rank's. */
export function isRemote({ hostOf }: JobTopology, rank: number, { peer }: Counter): boolean {
  return peer >= 0 && hostOf[peer] !== hostOf[rank];
}

export class Completions {
  /** The counters of its messages, their number, and the time of the calls that completed them. */
  readonly counters: Counter[] = [];
  messages = 0;
  seconds = 0;
  /** The cost of those messages, in the units of `model/network.ts`. */
  sentUnits = 0;
  receivedUnits = 0;
  /** Some message went between hosts. */
  remote = false;
  /** The counter of a nonblocking collective among its requests. */
  collective: Counter | null = null;
  /** The number of file and one-sided requests, which have no partner to wait for. */
  others = 0;
  /** The number of the path's calls that completed something, and the time of its polls that found nothing. */
  calls = 0;
  emptySeconds = 0;
  /** The waiting in all of the path's calls. The estimate adds it up here, and then shares it among the messages. */
  waitCount = 0;
  waitSeconds = 0;

  get allUnits(): number {
    return this.sentUnits + this.receivedUnits;
  }

  /** Messages in opposite directions move at the same time, so only the larger direction takes time. */
  get units(): number {
    return Math.max(this.sentUnits, this.receivedUnits);
  }

  addMessages(counter: Counter, remote: boolean): void {
    this.counters.push(counter);
    this.messages += counter.count;
    this.seconds += counter.seconds;
    this.remote ||= remote;
    if (counter.type.receives) this.receivedUnits += unitsOf(counter.count, counter.bytes);
    else this.sentUnits += unitsOf(counter.count, counter.bytes);
  }

  addRequests(counter: Counter): void {
    const { kind } = counter.type.called;
    if (kind === "file" || kind === "oneSided") this.others += counter.count;
    else if (kind === "startCollective" || (kind === "start" && counter.commClass >= 0)) this.collective = counter;
  }
}

/** By the path of the completing calls. */
export function completionsOf(job: JobTopology, { rank, counters }: RankCounters): Map<number, Completions> {
  const byPath = new Map<number, Completions>();
  const completing: Counter[] = [];
  for (const counter of counters) {
    const { isCall, isMessage, kind } = counter.type;
    if (isCall && (kind === "wait" || kind === "poll" || kind === "exchange")) completing.push(counter);
    const path = isCall ? -1 : completingPath(counter);
    if (path < 0) continue;
    let completions = byPath.get(path);
    if (!completions) {
      completions = new Completions();
      byPath.set(path, completions);
    }
    if (isMessage) completions.addMessages(counter, isRemote(job, rank, counter));
    else completions.addRequests(counter);
  }
  for (const counter of completing) {
    const { role, path } = counter.type;
    const completions = byPath.get(path);
    if (completions && role === "emptyPoll") completions.emptySeconds += counter.seconds;
    else if (completions && (role === "call" || role === "post")) completions.calls += counter.count;
  }
  return byPath;
}

/** -1 for a counter whose messages or requests no other call completes. Sendrecv completes its own send. */
function completingPath({ type: { role, path, called }, completedBy }: Counter): number {
  if (role === "sentMessage") return called.kind === "exchange" ? path : -1;
  return role === "transferPart" ? -1 : completedBy;
}
