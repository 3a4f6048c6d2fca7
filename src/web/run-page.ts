import type { Prediction } from "../analysis/predict/results.ts";
import type { Report } from "../analysis/results.ts";
import type { StuckReport } from "../analysis/stuck/report.ts";
import type { TraceSummary } from "../analysis/trace/result.ts";
import { withFileTime } from "../analysis/views/file-time.ts";
import { type Coverage, type IndexedTimeline, sortIntoLocations } from "../analysis/views/locations.ts";
import type { Pairs } from "../analysis/views/matrix.ts";
import { hasEnoughSamples } from "../display/compute.ts";
import { type Activity, fullShare, noShare, type Profile } from "../model/profile.ts";
import type { Samples } from "../model/samples.ts";
import type { Timeline } from "../model/timeline.ts";
import type { Store } from "./embed/stored.ts";
import { profileParts, type RunPage, type SourceExcerpt, type StoredSamples, type StuckView } from "./page-data.ts";
import { thinned } from "./thinning.ts";

interface TraceContent extends Pick<Coverage, "threads"> {
  readonly summary: TraceSummary;
  readonly timeline: Timeline;
}

export interface RunContent {
  readonly path: string;
  readonly profile: Profile;
  readonly report: Report;
  readonly predictions: readonly Prediction[];
  readonly stuck: StuckReport | null;
  readonly trace: TraceContent | null;
  readonly sources: readonly SourceExcerpt[] | null;
}

const topCount = 8;
const mostRegionDepths = 4;
/** They take about 3 bytes each. */
const mostStackRanks = 1_000_000;
const mostExactShares = 256 * 1024;
/** Steps of 2%, finer than the eye can tell on a colour ramp. */
const shareStep = fullShare / 50;

/** Blanks the columns that no view shows. A column of NaN compresses to almost nothing. */
function without<T extends { length: number }>(table: T, names: readonly (keyof T)[]): T {
  const unknown = new Float64Array(table.length).fill(Number.NaN);
  return { ...table, ...Object.fromEntries(names.map((name) => [name, unknown])) };
}

function coarsened(activity: Activity): Activity {
  if (activity.shares.length <= mostExactShares) return activity;
  const shares = activity.shares.map((share) =>
    share === noShare ? share : shareStep * Math.round(share / shareStep),
  );
  return { ...activity, shares };
}

function pairsOf({ rank, peer, length, sentBytes, sentCount, waitSeconds }: Pairs): Pairs {
  return { rank, peer, length, sentBytes, sentCount, waitSeconds };
}

function locationsOf({ timeline, threads, summary }: TraceContent): IndexedTimeline {
  return sortIntoLocations(timeline, { threads, stopSeconds: summary.stop?.seconds }, mostRegionDepths);
}

async function storeSamples(samples: Samples, ranks: number, writer: Store): Promise<StoredSamples> {
  const stackRanks = thinned(samples.stackRanks, ranks, mostStackRanks);
  return {
    periodSeconds: samples.periodSeconds,
    stacks: await writer.store(samples.stacks),
    stackRanks: await writer.store(stackRanks),
    threads: await writer.store(samples.threads),
    thinned: stackRanks.length < samples.stackRanks.length,
  };
}

function withoutRankRows({ ranks: _, ...view }: StuckReport): StuckView {
  return view;
}

export async function runPage(content: RunContent, writer: Store): Promise<RunPage> {
  const { stuck, trace } = content;
  const profile = withFileTime(content.profile);
  const { notes, hosts, hostCpus, cpuSets, functions, names } = profile;
  const { sites, compute, sampling, files, ...report } = content.report;
  const shown = {
    ...profile,
    calls: without(profile.calls, ["minSeconds", "maxSeconds", "waitCount"]),
    activity: profile.activity && coarsened(profile.activity),
  };
  const parts = [];
  for (const part of profileParts) parts.push([part, shown[part] && (await writer.store(shown[part]))]);
  const ranks = without(profile.ranks, ["initSeconds", "finalizeSeconds", "probeBytes"]);
  return {
    kind: "run",
    path: content.path,
    report,
    topHotspots: sampling?.hotspots.filter(hasEnoughSamples).slice(0, topCount) ?? [],
    lists: await writer.store({ compute, sampling, files }),
    usesFiles: Boolean(files?.total),
    topSites: sites?.slice(0, topCount) ?? null,
    sites: sites && (await writer.store(sites)),
    regionTree: profile.regionTree,
    base: await writer.store({ notes, hosts, hostCpus, cpuSets, functions, names, ranks }),
    parts: Object.fromEntries(parts),
    samples: profile.samples && (await storeSamples(profile.samples, profile.run.ranks, writer)),
    pairs: profile.peers && (await writer.store(pairsOf(profile.peers))),
    predictions: content.predictions,
    stuck: stuck && withoutRankRows(stuck),
    timeline: trace && (await writer.store(locationsOf(trace))),
    sources: content.sources && (await writer.store(content.sources)),
    rounded: writer.rounded,
  };
}
