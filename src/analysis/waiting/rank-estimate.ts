/** Estimates the waiting in each counter of one rank, and shares that of Wait and Test calls among their messages. */
import type { Counter, CounterWait, JobTopology, RankCounters, Timed } from "../../model/counters.ts";
import { needsPartner } from "../../model/functions.ts";
import { sumOf } from "../../model/lists.ts";
import { alwaysEagerBytes, unitBytes, unitsOf } from "../../model/network.ts";
import { type Completions, completionsOf, isRemote } from "./completions.ts";
import { blockingSide, oneSidedUnits } from "./learn.ts";
import { type MessageCosts, sides } from "./message-costs.ts";
import { tolerance } from "./timings.ts";

export interface EstimatedWait extends CounterWait {
  /** The path of the calls that waited. For messages that is the path that completed them. */
  readonly path: number;
  /** The same waiting is given again for the messages that these calls completed. */
  readonly isShared: boolean;
  /** The waiting for which the counter's peer is blamed. */
  readonly blamedSeconds: number;
}

/** Gives the waiting in a counter of collective calls, or `null` if there is none or it is not known yet. */
export type CollectiveEstimate = (counter: Counter, started: Counter) => Timed | null;

/** A small send seldom needs its receiver, but with cold caches it can take this long all by itself. */
const coldSendSeconds = 50e-6;
/** One-sided transfers may be much slower than messages, as when the target has to accumulate them. */
const epochTolerance = 4;
const unknown: Timed = { count: Number.NaN, seconds: Number.NaN };

export class RankEstimate {
  /** The counters that waited, or may have. */
  readonly waits: EstimatedWait[] = [];
  private readonly completed: Map<number, Completions>;
  /** The cost of all messages that its Wait, Test and Sendrecv calls completed. */
  private readonly allUnits: number;
  private oneSided: { readonly units: number; readonly remote: boolean } | undefined;

  constructor(
    private readonly job: JobTopology,
    private readonly costs: MessageCosts,
    private readonly rank: RankCounters,
    private readonly inCollective: CollectiveEstimate,
  ) {
    this.completed = completionsOf(job, rank);
    this.allUnits = sumOf(this.completed.values(), ({ allUnits }) => allUnits);
    const emptyPolls: Counter[] = [];
    for (const counter of rank.counters) {
      if (counter.type.role === "emptyPoll") emptyPolls.push(counter);
      else if (counter.type.isCall) this.addCalls(counter);
    }
    for (const counter of emptyPolls) this.addEmptyPolls(counter);
    for (const [path, completions] of this.completed) this.shareAmongMessages(path, completions);
  }

  private addCalls(counter: Counter): void {
    const { kind, path } = counter.type;
    const completes = (kind === "wait" || kind === "exchange") && counter.count > 0;
    const completions = completes ? this.completed.get(path) : undefined;
    const waited = this.waitOf(counter, completions);
    if (waited) this.add(counter, waited, completions);
  }

  /** A poll that finds nothing waits. But polls also drive transfers, so what a loop's messages cost is taken off. */
  private addEmptyPolls(counter: Counter): void {
    const completions = this.completed.get(counter.type.path);
    const idle = completions ? this.idleShare(completions) : 1;
    this.add(counter, { count: Math.round(counter.count * idle), seconds: counter.seconds * idle }, completions);
    // Each poll of a loop has waited, but the loop only once.
    if (completions) completions.waitCount = Math.min(completions.calls, completions.waitCount);
  }

  private add(counter: Counter, { count, seconds }: Timed, completions: Completions | undefined): void {
    if (count === 0 && seconds === 0) return;
    const isShared = completions !== undefined && completions.seconds > 0;
    this.waits.push({ counter, path: counter.type.path, count, seconds, isShared, blamedSeconds: seconds });
    if (!completions) return;
    completions.waitCount += count;
    completions.waitSeconds += seconds;
  }

  private waitOf(counter: Counter, completions: Completions | undefined): Timed | null {
    const { called, kind, isCollective, role } = counter.type;
    // Fast calls have not waited. They matter only in a collective, where they show who came last.
    if (counter.bins.length === 0 && counter.count > 0 && !isCollective && kind !== "wait") {
      return counter.measuredWait;
    }
    // A call that never returned had no partner, unless it may have been busy with a disk or a lock.
    if (counter.count === 0 && needsPartner(called)) return { count: 0, seconds: counter.seconds };
    if (counter.count === 0) return isCollective || called.hidesWaiting ? unknown : null;
    if (kind === "other" && called.hidesWaiting) return unknown;
    if (kind === "oneSided" && !isCollective && called.hidesWaiting) return this.inEpoch(counter);
    const { measuresCollectives, measuresReceives } = this.rank;
    const measured = kind === "collective" ? measuresCollectives : role === "receive" && measuresReceives;
    if (measured) return counter.measuredWait;
    const started = completions?.messages === 0 ? completions.collective : isCollective ? counter : null;
    if (started) return this.inCollective(counter, started);
    return counter.bins.length > 0 ? aboveBaseline(counter, this.baseline(counter, completions)) : null;
  }

  /** The waiting in calls that begin, flush or end an epoch. The slow ones cannot have moved more than their origins did. */
  private inEpoch({ bins }: Counter): Timed {
    const { job, rank, costs } = this;
    this.oneSided ??= {
      units: Math.max(oneSidedUnits(rank), costs.mostOneSidedUnits),
      remote: rank.counters.some((one) => one.type.kind === "oneSided" && isRemote(job, rank.rank, one)),
    };
    const baseline = costs.epochSeconds(this.oneSided.remote, this.oneSided.units / sumOf(bins, ({ count }) => count));
    return timeAbove(bins, baseline, Math.max(epochTolerance * baseline, coldSendSeconds));
  }

  /** The seconds that one call takes without waiting. It is infinite for calls that never wait, and NaN if unknown. */
  private baseline(counter: Counter, completions: Completions | undefined): number {
    const { costs, rank } = this;
    const { kind, sendMode } = counter.type.called;
    const bytes = counter.bytes / counter.count;
    const remote = completions?.remote ?? isRemote(this.job, rank.rank, counter);
    const side = blockingSide(counter.type);
    if (sendMode === "buffered") return Number.POSITIVE_INFINITY;
    if (kind === "probe") return costs.unitSeconds(remote) || rank.slowSeconds;
    if (side !== undefined) return costs.blockingSeconds(side, remote, bytes);
    if (!completions?.messages) return Number.POSITIVE_INFINITY;
    if (kind === "exchange") return costs.blockingSeconds(sides.exchange, remote, bytes / 2);
    // Receives are pending with their buffer's size, but the slow calls cannot have moved more than the rank did.
    const pending = Math.min(bytes / unitBytes, (2 * this.allUnits) / sumOf(counter.bins, ({ count }) => count));
    const oneWay = completions.units / completions.allUnits;
    return costs.unitSeconds(remote) * oneWay * (pending + completions.messages / completions.calls);
  }

  private idleShare({ messages, others, units, remote, seconds, emptySeconds }: Completions): number {
    if (messages === 0 && others > 0) return 0;
    const cost = units * (this.costs.unitSeconds(remote) || 0);
    return Math.max(0, 1 - Math.max(0, cost - seconds) / emptySeconds) || 0;
  }

  /**
   * Gives a path's waiting to the messages that it completed, by their time beyond their own cost. Where one call
   * completes several, nothing says which came last, and the receives get the blame: most sends are done at once.
   */
  private shareAmongMessages(path: number, completions: Completions): void {
    if (completions.waitSeconds === 0 || completions.seconds === 0) return;
    const singly = completions.messages <= completions.calls;
    const unit = singly ? this.costs.unitSeconds(completions.remote) || 0 : 0;
    const weightOf = ({ seconds, count, bytes }: Counter): number =>
      Math.max(seconds * 1e-6, seconds - unit * unitsOf(count, bytes));
    const counters = completions.counters.toReversed();
    let weights = 0;
    let receiveWeights = 0;
    for (const counter of counters) {
      weights += weightOf(counter);
      if (counter.type.receives) receiveWeights += weightOf(counter);
    }
    for (const counter of counters) {
      const share = weightOf(counter) / weights;
      const calls = completions.waitCount * (singly ? share : counter.count / completions.calls);
      const seconds = completions.waitSeconds * share;
      const blamesAll = singly || receiveWeights === 0;
      const blamedSeconds = blamesAll ? seconds : counter.type.receives ? (seconds * weights) / receiveWeights : 0;
      const count = Math.min(counter.count, Math.round(calls));
      this.waits.push({ counter, path, count, seconds, isShared: false, blamedSeconds });
    }
  }
}

/** The bins whose calls took well over the baseline have waited, for all their time above it. */
function aboveBaseline({ type: { called }, bytes, count, bins }: Counter, baseline: number): Timed {
  if (Number.isNaN(baseline)) return unknown;
  const eager = called.kind === "send" && called.sendMode !== "synchronous" && bytes <= alwaysEagerBytes * count;
  return timeAbove(bins, baseline, Math.max(tolerance * baseline, eager ? coldSendSeconds : 0));
}

/** The calls that took over `limit` seconds each, and their time above the baseline. */
function timeAbove(bins: readonly Timed[], baseline: number, limit: number): Timed {
  const slow = bins.filter((bin) => bin.seconds > bin.count * limit);
  return { count: sumOf(slow, (bin) => bin.count), seconds: sumOf(slow, (bin) => bin.seconds - bin.count * baseline) };
}
