/** Waiting in one rank's point-to-point calls, and its share-out among the rank's peers. */
import { type MessageCosts, sides, unitBytes, unitsOf } from "../../analysis/waiting/messages.ts";
import type { FunctionKind } from "../../model/profile.ts";
import { cellRole } from "../layout/calls.ts";
import type { Blame } from "./blame.ts";
import { isRemote, slowCountOf, type WaitCells, type WaitContext } from "./cells.ts";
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
  estimate(cells: WaitCells, cell: number, kind: FunctionKind, completions: Completions | undefined): void {
    if (cells.firstBand[cell] < 0) return;
    const baseline = this.baseline(cells, cell, kind, completions);
    const eager = kind === "send" && cells.bytes[cell] <= unitBytes * cells.count[cell];
    this.fillAbove(cells, cell, baseline, Math.max(tolerance * baseline, eager ? coldSendSeconds : 0));
  }

  /** A poll that finds nothing waits. But polls also drive transfers, so what a loop's messages cost is taken off. */
  estimatePolls(cells: WaitCells, emptyPolls: readonly number[]): void {
    for (const cell of emptyPolls) {
      const completions = this.traffic.at(cells.path[cell]);
      if (completions) completions.emptySeconds += cells.seconds[cell];
    }
    for (const cell of emptyPolls) {
      const completions = this.traffic.at(cells.path[cell]);
      const idle = completions ? this.idleShare(completions) : 1;
      cells.waitCount[cell] = Math.round(cells.count[cell] * idle);
      cells.waitSeconds[cell] = cells.seconds[cell] * idle;
      if (!completions) this.blame.add(cells.path[cell], cells.peer[cell], false, cells.waitSeconds[cell]);
      else {
        completions.waitCount = Math.min(completions.calls, completions.waitCount + cells.waitCount[cell]);
        completions.waitSeconds += cells.waitSeconds[cell];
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
  shareOut(cells: WaitCells, completions: Completions): void {
    const { next } = this.traffic;
    const { path } = completions;
    const singly = completions.messages <= completions.calls;
    const unit = singly ? this.costs.unitSeconds(completions.remote) || 0 : 0;
    const weightOf = (cell: number): number =>
      Math.max(cells.seconds[cell] * 1e-6, cells.seconds[cell] - unit * unitsOf(cells.count[cell], cells.bytes[cell]));
    let weights = 0;
    let receiveWeights = 0;
    for (let cell = completions.first; cell >= 0; cell = next[cell]) {
      weights += weightOf(cell);
      if (cells.role[cell] === cellRole.receivedMessage) receiveWeights += weightOf(cell);
    }
    if (weights === 0) return;
    const blameAll = singly || receiveWeights === 0;
    for (let cell = completions.first; cell >= 0; cell = next[cell]) {
      const share = weightOf(cell) / weights;
      const sending = cells.role[cell] !== cellRole.receivedMessage;
      const calls = completions.waitCount * (singly ? share : cells.count[cell] / completions.calls);
      cells.waitSeconds[cell] = completions.waitSeconds * share;
      cells.waitCount[cell] = Math.min(cells.count[cell], Math.round(calls));
      if (blameAll) this.blame.add(path, cells.peer[cell], sending, cells.waitSeconds[cell]);
      else if (!sending)
        this.blame.add(path, cells.peer[cell], false, (cells.waitSeconds[cell] * weights) / receiveWeights);
    }
  }

  /** Seconds that one call takes without waiting; infinite for calls that never wait. */
  private baseline(cells: WaitCells, cell: number, kind: FunctionKind, completions: Completions | undefined): number {
    const bytes = cells.bytes[cell] / cells.count[cell];
    const remote = completions?.remote ?? isRemote(this.context, cells, cell);
    const role = cells.role[cell];
    if (kind === "probe") return this.costs.unitSeconds(remote) || cells.slowSeconds;
    if (kind === "send" && role === cellRole.send) return this.costs.blockingSeconds(sides.send, remote, bytes);
    if (role === cellRole.receive) return this.costs.blockingSeconds(sides.receive, remote, bytes);
    if (!completions?.messages) return Number.POSITIVE_INFINITY;
    if (kind === "exchange") return this.costs.blockingSeconds(sides.exchange, remote, bytes / 2);
    if (kind !== "wait") return Number.POSITIVE_INFINITY;
    // Receives are pending with their buffer's size, but the slow calls cannot have moved more than the rank did.
    const pending = Math.min(bytes / unitBytes, (2 * this.traffic.units) / slowCountOf(cells, cell));
    const oneWay = completions.units / (completions.sentUnits + completions.receivedUnits);
    return this.costs.unitSeconds(remote) * oneWay * (pending + completions.messages / completions.calls);
  }

  private fillAbove(cells: WaitCells, cell: number, baseline: number, limit: number): void {
    let count = Number.isNaN(baseline) ? Number.NaN : 0;
    let seconds = count;
    for (let band = cells.firstBand[cell]; band >= 0; band = cells.nextBand[band]) {
      if (!(cells.bandSeconds[band] > cells.bandCount[band] * limit)) continue;
      count += cells.bandCount[band];
      seconds += cells.bandSeconds[band] - cells.bandCount[band] * baseline;
    }
    cells.waitCount[cell] = count;
    cells.waitSeconds[cell] = seconds;
  }
}
