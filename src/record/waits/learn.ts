/** Teaches `MessageCosts` from the cells of one sampled rank. */
import { type MessageCosts, type Side, sides } from "../../analysis/waiting/messages.ts";
import { Timings } from "../../analysis/waiting/timings.ts";
import { eagerLimitBytes, fastestUnitSeconds, slowestUnitSeconds, unitsOf } from "../../model/network.ts";
import type { FunctionKind } from "../../model/profile.ts";
import type { RankCells } from "../cells.ts";
import { counterRole } from "../layout/calls.ts";
import { isRemote, Levels, type WaitContext } from "./cells.ts";
import type { Traffic } from "./traffic.ts";

const moving: ReadonlySet<FunctionKind> = new Set(["send", "receive", "exchange", "start", "wait", "poll"]);
const largeUnits = unitsOf(1, eagerLimitBytes);
/** A call at 200 GB/s found its messages already moved. */
const idleUnitSeconds = 0.02e-6;
/** Calls this many times slower than a rank's fast ones of like size have waited. */
const gap = 8;
const fastShare = 1 / 16;

interface Level {
  readonly count: number;
  readonly each: number;
  readonly units: number;
}

export function learnMessages(costs: MessageCosts, context: WaitContext, rank: RankCells, traffic: Traffic): void {
  const levels = learnCalls(costs, context, rank, traffic);
  const { sent, received, messages, remote } = unitsMoved(context, rank);
  const units = sent + received;
  if (units === 0) return;
  const unitSeconds = secondsWithoutLongCalls(levels, rank.slowSeconds) / Math.max(sent, received);
  // A rank that only sends large messages may have them fetched by their receivers while it computes.
  const fetched = unitSeconds < fastestUnitSeconds && received < units / 4 && units > messages * largeUnits;
  if (!fetched) costs.learnRank(rank.rank, remote > units / 4, unitSeconds);
}

/** Teaches the blocking calls, and gives the levels of all calls that may move messages. */
function learnCalls(costs: MessageCosts, context: WaitContext, rank: RankCells, traffic: Traffic): Level[] {
  const all: Level[] = [];
  const levels = new Levels();
  for (const cell of rank.cells) {
    const { kind } = cell.type.called;
    if (!cell.type.isCall || !moving.has(kind)) continue;
    const completions = traffic.at(cell.type.path);
    if ((kind === "wait" || kind === "poll") && !completions?.messages) continue;
    const { role } = cell.type;
    const bytes = cell.bytes / cell.count / (kind === "exchange" ? 2 : 1);
    const side = kind === "exchange" && completions ? sides.exchange : blockingSide(kind, role);
    const remote = completions?.remote ?? isRemote(context, rank, cell);
    for (let at = levels.of(rank, cell).length - 1; at >= 0; at--) {
      const count = levels.count[at];
      const each = levels.each[at];
      if (side !== undefined) costs.learnCalls(rank.rank, side, remote, bytes, count, each);
      if (role !== counterRole.emptyPoll || each > rank.slowSeconds)
        all.push({ count, each, units: unitsOf(1, bytes) });
    }
  }
  return all;
}

function blockingSide(kind: FunctionKind, role: number): Side | undefined {
  if (kind === "send" && role === counterRole.send) return sides.send;
  return role === counterRole.receive ? sides.receive : undefined;
}

function unitsMoved(
  context: WaitContext,
  rank: RankCells,
): Record<"sent" | "received" | "messages" | "remote", number> {
  const moved = { sent: 0, received: 0, messages: 0, remote: 0 };
  for (const cell of rank.cells) {
    if (!cell.type.sends && !cell.type.receives) continue;
    const units = unitsOf(cell.count, cell.bytes);
    moved[cell.type.sends ? "sent" : "received"] += units;
    moved.messages += cell.count;
    if (isRemote(context, rank, cell)) moved.remote += units;
  }
  return moved;
}

/** The levels' time, with those that plainly waited counted at the rate of the fast ones. */
function secondsWithoutLongCalls(levels: readonly Level[], slowSeconds: number): number {
  const [small, large] = [new Timings(), new Timings()];
  for (const { count, each, units } of levels) {
    if (units < largeUnits) small.add(0, count, each / units);
    else if (each > units * idleUnitSeconds) large.add(0, count, each / units);
  }
  const [smallRate, largeRate] = [small.fastest(fastShare) || 0, large.fastest(fastShare) || 0];
  let seconds = 0;
  for (const { count, each, units } of levels) {
    const fast = units * (units < largeUnits ? smallRate : largeRate);
    const limit = Math.min(gap * Math.max(fast, slowSeconds + units * fastestUnitSeconds), units * slowestUnitSeconds);
    seconds += count * (each > limit ? fast : each);
  }
  return seconds;
}
