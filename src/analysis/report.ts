/** The whole account of one run. */
import { sumOf } from "../model/lists.ts";
import type { Note, Profile, RunInfo } from "../model/profile.ts";
import { nameRanks } from "../model/ranges.ts";
import { partOfRun } from "../model/regions.ts";
import { formatSeconds, formatShare } from "../model/units.ts";
import { isBeyondChance, withCode } from "./compute/blame.ts";
import { withBurstFunctions } from "./compute/bursts.ts";
import { sampledResults, samplingNotes } from "./compute/sampling.ts";
import { functionCosts, siteCosts } from "./costs.ts";
import { efficiency } from "./efficiency.ts";
import { fileReport } from "./files.ts";
import { leastAtStake } from "./findings/facts.ts";
import { findAll } from "./findings/findings.ts";
import { isUnnamed } from "./names.ts";
import { regionReport } from "./regions.ts";
import type { Finding, Report, SiteCost, TimeSplit } from "./results.ts";
import { rankTimes, timeSplit } from "./times.ts";
import type { TraceSummary } from "./trace/result.ts";

/** Barriers are added only where every rank answered the roll call. */
function probedNote({ notes }: Profile): Note {
  const hasBarriers = !notes.some(({ kind }) => kind === "not-all-present");
  const barriers = hasBarriers ? " and a barrier before each blocking collective" : "";
  return {
    kind: "probed",
    message: `Waiting was measured with a probe before each blocking receive${barriers}, which disturbs timing. In other calls it is estimated.`,
  };
}

/** Debug information is worth asking for only if the call sites that lack it take some of the time in MPI. */
function notesThatMatter({ notes }: Profile, sites: readonly SiteCost[]): readonly Note[] {
  const lacksIt = ({ place, frames }: SiteCost): boolean =>
    place?.line === null &&
    (isUnnamed(place) || frames.some(({ module, installed }) => module === place.module && !installed));
  const secondsOf = (some: readonly SiteCost[]): number => sumOf(some, (site) => site.totalSeconds);
  const isMinor = secondsOf(sites.filter(lacksIt)) < 0.01 * secondsOf(sites);
  return isMinor ? notes.filter(({ kind }) => kind !== "no-debug-info") : notes;
}

export function reportOf(profile: Profile, replayed: TraceSummary | null = null): Report {
  const trace = replayed && withBurstFunctions(profile, replayed);
  const times = rankTimes(profile);
  const time = timeSplit(profile, times);
  const sites = siteCosts(profile, times);
  const found = findAll({ profile, times, sites: sites ?? [], trace, least: leastAtStake(times.seconds) });
  const findings = found
    .filter((finding) => isBeyondChance(profile, finding))
    .map((finding) => withCode(profile, finding));
  const probed = profile.run.tool === "rankscope" && profile.run.waitMethod === "probed";
  return {
    run: profile.run,
    hosts: profile.hosts.length || null,
    notes: [
      ...notesThatMatter(profile, sites ?? []),
      ...(probed ? [probedNote(profile)] : []),
      ...samplingNotes(profile),
    ],
    verdict: verdictOf(profile.run, time, findings),
    time,
    efficiency: efficiency(profile, trace, times),
    findings,
    functions: functionCosts(profile, times),
    sites,
    ...sampledResults(profile),
    regions: regionReport(profile),
    files: fileReport(profile),
    trace,
  };
}

function verdictOf(run: RunInfo, time: TimeSplit, findings: readonly Finding[]): string {
  const share =
    shareOf(time) + { complete: "", running: " so far", incomplete: " until the run broke off" }[run.status];
  const [first] = findings;
  if (!first) return `${share}${remarkOn(run, time)}.`;
  const title = first.title.charAt(0).toLowerCase() + first.title.slice(1);
  const who = first.culprits.length > 0 ? ` (${nameRanks(first.culprits)})` : "";
  if (first.seconds === 0) return `${share}; no flaw costs time, but there are ${title}${who}.`;
  return `${share}; the most to gain is ${formatSeconds(first.seconds)}, from ${title}${who}.`;
}

function shareOf({ computeSeconds, mpiSeconds }: TimeSplit): string {
  if (mpiSeconds === null) return "The profile holds no times";
  if (computeSeconds === null) return `The mean rank spends ${formatSeconds(mpiSeconds)} in MPI`;
  if (computeSeconds + mpiSeconds === 0) return "No time was recorded";
  return `MPI takes ${formatShare(mpiSeconds / (computeSeconds + mpiSeconds))} of the time`;
}

/** A run without findings is called healthy only if MPI takes less of it than this. */
const modestShare = 0.25;

function remarkOn(run: RunInfo, time: TimeSplit): string {
  const { wallSeconds, mpiShare, waitSeconds, transferSeconds, fileSeconds, mpiSeconds } = time;
  if (run.status !== "complete" || wallSeconds === null || !mpiShare) return "";
  if (leastAtStake(wallSeconds) > wallSeconds / 2) return ", but the run is too short to judge";
  if (mpiShare.mean < modestShare) return ", and nothing stands out as a flaw";
  if (fileSeconds > (mpiSeconds ?? 0) / 2) return ", mostly in MPI-IO";
  if (waitSeconds === null || transferSeconds === null) return "; how much of that is waiting is unknown";
  if (waitSeconds <= transferSeconds) return ", mostly in moving data, and no rank holds the others up";
  return `, mostly in waiting ${partOfRun(run) === null ? "that has no single cause" : `whose cause may lie outside this ${run.focus === null ? "region" : "function"}`}`;
}
