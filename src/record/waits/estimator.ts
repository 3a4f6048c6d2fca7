/** Splits the time of calls into waiting and the rest: `learn` from a sample, `estimate` every rank, then `settle`. */
import { MessageCosts } from "../../analysis/waiting/messages.ts";
import type { FunctionKind, MpiFunction, Profile } from "../../model/profile.ts";
import { cellRole } from "../layout/calls.ts";
import { processFlag } from "../layout/host.ts";
import { Blame } from "./blame.ts";
import type { WaitCells, WaitContext } from "./cells.ts";
import { CollectiveWaits } from "./collectives.ts";
import { learnMessages } from "./learn.ts";
import { MessageWaits } from "./messages.ts";
import { settleWaits } from "./settle.ts";
import { Traffic } from "./traffic.ts";

const blockingKinds: readonly FunctionKind[] = ["send", "receive", "exchange", "probe", "wait", "collective"];
const { emptyPoll, sentMessage: firstMessageRole } = cellRole;

/** Whether collectives are being learned, or are known and can be filled in. */
type Pass = "add" | "revisit";

export class WaitEstimator {
  private readonly context: WaitContext;
  private readonly costs = new MessageCosts();
  private readonly traffic: Traffic;
  private readonly messages: MessageWaits;
  private readonly collectives: CollectiveWaits;
  private readonly blame = new Blame();
  private readonly functions: MpiFunction[] = [];
  private learned = 0;
  private probed = false;

  constructor(context: WaitContext) {
    this.context = context;
    this.traffic = new Traffic(context);
    this.messages = new MessageWaits(context, this.costs, this.traffic, this.blame);
    this.collectives = new CollectiveWaits(context);
  }

  learn(cells: WaitCells): void {
    this.traffic.load(cells);
    learnMessages(this.costs, this.context, cells, this.traffic);
    this.costs.wholeJob = ++this.learned >= this.context.ranks;
  }

  /** Makes room for `factor` times the ranks estimated so far, which spares the copies of growing. */
  expect(factor: number): void {
    this.blame.table.reserve(this.blame.table.length * factor);
    this.collectives.expect(factor);
  }

  /** Fills in the waiting of a rank's cells, but leaves that of collectives 0 for `settle`. */
  estimate(cells: WaitCells): void {
    this.probed ||= (cells.processFlags & processFlag.probedReceives) !== 0;
    this.blame.startRank(cells.wallSeconds);
    this.fill(cells, "add");
    this.blame.endRank(cells.rank);
  }

  /** Adds the waiting in collectives to the profile's tables, in place. `finalPath` maps the cells' paths to its own. */
  settle(profile: Profile, finalPath?: Int32Array): Profile {
    const waits = this.blame.table.finish();
    if (finalPath) for (let row = 0; row < waits.length; row++) waits.path[row] = finalPath[waits.path[row]];
    const paths = settleWaits(profile, this.collectives, finalPath);
    return { ...profile, run: { ...profile.run, waitMethod: this.probed ? "probed" : "estimated" }, paths, waits };
  }

  /** After `settle`: fills in all the waiting of a rank's cells. */
  revisit(cells: WaitCells): void {
    this.fill(cells, "revisit");
  }

  private fill(cells: WaitCells, pass: Pass): void {
    const { role, path, count, firstBand, waitCount, waitSeconds } = cells;
    const { traffic, messages, blame } = this;
    const emptyPolls: number[] = [];
    traffic.load(cells);
    for (let cell = 0; cell < cells.length; cell++) {
      if (role[cell] >= firstMessageRole) waitCount[cell] = waitSeconds[cell] = 0;
      else if (role[cell] === emptyPoll) emptyPolls.push(cell);
      else {
        const called = this.functions[path[cell]] ?? this.describe(path[cell]);
        // Most cells hold only fast calls, which teach nothing unless they are the last to reach a collective.
        const idle = firstBand[cell] < 0 && count[cell] > 0 && called.kind !== "wait" && !isCollective(called);
        if (!idle) this.fillCalls(cells, cell, called, pass);
        else if (waitSeconds[cell] > 0) blame.add(path[cell], cells.peer[cell], false, waitSeconds[cell]);
      }
    }
    messages.estimatePolls(cells, emptyPolls);
    for (const completions of traffic.all) {
      if (completions.waitSeconds !== 0) messages.shareOut(cells, completions);
    }
  }

  private describe(path: number): MpiFunction {
    this.functions[path] = this.context.functionOf(path);
    return this.functions[path];
  }

  private fillCalls(cells: WaitCells, cell: number, called: MpiFunction, pass: Pass): void {
    const { kind } = called;
    const completions = kind === "wait" || kind === "exchange" ? this.traffic.at(cells.path[cell]) : undefined;
    if (cells.count[cell] === 0) {
      // A call that never returned had no partner.
      cells.waitCount[cell] = 0;
      cells.waitSeconds[cell] = blockingKinds.includes(kind) ? cells.seconds[cell] : 0;
      return;
    }
    if (!wasMeasured(cells, cell, kind)) {
      cells.waitCount[cell] = cells.waitSeconds[cell] = 0;
      const started = completions?.messages === 0 ? completions.collective : isCollective(called) ? cell : -1;
      if (started >= 0) this.collectives[pass](cells, cell, started);
      else this.messages.estimate(cells, cell, kind, completions);
    }
    if (completions) {
      completions.waitCount += cells.waitCount[cell];
      completions.waitSeconds += cells.waitSeconds[cell];
    } else if (cells.waitSeconds[cell] > 0 && kind !== "collective") {
      this.blame.add(cells.path[cell], cells.peer[cell], kind === "send", cells.waitSeconds[cell]);
    }
  }
}

function isCollective({ kind, shape }: MpiFunction): boolean {
  return kind === "collective" || (kind === "oneSided" && shape !== undefined);
}

/** With probed waits, receives and collectives come with their waiting. */
function wasMeasured(cells: WaitCells, cell: number, kind: FunctionKind): boolean {
  if (kind === "collective") return (cells.processFlags & processFlag.probedCollectives) !== 0;
  return cells.role[cell] === cellRole.receive && (cells.processFlags & processFlag.probedReceives) !== 0;
}
