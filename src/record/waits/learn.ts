/** Teaches `MessageCosts` from the cells of one sampled rank. */
import {
  fastestUnitSeconds,
  type MessageCosts,
  rendezvousBytes,
  sides,
  slowestUnitSeconds,
  unitsOf,
} from "../../analysis/waiting/messages.ts";
import { Timings } from "../../analysis/waiting/timings.ts";
import type { FunctionKind } from "../../model/profile.ts";
import { cellRole } from "../layout/calls.ts";
import { forEachLevel, isCall, isRemote, type WaitCells, type WaitContext } from "./cells.ts";
import type { Traffic } from "./traffic.ts";

const moving: ReadonlySet<FunctionKind> = new Set(["send", "receive", "exchange", "start", "wait", "poll"]);
const largeUnits = unitsOf(1, rendezvousBytes);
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

export function learnMessages(costs: MessageCosts, context: WaitContext, cells: WaitCells, traffic: Traffic): void {
  const levels: Level[] = [];
  const moved = { sent: 0, received: 0, messages: 0, remote: 0 };
  for (let cell = 0; cell < cells.length; cell++) {
    const role = cells.role[cell];
    const sent = role === cellRole.send || role === cellRole.sentMessage;
    if (sent || role === cellRole.receive || role === cellRole.receivedMessage) {
      const units = unitsOf(cells.count[cell], cells.bytes[cell]);
      moved[sent ? "sent" : "received"] += units;
      moved.messages += cells.count[cell];
      if (isRemote(context, cells, cell)) moved.remote += units;
    }
    if (!isCall(cells, cell)) continue;
    const { kind } = context.functionOf(cells.path[cell]);
    if (!moving.has(kind)) continue;
    const completions = traffic.byPath.get(cells.path[cell]);
    if ((kind === "wait" || kind === "poll") && !completions?.messages) continue;
    const bytes = cells.bytes[cell] / cells.count[cell] / (kind === "exchange" ? 2 : 1);
    const side = kind === "exchange" && completions ? sides.exchange : blockingSide(kind, role);
    const remote = completions?.remote ?? isRemote(context, cells, cell);
    forEachLevel(cells, cell, (count, each) => {
      if (side !== undefined) costs.learnCalls(cells.rank, side, remote, bytes, count, each);
      if (role !== cellRole.emptyPoll || each > cells.slowSeconds)
        levels.push({ count, each, units: unitsOf(1, bytes) });
    });
  }
  const units = moved.sent + moved.received;
  if (units === 0) return;
  const unitSeconds = secondsWithoutLongCalls(levels, cells.slowSeconds) / Math.max(moved.sent, moved.received);
  // A rank that only sends large messages may have them fetched by their receivers while it computes.
  const fetched = unitSeconds < fastestUnitSeconds && moved.received < units / 4 && units > moved.messages * largeUnits;
  if (!fetched) costs.learnRank(cells.rank, moved.remote > units / 4, unitSeconds);
}

function blockingSide(kind: FunctionKind, role: number): 0 | 1 | undefined {
  if (kind === "send" && role === cellRole.send) return sides.send;
  return role === cellRole.receive ? sides.receive : undefined;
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
