/** Splits the time of calls into waiting and the rest: `learn` from a sample, `estimate` every rank, then `settle`. */
import { MessageCosts } from "../../analysis/waiting/messages.ts";
import { withDoubtsOfRanks } from "../../analysis/waiting/unknown.ts";
import { needsPartner } from "../../model/functions.ts";
import { sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import type { Growing } from "../../model/table.ts";
import type { CellType } from "../cell-type.ts";
import type { Cell, RankCells } from "../cells.ts";
import { counterRole } from "../layout/calls.ts";
import { processFlag } from "../layout/host.ts";
import { Blame } from "./blame.ts";
import type { WaitContext } from "./cells.ts";
import { CollectiveWaits } from "./collectives.ts";
import { learnMessages } from "./learn.ts";
import { MessageWaits } from "./messages.ts";
import { settleWaits } from "./settle.ts";
import { Traffic } from "./traffic.ts";

/** Whether collectives are being learned, or are known and can be filled in. */
type Pass = "add" | "revisit";

export class WaitEstimator {
  private readonly context: WaitContext;
  private readonly costs = new MessageCosts();
  private readonly traffic: Traffic;
  private readonly messages: MessageWaits;
  private readonly collectives: CollectiveWaits;
  private readonly blame = new Blame();
  private learned = 0;
  private probed = false;

  constructor(context: WaitContext) {
    this.context = context;
    this.traffic = new Traffic(context);
    this.messages = new MessageWaits(context, this.costs, this.traffic, this.blame);
    this.collectives = new CollectiveWaits(context);
  }

  learn(rank: RankCells): void {
    this.traffic.load(rank);
    learnMessages(this.costs, this.context, rank, this.traffic);
    this.costs.wholeJob = ++this.learned >= this.context.ranks;
  }

  get rows(): Growing[] {
    return [this.blame.table, this.collectives.slow];
  }

  /** Fills in the waiting of a rank's cells, but leaves that of collectives 0 for `settle`. Gives the known sum. */
  estimate(rank: RankCells): number {
    this.probed ||= (rank.processFlags & processFlag.probedReceives) !== 0;
    this.blame.startRank(rank.wallSeconds);
    const known = this.fill(rank, "add");
    this.blame.endRank(rank.rank);
    return known;
  }

  /** Adds the waiting in collectives to the profile's tables, in place. `finalPath` maps the cells' paths to its own. */
  settle(profile: Profile, finalPath: Int32Array): Profile {
    const waits = this.blame.table.finish();
    for (let row = 0; row < waits.length; row++) waits.path[row] = finalPath[waits.path[row]];
    const paths = settleWaits(profile, this.collectives, finalPath);
    const waitMethod = this.probed ? "probed" : "estimated";
    return withDoubtsOfRanks({ ...profile, run: { ...profile.run, waitMethod }, paths, waits });
  }

  /** After `settle`: fills in all the waiting of a rank's cells. */
  revisit(rank: RankCells): void {
    this.fill(rank, "revisit");
  }

  /** Gives the known waiting of its calls. */
  private fill(rank: RankCells, pass: Pass): number {
    const { traffic, messages, blame } = this;
    let known = 0;
    const emptyPolls: Cell[] = [];
    traffic.load(rank);
    for (const cell of rank.cells) {
      if (!cell.type.isCall) continue;
      if (cell.type.role === counterRole.emptyPoll) {
        emptyPolls.push(cell);
        continue;
      }
      if (mayHaveWaited(cell)) this.fillCalls(rank, cell, pass);
      else if (cell.waitSeconds > 0) blame.add(cell.type.path, cell.peer, false, cell.waitSeconds);
      known += cell.waitSeconds || 0;
    }
    messages.estimatePolls(emptyPolls);
    for (const completions of traffic.all) if (completions.waitSeconds !== 0) messages.shareOut(completions);
    return known + sumOf(emptyPolls, ({ waitSeconds }) => waitSeconds || 0);
  }

  private fillCalls(rank: RankCells, cell: Cell, pass: Pass): void {
    const { kind } = cell.type.called;
    const completions = kind === "wait" || kind === "exchange" ? this.traffic.at(cell.type.path) : undefined;
    if (hasNoBaseline(cell.type)) {
      cell.waitCount = cell.waitSeconds = Number.NaN;
      return;
    }
    if (cell.count === 0) {
      // A call that never returned had no partner.
      cell.waitCount = 0;
      cell.waitSeconds = needsPartner(cell.type.called) ? cell.seconds : 0;
      return;
    }
    if (!wasMeasured(rank, cell)) {
      cell.waitCount = cell.waitSeconds = 0;
      const started = completions?.messages === 0 ? completions.collective : cell.type.isCollective ? cell : null;
      if (started === null) this.messages.estimate(rank, cell, completions);
      else if (pass === "add") this.collectives.add(rank, cell, started);
      else this.collectives.revisit(rank, cell, started);
    }
    if (completions) {
      completions.waitCount += cell.waitCount;
      completions.waitSeconds += cell.waitSeconds;
    } else if (cell.waitSeconds > 0 && kind !== "collective") {
      this.blame.add(cell.type.path, cell.peer, kind === "send", cell.waitSeconds);
    }
  }
}

/** Whether its calls may wait, though nothing says what they would cost if they did not. */
function hasNoBaseline({ called, isCollective }: CellType): boolean {
  const { kind, hidesWaiting = false, collective = false, mode } = called;
  if (kind === "other") return hidesWaiting;
  if ((kind !== "oneSided" && kind !== "file") || isCollective) return false;
  return hidesWaiting || (collective && mode !== "immediate");
}

/** Most cells hold only fast calls, which teach nothing unless they are the last to reach a collective. */
function mayHaveWaited({ bands, count, type }: Cell): boolean {
  return bands !== null || count === 0 || type.isCollective || type.called.kind === "wait";
}

/** With probed waits, receives and collectives come with their waiting. */
function wasMeasured({ processFlags }: RankCells, { type: { role, called } }: Cell): boolean {
  if (called.kind === "collective") return (processFlags & processFlag.probedCollectives) !== 0;
  return role === counterRole.receive && (processFlags & processFlag.probedReceives) !== 0;
}
