/** Waiting in one rank's point-to-point calls, and its share-out among the rank's peers. */

import { type MessageCosts, sides } from "../../analysis/waiting/messages.ts";
import { alwaysEagerBytes, unitBytes, unitsOf } from "../../model/network.ts";
import type { Cell, RankCells } from "../cells.ts";
import { counterRole } from "../layout/calls.ts";
import type { Blame } from "./blame.ts";
import { isRemote, slowCountOf, type WaitContext } from "./cells.ts";
import type { Completions, Traffic } from "./traffic.ts";

/** A call has waited when it took this many times its baseline. */
export const tolerance = 1.4;
/** A small send seldom needs its receiver, but with cold caches it can take this long all by itself. */
const coldSendSeconds = 50e-6;

export class MessageWaits {
  private readonly context: WaitContext;
  private readonly costs: MessageCosts;
  private readonly traffic: Traffic;
  private readonly blame: Blame;

  constructor(context: WaitContext, costs: MessageCosts, traffic: Traffic, blame: Blame) {
    this.context = context;
    this.costs = costs;
    this.traffic = traffic;
    this.blame = blame;
  }

  /** Fills in the waiting of a cell of blocking calls. */
  estimate(rank: RankCells, cell: Cell, completions: Completions | undefined): void {
    if (cell.bands === null) return;
    const baseline = this.baseline(rank, cell, completions);
    const { kind, sendMode } = cell.type.called;
    const eager = kind === "send" && sendMode !== "synchronous" && cell.bytes <= alwaysEagerBytes * cell.count;
    fillAbove(cell, baseline, Math.max(tolerance * baseline, eager ? coldSendSeconds : 0));
  }

  /** A poll that finds nothing waits. But polls also drive transfers, so what a loop's messages cost is taken off. */
  estimatePolls(emptyPolls: readonly Cell[]): void {
    for (const cell of emptyPolls) {
      const completions = this.traffic.at(cell.type.path);
      if (completions) completions.emptySeconds += cell.seconds;
    }
    for (const cell of emptyPolls) {
      const completions = this.traffic.at(cell.type.path);
      const idle = completions ? this.idleShare(completions) : 1;
      cell.waitCount = Math.round(cell.count * idle);
      cell.waitSeconds = cell.seconds * idle;
      if (!completions) this.blame.add(cell.type.path, cell.peer, false, cell.waitSeconds);
      else {
        completions.waitCount = Math.min(completions.calls, completions.waitCount + cell.waitCount);
        completions.waitSeconds += cell.waitSeconds;
      }
    }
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
  shareOut(completions: Completions): void {
    const { path } = completions;
    const singly = completions.messages <= completions.calls;
    const unit = singly ? this.costs.unitSeconds(completions.remote) || 0 : 0;
    const weightOf = (cell: Cell): number =>
      Math.max(cell.seconds * 1e-6, cell.seconds - unit * unitsOf(cell.count, cell.bytes));
    let weights = 0;
    let receiveWeights = 0;
    for (let cell = completions.first; cell !== null; cell = cell.nextCompleted) {
      weights += weightOf(cell);
      if (cell.type.role === counterRole.receivedMessage) receiveWeights += weightOf(cell);
    }
    if (weights === 0) return;
    const blameAll = singly || receiveWeights === 0;
    for (let cell = completions.first; cell !== null; cell = cell.nextCompleted) {
      const share = weightOf(cell) / weights;
      const sending = cell.type.role !== counterRole.receivedMessage;
      const calls = completions.waitCount * (singly ? share : cell.count / completions.calls);
      cell.waitSeconds = completions.waitSeconds * share;
      cell.waitCount = Math.min(cell.count, Math.round(calls));
      if (blameAll) this.blame.add(path, cell.peer, sending, cell.waitSeconds);
      else if (!sending) this.blame.add(path, cell.peer, false, (cell.waitSeconds * weights) / receiveWeights);
    }
  }

  /** Seconds that one call takes without waiting; infinite for calls that never wait. */
  private baseline(rank: RankCells, cell: Cell, completions: Completions | undefined): number {
    const bytes = cell.bytes / cell.count;
    const remote = completions?.remote ?? isRemote(this.context, rank, cell);
    const { role } = cell.type;
    const { kind, sendMode } = cell.type.called;
    if (sendMode === "buffered") return Number.POSITIVE_INFINITY;
    if (kind === "probe") return this.costs.unitSeconds(remote) || rank.slowSeconds;
    if (kind === "send" && role === counterRole.send) return this.costs.blockingSeconds(sides.send, remote, bytes);
    if (role === counterRole.receive) return this.costs.blockingSeconds(sides.receive, remote, bytes);
    if (!completions?.messages) return Number.POSITIVE_INFINITY;
    if (kind === "exchange") return this.costs.blockingSeconds(sides.exchange, remote, bytes / 2);
    if (kind !== "wait") return Number.POSITIVE_INFINITY;
    // Receives are pending with their buffer's size, but the slow calls cannot have moved more than the rank did.
    const pending = Math.min(bytes / unitBytes, (2 * this.traffic.units) / slowCountOf(cell));
    const oneWay = completions.units / completions.allUnits;
    return this.costs.unitSeconds(remote) * oneWay * (pending + completions.messages / completions.calls);
  }
}

function fillAbove(cell: Cell, baseline: number, limit: number): void {
  cell.waitCount = cell.waitSeconds = Number.isNaN(baseline) ? Number.NaN : 0;
  for (let band = cell.bands; band !== null; band = band.next) {
    if (!(band.seconds > band.count * limit)) continue;
    cell.waitCount += band.count;
    cell.waitSeconds += band.seconds - band.count * baseline;
  }
}
