/** The wall time of a traced run after a change, and what limits it then. */
import { RankscopeError } from "../../model/error.ts";
import { sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import type { Trace } from "../../model/trace.ts";
import { formatRate, formatSeconds, formatShare } from "../../model/units.ts";
import { costliestGroups, describeCode, leastSamples, sampledOf, tellingFunctionKey } from "../compute/stacks.ts";
import { popEfficiency } from "../efficiency.ts";
import { spentIn } from "../names.ts";
import { meanOf, spreadOf } from "../spread.ts";
import { rankTimes } from "../times.ts";
import type { Network } from "../trace/change.ts";
import { playChange } from "../trace/changed-run.ts";
import type { ChangedRun } from "../trace/result.ts";
import { stepEndsOf } from "../trace/step-ends.ts";
import { type Speedups, speedupsOf } from "./faster.ts";
import type { Prediction, Proposal } from "./results.ts";
import { warningsOf } from "./warnings.ts";

function check({ faster = {}, latencySeconds = 0, bytesPerSecond = 1 }: Proposal): void {
  for (const [name, factor] of Object.entries(faster)) {
    if (!(factor > 0)) throw new RankscopeError(`${name} cannot be ${factor} times as fast.`, "Give a factor above 0.");
  }
  if (!(latencySeconds >= 0 && Number.isFinite(latencySeconds))) {
    throw new RankscopeError(`The latency cannot be ${latencySeconds} seconds.`, "Give a time of 0 or more.");
  }
  if (!(bytesPerSecond > 0)) {
    throw new RankscopeError(`The bandwidth cannot be ${bytesPerSecond} bytes a second.`, "Give a rate above 0.");
  }
}

/** On one host, and for the ideal network, all messages cross it. Otherwise only those between hosts do. */
function networkOf({ hosts }: Profile, { latencySeconds, bytesPerSecond }: Proposal): Network | undefined {
  if (latencySeconds === undefined && bytesPerSecond === undefined) return undefined;
  const isIdeal = latencySeconds === 0 && bytesPerSecond === Number.POSITIVE_INFINITY;
  return { latencySeconds, bytesPerSecond, withinHosts: hosts.length < 2 || isIdeal };
}

function inWords({ faster = {}, balance, latencySeconds, bytesPerSecond }: Proposal, network?: Network): string {
  const where = network?.withinHosts ? "" : " between hosts";
  const parts = [
    ...Object.entries(faster).map(([name, factor]) =>
      Number.isFinite(factor) ? `${name} ${factor}× as fast` : `no time in ${name}`,
    ),
    balance && "the load balanced",
    latencySeconds !== undefined && `a latency of ${formatSeconds(latencySeconds)}${where}`,
    bytesPerSecond !== undefined &&
      `${Number.isFinite(bytesPerSecond) ? `a bandwidth of ${formatRate(bytesPerSecond)}` : "unlimited bandwidth"}${where}`,
  ].filter(Boolean);
  return [parts.slice(0, -1).join(", "), parts.at(-1) ?? "no change"].filter(Boolean).join(" and ");
}

/** The code in which the main threads compute longest after the change, as in `, most of all in solve at a.c:7`. */
function chiefCode(profile: Profile, { stackFactors, change }: Speedups): string {
  // The samples do not know how much faster a region has become.
  if (change.regionFactors?.size) return "";
  const changed = (sampledOf(profile)?.active ?? [])
    .filter(({ mainThread }) => mainThread)
    .map((stack) => ({ ...stack, seconds: stack.seconds * stackFactors[stack.id] }));
  const [chief] = costliestGroups(changed, tellingFunctionKey);
  return chief && sumOf(chief, ({ samples }) => samples) >= leastSamples
    ? `, most of all ${spentIn({ ...describeCode(chief), activity: chief[0].activity })}`
    : "";
}

/** The wall time is the mean rank's computing, the busiest rank's excess over that, its calls, and its waiting. */
function limitOf({ computeSeconds, callSeconds }: ChangedRun, seconds: number, chief: string): string {
  const compute = spreadOf(computeSeconds);
  if (!compute || !(seconds > 0)) return "The change takes away all of the time.";
  const { mean, max, maxRank } = compute;
  const inCalls = meanOf(callSeconds);
  const share = (part: number): string => `${formatSeconds(part)} (${formatShare(part / seconds)} of the run)`;
  const rest = Math.max(0, seconds - max - inCalls);
  const [first, second] = [
    { part: mean, name: "computing", detail: `the mean rank computes for ${share(mean)}${chief}` },
    {
      part: max - mean,
      name: "load imbalance",
      detail: `rank ${maxRank} computes longer than the mean rank, by ${share(max - mean)}`,
    },
    { part: inCalls, name: "the calls to MPI", detail: `they take ${share(inCalls)} beyond their waiting` },
    {
      part: rest,
      name: "communication",
      detail: `even the busiest rank waits ${share(rest)} for messages and other ranks`,
    },
  ].sort((a, b) => b.part - a.part);
  const next = second.part >= 0.1 * seconds ? ` Next comes ${second.name}: ${second.detail}.` : "";
  return `The run is then limited by ${first.name}: ${first.detail}.${next}`;
}

export async function predictionOf(
  profile: Profile,
  trace: Trace,
  proposal: Proposal,
  watch: Watch = {},
): Promise<Prediction> {
  check(proposal);
  const speedups = speedupsOf(profile, proposal.faster ?? {});
  const network = networkOf(profile, proposal);
  const balance = proposal.balance ? {} : undefined;
  const playing = playChange(trace, stepEndsOf(profile), { ...speedups.change, network, balance });
  let step = playing.next();
  for (; !step.done; step = playing.next()) await checkpoint(watch, "Replaying the change", step.value, 1);
  const changed = step.value;
  const times = rankTimes(profile);
  const measuredSeconds = spreadOf(profile.ranks.wallSeconds)?.max ?? 0;
  if (changed.stop && changed.stop.seconds < measuredSeconds / 2) {
    throw new RankscopeError(
      `The trace holds only the first ${formatSeconds(changed.stop.seconds)} of ${formatSeconds(measuredSeconds)}, which is too little to predict the run.`,
      changed.stop.reason === "limit"
        ? "Record it again with a larger --trace-limit, or trace a shorter run."
        : "`rankscope report` says why it ends there.",
    );
  }
  const predictedSeconds = Math.max(0, measuredSeconds - changed.savedSeconds);
  // Of a trace that stops early, the parts are those of the time that it covers.
  const replayed = changed.stop ? changed.stop.seconds - changed.savedSeconds : predictedSeconds;
  const [computeSeconds, callSeconds] = [meanOf(changed.computeSeconds), meanOf(changed.callSeconds)];
  return {
    change: inWords(proposal, network),
    measuredSeconds,
    predictedSeconds,
    computeSeconds,
    callSeconds,
    waitSeconds: Math.max(0, replayed - computeSeconds - callSeconds),
    efficiency: popEfficiency(changed.computeSeconds, replayed),
    limit: limitOf(changed, replayed, chiefCode(profile, speedups)),
    warnings: warningsOf(profile, times, changed, speedups, proposal),
  };
}
