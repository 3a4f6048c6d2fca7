/** Following a job as it runs. */
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Pulse, pulseOf, TotalsHistory, totalsOf } from "../analysis/live/pulse.ts";
import type { LiveView } from "../analysis/live/view.ts";
import { RankscopeError } from "../model/error.ts";
import type { Profile } from "../model/profile.ts";
import type { ReadOptions, Watch } from "../model/progress.ts";
import { findRun } from "../record/find/folder.ts";
import { noJobs } from "../record/find/listing.ts";
import { notRecorded } from "../record/find/refusal.ts";
import { statOf } from "../record/storage/files.ts";
import type { Job, RunFolder } from "../record/storage/job.ts";
import { open } from "./open.ts";

export type { CodePulse, SitePulse } from "../analysis/live/places.ts";
export type { Pulse } from "../analysis/live/pulse.ts";
export type { LiveView } from "../analysis/live/view.ts";

/** `signal` stops the following, with an AbortError, and `onProgress` hears of each look. */
export interface FollowOptions extends ReadOptions {
  /** The pause between two looks; by default 1. It grows for a job that takes long to read. */
  readonly intervalSeconds?: number;
}

const leastWindowSeconds = 2;
/** A rank that spent this much of the window in MPI may be stuck. */
const stalledShare = 0.99;

/**
 * Looks at a run again and again until it has ended. The first pulse is that of the whole run so far, and so is the
 * last. Of several jobs in one folder it follows one that is running.
 */
export async function* follow(
  path: string,
  { intervalSeconds = 1, ...watch }: FollowOptions = {},
): AsyncGenerator<LiveView> {
  const ended = new Map<string, LiveView>();
  const histories = new Map<string, TotalsHistory>();
  for (;;) {
    const started = process.cpuUsage();
    const run = await findRunOrNothing(path);
    let view: LiveView = { path, pulse: null, stuck: null };
    for (const job of run?.jobs ?? []) {
      const history = histories.get(job.name) ?? new TotalsHistory();
      histories.set(job.name, history);
      view = ended.get(job.name) ?? (await lookAt(job, history, intervalSeconds, watch));
      if (!view.pulse || view.pulse.status === "running") break;
      ended.set(job.name, view);
    }
    yield view;
    if (run && ended.size === run.jobs.length && ended.size > 0 && !mayStartMore(run)) return;
    // On a login node or beside the ranks, reading takes at most a third of a processor.
    const { user, system } = process.cpuUsage(started);
    await sleep(Math.max(1000 * intervalSeconds, (2 * (user + system)) / 1000), undefined, { signal: watch.signal });
  }
}

function mayStartMore({ launch, files }: RunFolder): boolean {
  return !files.packed && launch !== null && launch.endedAt === null;
}

/** `null` for a folder that nothing has been written to yet. */
async function findRunOrNothing(path: string): Promise<RunFolder | null> {
  const run = await findRun(path);
  if (run?.jobs.length === 0 && run.launch?.endedAt) throw noJobs(run);
  const isFolder = statOf(path)?.isDirectory();
  if (run || (isFolder && readdirSync(path).every((name) => name.startsWith(".")))) return run;
  // The job may have begun to write between those two looks.
  const begun = await findRun(path);
  if (!begun) throw notRecorded(path);
  return begun;
}

async function lookAt(job: Job, history: TotalsHistory, interval: number, watch: Watch): Promise<LiveView> {
  const { lookAtJob } = await import("./look.ts");
  const profile = await profileOnceStarted(job, watch);
  if (!profile) return { path: job.path, pulse: null, stuck: null };
  const totals = totalsOf(profile);
  // A window must hold a new copy from every host that stages its counters.
  const window = Math.max(leastWindowSeconds, interval, 2 * (profile.run.dataAgeSeconds ?? 0));
  const before = profile.run.status === "running" ? history.add(performance.now() / 1000, totals, window) : undefined;
  const pulse = pulseOf(profile, totals, before);
  const stuck = looksStalled(pulse) ? await lookAtJob(job, watch) : null;
  return { path: job.path, pulse, stuck };
}

async function profileOnceStarted(job: Job, watch: Watch): Promise<Profile | null> {
  try {
    // By its folder, since its other name changes when a second job starts.
    return (await open(job.files.path, { ...watch, omit: ["sizes", "communicators", "trace"] })).profile;
  } catch (error) {
    if (!(error instanceof RankscopeError) || job.launch?.endedAt) throw error;
    // Init may have returned since the attempt, so any live job gets another.
    const { job: state, ranks } = await (await import("./look.ts")).lookAtJob(job, watch);
    if (state === "running" || ranks.length === 0) return null;
    throw error;
  }
}

/** A running job has no recent values at the first look, and while all its ranks are stopped. */
function looksStalled({ status, callsPerSecond, rankShares, windowSeconds }: Pulse): boolean {
  if (status !== "running") return status === "incomplete";
  return windowSeconds === null || callsPerSecond === 0 || rankShares.some((share) => !(share < stalledShare));
}
