/** Splits the time of calls into waiting and the rest: `learn` from a sample, `estimate` every rank, then `settle`. */
import { MessageCosts } from "../../analysis/waiting/messages.ts";
import { type FunctionKind, type Profile, waitSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import { cellRole } from "../layout/calls.ts";
import { processFlag } from "../layout/host.ts";
import { isCall, type WaitCells, type WaitContext } from "./cells.ts";
import { CollectiveWaits } from "./collectives.ts";
import { learnMessages } from "./learn.ts";
import { type BlamePeer, MessageWaits } from "./messages.ts";
import { settleWaits } from "./settle.ts";
import { Traffic } from "./traffic.ts";

/** About so many ranks should be given to `learn`, in whole hosts. */
export const sampleRanks = 512;
/** The `waits` table holds rows above this share of the rank's wall time. */
const listedShare = 1e-3;
const blockingKinds: readonly FunctionKind[] = ["send", "receive", "exchange", "probe", "wait", "collective"];

export class WaitEstimator {
  private readonly context: WaitContext;
  private readonly costs = new MessageCosts();
  private readonly traffic: Traffic;
  private readonly messages: MessageWaits;
  private readonly collectives: CollectiveWaits;
  private readonly waits = new TableBuilder(waitSchema);
  /** The current rank's waiting, by path, direction and peer packed into one number. */
  private readonly blamed = new Map<number, number>();
  private probed = false;

  constructor(context: WaitContext) {
    this.context = context;
    this.traffic = new Traffic(context);
    this.messages = new MessageWaits(context, this.costs, this.traffic);
    this.collectives = new CollectiveWaits(context);
  }

  learn(cells: WaitCells): void {
    this.traffic.load(cells);
    learnMessages(this.costs, this.context, cells, this.traffic);
  }

  /** Fills in the waiting of a rank's cells, but leaves that of collectives 0 for `settle`. */
  estimate(cells: WaitCells): void {
    this.probed ||= (cells.processFlags & processFlag.probedReceives) !== 0;
    const least = cells.wallSeconds * listedShare;
    const { ranks } = this.context;
    this.fill(cells, "add", (path, peer, sending, seconds) => {
      // A row is the sum of several size classes, each of which may be too small by itself.
      if (peer < 0 || !(seconds > least / 4)) return;
      const key = (2 * path + Number(sending)) * ranks + peer;
      this.blamed.set(key, (this.blamed.get(key) ?? 0) + seconds);
    });
    for (const [key, waitSeconds] of this.blamed) {
      if (waitSeconds <= least) continue;
      const row = this.waits.append();
      const place = Math.floor(key / ranks);
      const { columns } = this.waits;
      columns.path[row] = place >> 1;
      columns.sending[row] = place & 1;
      columns.rank[row] = cells.rank;
      columns.peer[row] = key % ranks;
      columns.waitSeconds[row] = waitSeconds;
    }
    this.blamed.clear();
  }

  /** Adds the waiting in collectives to the profile's tables, in place. `finalPath` maps the cells' paths to its own. */
  settle(profile: Profile, finalPath?: Int32Array): Profile {
    const waits = this.waits.finish();
    if (finalPath) for (let row = 0; row < waits.length; row++) waits.path[row] = finalPath[waits.path[row]];
    const paths = settleWaits(profile, this.collectives, finalPath);
    return { ...profile, run: { ...profile.run, waitMethod: this.probed ? "probed" : "estimated" }, paths, waits };
  }

  /** After `settle`: fills in all the waiting of a rank's cells. */
  revisit(cells: WaitCells): void {
    this.fill(cells, "revisit", () => {});
  }

  private fill(cells: WaitCells, pass: "add" | "revisit", blame: BlamePeer): void {
    this.traffic.load(cells);
    const polls = this.countCalls(cells);
    for (let cell = 0; cell < cells.length; cell++) {
      if (isCall(cells, cell)) this.fillCalls(cells, cell, pass, blame);
      else cells.waitCount[cell] = cells.waitSeconds[cell] = 0;
    }
    for (const cell of polls) {
      const completions = this.traffic.byPath.get(cells.path[cell]);
      if (completions) this.messages.discountPolls(cells, cell, completions);
    }
    for (const [path, completions] of this.traffic.byPath) {
      const own = polls.filter((cell) => cells.path[cell] === path);
      if (own.length > 0) completions.waitSeconds = own.reduce((sum, cell) => sum + cells.waitSeconds[cell], 0);
      if (completions.waitSeconds !== 0) this.messages.shareOut(cells, path, completions, blame);
    }
  }

  /** Counts the calls that completed messages, and gives the cells of the polls that did not. */
  private countCalls(cells: WaitCells): number[] {
    const polls: number[] = [];
    for (let cell = 0; cell < cells.length; cell++) {
      const role = cells.role[cell];
      if (role === cellRole.emptyPoll) polls.push(cell);
      if (role !== cellRole.call && role !== cellRole.post) continue;
      const completions = this.traffic.byPath.get(cells.path[cell]);
      if (completions) completions.calls += cells.count[cell];
    }
    return polls;
  }

  private fillCalls(cells: WaitCells, cell: number, pass: "add" | "revisit", blame: BlamePeer): void {
    const path = cells.path[cell];
    const { kind, shape } = this.context.functionOf(path);
    if (cells.count[cell] === 0) {
      // A call that never returned had no partner.
      cells.waitCount[cell] = 0;
      cells.waitSeconds[cell] = blockingKinds.includes(kind) ? cells.seconds[cell] : 0;
    } else if (!wasMeasured(cells, cell, kind)) {
      cells.waitCount[cell] = cells.waitSeconds[cell] = 0;
      const completes = kind === "wait" || kind === "poll" || kind === "exchange";
      const completions = completes ? this.traffic.byPath.get(path) : undefined;
      if (kind === "collective" || (kind === "oneSided" && shape)) {
        this.collectives[pass](cells, cell, cell);
      } else if (kind === "wait" && completions?.messages === 0 && completions.collective >= 0) {
        this.collectives[pass](cells, cell, completions.collective);
      } else {
        this.messages.estimate(cells, cell, kind, completions);
      }
      if (completions) {
        completions.waitCount += cells.waitCount[cell];
        completions.waitSeconds += cells.waitSeconds[cell];
        return;
      }
    }
    if (kind !== "collective") blame(path, cells.peer[cell], kind === "send", cells.waitSeconds[cell]);
  }
}

/** With probed waits, receives and collectives come with their waiting. */
function wasMeasured(cells: WaitCells, cell: number, kind: FunctionKind): boolean {
  if (kind === "collective") return (cells.processFlags & processFlag.probedCollectives) !== 0;
  return cells.role[cell] === cellRole.receive && (cells.processFlags & processFlag.probedReceives) !== 0;
}
