/** Opens one recorded job: reads its profile, finds its waiting by a replay or else by an estimate, and applies that. */

import { nameSite, siteOf } from "../analysis/names.ts";
import { withRegionCosts } from "../analysis/regions.ts";
import { traceNotes } from "../analysis/trace/notes.ts";
import { replayTrace } from "../analysis/trace/replay.ts";
import type { Replay } from "../analysis/trace/result.ts";
import { applyWaits, renumberWaits } from "../analysis/waiting/apply.ts";
import { coversRun } from "../analysis/waiting/coverage.ts";
import { WaitEstimator } from "../analysis/waiting/estimator.ts";
import { tracedCounterWaits } from "../analysis/waiting/traced-counters.ts";
import type { CounterWaits } from "../model/counters.ts";
import type { DetailSource } from "../model/detail.ts";
import { type Note, optionalParts, type Profile, type WaitMethod } from "../model/profile.ts";
import { checkpoint, type Watch } from "../model/progress.ts";
import type { Trace } from "../model/trace.ts";
import type { WaitTable } from "../model/waits.ts";
import { JobDecoder } from "../record/decode/job.ts";
import { surveyJob } from "../record/host/survey.ts";
import { detailOf } from "../record/profile/detail.ts";
import { type ProfileReadOptions, type ReadProfile, readProfile, readTablesOfPaths } from "../record/profile/read.ts";
import type { Job } from "../record/storage/job.ts";
import { readTrace } from "../record/trace/read.ts";
import { lackOfMemory } from "./trace-memory.ts";

export interface Recorded {
  readonly profile: Profile;
  readonly detail: DetailSource;
  readonly trace: Trace | null;
  readonly replay: Replay | null;
  /** The peers, files, sizes and communicators of those of the profile's paths that `kept` marks. */
  tablesOfPaths(kept: Uint8Array): Promise<Partial<Profile>>;
}

/** The waiting of a profile that has been read. */
interface Waiting {
  readonly method: WaitMethod;
  readonly table: WaitTable;
  readonly ofCounters: CounterWaits;
}

export async function openRecorded(job: Job, options: ProfileReadOptions): Promise<Recorded> {
  const decoder = new JobDecoder(job, await surveyJob(job, options));
  await decoder.learnSenderSizes(options);
  const { omit = [], region } = options;
  const traced = decoder.isTraced && !omit.includes("trace");
  if (traced && !omit.includes("replay")) return openReplayed(decoder, options);
  const estimator = await trainedEstimator(decoder, options);
  const read = await readProfile(decoder, options, (rank) => estimator.add(rank));
  const { trace = null, notes = [] } = traced && region === undefined ? await openTrace(decoder, read, options) : {};
  return { ...withWaiting(decoder, read, estimatedWaiting(estimator, read), notes, options), trace, replay: null };
}

/** The notes say why a traced run's trace was left out. */
async function openTrace(
  decoder: JobDecoder,
  { profile, finalPath }: ReadProfile,
  watch: Watch,
): Promise<{ trace: Trace | null; notes: Note[] }> {
  const refusal = lackOfMemory(profile);
  if (refusal) return { trace: null, notes: [refusal] };
  return { trace: await readTrace(decoder, profile, finalPath, watch), notes: [] };
}

/** A profile that is narrowed to a region gets its waiting from the whole run's trace, but not the trace itself. */
async function openReplayed(decoder: JobDecoder, options: ProfileReadOptions): Promise<Recorded> {
  const read = await readProfile(decoder, options);
  const narrowed = options.region !== undefined;
  const whole = narrowed ? await readProfile(decoder, { ...options, region: undefined, omit: optionalParts }) : read;
  const { trace, notes: refusals } = await openTrace(decoder, whole, options);
  if (!trace) {
    const waiting = await estimateAfterwards(decoder, read, options);
    return { ...withWaiting(decoder, read, waiting, refusals, options), trace, replay: null };
  }
  const { regularUntil, ...replay } = await replayTrace(trace, options);
  const waiting = coversRun(replay.summary)
    ? tracedWaiting(replay.waits, whole, read)
    : await estimateAfterwards(decoder, read, options);
  const notes = traceNotes(
    { ...read.profile, run: { ...read.profile.run, waitMethod: waiting.method } },
    replay.summary,
  );
  const shown = narrowed ? { trace: null, replay: null } : { trace: { ...trace, regularUntil }, replay };
  return { ...withWaiting(decoder, read, waiting, notes, options), ...shown };
}

async function trainedEstimator(decoder: JobDecoder, watch: Watch): Promise<WaitEstimator> {
  const estimator = new WaitEstimator(decoder);
  for (const process of decoder.sample) {
    estimator.learn(decoder.decode(process));
    await checkpoint(watch, "Reading ranks", 0, decoder.ranks);
  }
  return estimator;
}

/** Reads the counters again, for a run whose trace turned out not to cover it. */
async function estimateAfterwards(decoder: JobDecoder, read: ReadProfile, watch: Watch): Promise<Waiting> {
  const estimator = await trainedEstimator(decoder, watch);
  await decoder.forEachRank("Estimating waiting", watch, (rank) => estimator.add(read.narrow(rank)));
  return estimatedWaiting(estimator, read);
}

function estimatedWaiting(estimator: WaitEstimator, { finalPath }: ReadProfile): Waiting {
  const table = renumberWaits(estimator.finish(), finalPath);
  return { method: estimator.method, table, ofCounters: estimator.counterWaits };
}

/** `waits` has the paths of `whole`, and the result those of `read`. */
function tracedWaiting(waits: WaitTable, whole: ReadProfile, read: ReadProfile): Waiting {
  const newPath = new Int32Array(whole.finalPath.length);
  for (const [recorded, path] of whole.finalPath.entries())
    if (path >= 0) newPath[path] = read.finalPath[recorded] ?? -1;
  const table = renumberWaits(waits, newPath);
  return { method: "traced", table, ofCounters: tracedCounterWaits(read.profile, table, read.finalPath) };
}

function withWaiting(
  decoder: JobDecoder,
  read: ReadProfile,
  { method, table, ofCounters }: Waiting,
  notes: readonly Note[],
  options: ProfileReadOptions,
): Omit<Recorded, "trace" | "replay"> {
  const profile = withRegionCosts(applyWaits(read.profile, table, method));
  return {
    profile: { ...profile, notes: [...profile.notes, ...notes], communicators: namedCommunicators(profile) },
    detail: detailOf(decoder, read, ofCounters),
    tablesOfPaths: async (kept) => {
      const tables = await readTablesOfPaths(decoder, read, kept, options);
      const newPath = Int32Array.from(kept, (isKept, path) => (isKept ? path : -1));
      const part = applyWaits({ ...read.profile, ...tables }, renumberWaits(table, newPath), method);
      return { ...tables, peers: part.peers, communicators: namedCommunicators(part) };
    },
  };
}

/** A communicator that the program did not name is called after the place that made it. */
function namedCommunicators(profile: Profile): Profile["communicators"] {
  const placeOf = (id: number): string => (profile.paths?.[id] ? nameSite(siteOf(profile, id)) : "unnamed");
  return profile.communicators?.map((one) => ({ ...one, name: one.name || placeOf(one.madeAt) })) ?? null;
}
