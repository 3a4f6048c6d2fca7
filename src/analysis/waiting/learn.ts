/** Teaches `MessageCosts` from the counters of one sampled rank. */
import type { CounterType, JobTopology, RankCounters } from "../../model/counters.ts";
import type { FunctionKind } from "../../model/functions.ts";
import { sumOf } from "../../model/lists.ts";
import { eagerLimitBytes, fastestUnitSeconds, slowestUnitSeconds, unitsOf } from "../../model/network.ts";
import { completionsOf, isRemote } from "./completions.ts";
import { type MessageCosts, type Side, sides } from "./message-costs.ts";
import { type Duration, durationsOf, Timings } from "./timings.ts";

const moving: ReadonlySet<FunctionKind> = new Set(["send", "receive", "exchange", "start", "wait", "poll"]);
const largeUnits = unitsOf(1, eagerLimitBytes);
/** A call that seems to move 200 GB/s found its messages already moved. */
const idleUnitSeconds = 0.02e-6;
/** Calls this many times slower than a rank's fast ones of like size have waited. */
const gap = 8;
const fastShare = 1 / 16;

/** Calls of like duration, each of which moved `units`. */
type SizedCalls = Duration & { readonly units: number };

export function learnMessages(costs: MessageCosts, job: JobTopology, rank: RankCounters): void {
  const calls = learnCalls(costs, job, rank);
  costs.mostOneSidedUnits = Math.max(costs.mostOneSidedUnits, oneSidedUnits(rank));
  let [sent, received, remote, messages] = [0, 0, 0, 0];
  for (const counter of rank.counters) {
    if (!counter.type.sends && !counter.type.receives) continue;
    const units = unitsOf(counter.count, counter.bytes);
    if (counter.type.sends) sent += units;
    else received += units;
    if (isRemote(job, rank.rank, counter)) remote += units;
    messages += counter.count;
  }
  const units = sent + received;
  if (units === 0) return;
  const unitSeconds = secondsWithoutLongCalls(calls, rank.slowSeconds) / Math.max(sent, received);
  // A rank that only sends large messages may have them fetched by their receivers while it computes.
  const fetched = unitSeconds < fastestUnitSeconds && received < units / 4 && units > messages * largeUnits;
  if (!fetched) costs.learnRank(rank.rank, remote > units / 4, unitSeconds);
}

/** The cost of all that a rank has put, got and accumulated. */
export function oneSidedUnits({ counters }: RankCounters): number {
  return sumOf(counters, ({ type, count, bytes, otherBytes }) =>
    type.transfers && type.kind === "oneSided" ? unitsOf(count, bytes + otherBytes) : 0,
  );
}

/** Teaches the blocking calls, and gives all calls that may move messages. */
function learnCalls(costs: MessageCosts, job: JobTopology, rank: RankCounters): SizedCalls[] {
  const completed = completionsOf(job, rank);
  const calls: SizedCalls[] = [];
  for (const counter of rank.counters) {
    const { isCall, role, path, kind } = counter.type;
    if (!isCall || !moving.has(kind)) continue;
    const completions = completed.get(path);
    if ((kind === "wait" || kind === "poll") && !completions?.messages) continue;
    const bytes = counter.bytes / counter.count / (kind === "exchange" ? 2 : 1);
    const side = kind === "exchange" && completions ? sides.exchange : blockingSide(counter.type);
    const remote = completions?.remote ?? isRemote(job, rank.rank, counter);
    for (const { count, each } of durationsOf(rank, counter)) {
      if (side !== undefined) costs.learnCalls(rank.rank, side, remote, bytes, count, each);
      if (role !== "emptyPoll" || each > rank.slowSeconds) calls.push({ count, each, units: unitsOf(1, bytes) });
    }
  }
  return calls;
}

/** `undefined` unless it counts blocking sends or blocking receives. */
export function blockingSide({ role, kind }: CounterType): Side | undefined {
  if (kind === "send" && role === "send") return sides.send;
  return role === "receive" ? sides.receive : undefined;
}

/** The time of the calls, with those that plainly waited counted at the rate of the fast ones. */
function secondsWithoutLongCalls(calls: readonly SizedCalls[], slowSeconds: number): number {
  const [small, large] = [new Timings(), new Timings()];
  for (const { count, each, units } of calls) {
    if (units < largeUnits) small.add(0, count, each / units);
    else if (each > units * idleUnitSeconds) large.add(0, count, each / units);
  }
  const [smallRate, largeRate] = [small.fastest(fastShare) || 0, large.fastest(fastShare) || 0];
  let seconds = 0;
  for (const { count, each, units } of calls) {
    const fast = units * (units < largeUnits ? smallRate : largeRate);
    const limit = Math.min(gap * Math.max(fast, slowSeconds + units * fastestUnitSeconds), units * slowestUnitSeconds);
    seconds += count * (each > limit ? fast : each);
  }
  return seconds;
}
