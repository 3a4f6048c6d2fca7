/** The run in one sentence: the largest finding or, where there is none, what the time went to. */
import { nameRanks } from "../../model/ranges.ts";
import { partOfRun } from "../../model/regions.ts";
import { formatSeconds, formatShare } from "../../model/units.ts";
import { nameCode, nameSite, spentIn } from "../names.ts";
import type { Report, TimeSplit } from "../results.ts";
import { leastAtStake } from "./facts.ts";

type Judged = Pick<
  Report,
  "run" | "time" | "efficiency" | "findings" | "functions" | "sites" | "sampling" | "threadUse"
>;

/** A run without findings is called healthy only if no more of it than this is lost, in MPI or between threads. */
const modestShare = 0.2;

export function verdictOf(report: Judged): string {
  const { run, time, findings } = report;
  const share = shareOf(time) + { complete: "", running: " so far", incomplete: " until the job stopped" }[run.status];
  const [first] = findings;
  if (!first) return `${share}${remarkOn(report)}.`;
  const title = /^[A-Z]{2}/.test(first.title)
    ? first.title
    : first.title.charAt(0).toLowerCase() + first.title.slice(1);
  const blamed = [
    first.culprits.length > 0 && nameRanks(first.culprits),
    first.code.length > 0 && spentIn({ ...first.code[0], file: null }),
  ].filter(Boolean);
  const who = blamed.length > 0 ? ` (${blamed.join(", ")})` : "";
  if (first.basis === null) return `${share}${remarkOn(report, false)}. The program leaves ${title}${who}.`;
  const gain = formatSeconds(first.seconds);
  if (first.kind === "cpu-contention")
    return `Other work took the CPUs${who}, which cost up to ${gain} and distorts all times below.`;
  return `${share}; the most to gain is ${gain}, from ${title}${who}${first.paidOnce ? ", which is paid once" : ""}.`;
}

function shareOf({ computeSeconds, mpiSeconds }: TimeSplit): string {
  if (mpiSeconds === null) return "The profile holds no times";
  if (computeSeconds === null) return `The mean rank spends ${formatSeconds(mpiSeconds)} in MPI`;
  if (computeSeconds + mpiSeconds === 0) return "No time was recorded";
  return `MPI takes ${formatShare(mpiSeconds / (computeSeconds + mpiSeconds))} of the time`;
}

function remarkOn(report: Judged, isFlawless = true): string {
  const { run, time, efficiency, threadUse } = report;
  const { wallSeconds, mpiShare } = time;
  if (run.status !== "complete" || wallSeconds === null || !mpiShare) return "";
  if (leastAtStake(wallSeconds) > wallSeconds / 2) return ", but the run is too short to judge";
  if (mpiShare.mean >= modestShare) return `${useOfMpi(report)}${chiefCall(report)}`;
  const queued = ((time.queuedSeconds ?? 0) + (time.queuedInMpiSeconds ?? 0)) / wallSeconds;
  const losses = [
    (efficiency.parallel ?? 1) < 1 - modestShare &&
      `the ranks compute for only ${formatShare(efficiency.parallel)} of the run`,
    threadUse &&
      threadUse.efficiency < 1 - modestShare &&
      `the threads work for only ${formatShare(threadUse.efficiency)} of the rest`,
    queued > modestShare && `the ranks had no CPU for ${formatShare(queued)} of it`,
  ].filter(Boolean);
  const healthy = isFlawless ? ", and nothing stands out as a flaw" : "";
  return `${losses.length > 0 ? `, but ${losses.join(", and ")}` : healthy}${chiefCode(report)}`;
}

function useOfMpi({ run, time: { waitSeconds, transferSeconds, fileSeconds, mpiSeconds } }: Judged): string {
  if (fileSeconds > (mpiSeconds ?? 0) / 2) return ", mostly in MPI-IO";
  if (waitSeconds === null || transferSeconds === null) return "; how much of that is waiting is unknown";
  if (waitSeconds <= transferSeconds) return ", mostly in moving data, and no rank holds the others up";
  return `, mostly in waiting ${partOfRun(run) === null ? "that has no single cause" : `whose cause may lie outside this ${run.focus === null ? "region" : "function"}`}`;
}

function chiefCall({ sites, functions }: Judged): string {
  const [site, called] = [sites?.at(0), functions.at(0)];
  if (!called?.share) return "";
  const [name, share] =
    site?.share && site.share > called.share / 2 ? [nameSite(site), site.share] : [called.function, called.share];
  return `. The costliest call is ${name}, with ${formatShare(share)} of the run`;
}

function chiefCode({ sampling }: Judged): string {
  const first = sampling?.hotspots.at(0);
  if (!first?.share || (first.samples ?? Number.POSITIVE_INFINITY) < 10) return "";
  const doing = { computing: "computing in", blocked: "sleeping or blocked in", gpu: "waiting for the GPU in" }[
    first.activity
  ];
  return `. The largest part of the run, about ${formatShare(first.share)}, goes to ${doing} ${nameCode(first)}`;
}
