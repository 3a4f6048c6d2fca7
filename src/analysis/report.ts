/** The whole account of one run. */
import { sumOf } from "../model/lists.ts";
import type { Note, Profile } from "../model/profile.ts";
import { isBeyondChance, withCode } from "./compute/blame.ts";
import { withBurstFunctions } from "./compute/bursts.ts";
import { sampledResults, samplingNotes } from "./compute/sampling.ts";
import { functionCosts, siteCosts } from "./costs.ts";
import { efficiency } from "./efficiency.ts";
import { fileReport } from "./files.ts";
import { type ChangeReplay, leastAtStake } from "./findings/facts.ts";
import { findAll } from "./findings/findings.ts";
import { libraryLeakNotes } from "./findings/leftovers.ts";
import { verdictOf } from "./findings/verdict.ts";
import { isUnnamed } from "./names.ts";
import { regionReport } from "./regions.ts";
import type { Report, SiteCost } from "./results.ts";
import { rankTimes, timeSplit } from "./times.ts";
import type { TraceSummary } from "./trace/result.ts";

/** Barriers are added only where every rank answered the roll call. */
function probedNote({ notes }: Profile): Note {
  const hasBarriers = !notes.some(({ kind }) => kind === "not-all-present");
  const barriers = hasBarriers ? " and a barrier before each blocking collective" : "";
  return {
    kind: "probed",
    message: `Waiting was measured by adding an MPI_Probe before each blocking receive${barriers}, which disturbs timing. In other calls it is estimated.`,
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

/** With `replay`, the stakes of findings come from replaying their advice. */
export function reportOf(
  profile: Profile,
  replayed: TraceSummary | null = null,
  replay: ChangeReplay | null = null,
): Report {
  const trace = replayed && withBurstFunctions(profile, replayed);
  const times = rankTimes(profile);
  const time = timeSplit(profile, times);
  const sites = siteCosts(profile, times);
  const least = leastAtStake(times.seconds);
  const found = findAll({ profile, times, sites: sites ?? [], trace, replay, wallSeconds: time.wallSeconds, least });
  const findings = found
    .filter((finding) => isBeyondChance(profile, finding))
    .map((finding) => withCode(profile, finding));
  const probed = profile.run.tool === "rankscope" && profile.run.waitMethod === "probed";
  const report = {
    run: profile.run,
    hosts: profile.hosts.length || null,
    notes: [
      ...notesThatMatter(profile, sites ?? []),
      ...(probed ? [probedNote(profile)] : []),
      ...samplingNotes(profile),
      ...libraryLeakNotes(profile),
    ],
    verdict: "",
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
  return { ...report, verdict: verdictOf(report) };
}
