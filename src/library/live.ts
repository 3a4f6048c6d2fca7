/** Looking into a job while it runs, or after it stopped without finishing. */
import { setTimeout as sleep } from "node:timers/promises";
import type { StuckReport } from "../analysis/stuck/report.ts";
import { RankscopeError } from "../model/error.ts";
import type { ReadOptions, Watch } from "../model/progress.ts";
import { findRun, onlyJob } from "../record/find/folder.ts";
import { notRecorded } from "../record/find/refusal.ts";
import type { Job } from "../record/storage/job.ts";
import type { Run } from "./open.ts";

export type * from "../analysis/stuck/report.ts";
export * from "./follow.ts";

/** Reading a job again is worth it only while one reading takes less than this. */
const quickSeconds = 0.5;
/** After this long, a hang can be told from an ordinary wait. */
const decisiveSeconds = 1.5;

interface Looked {
  /** Of the job. */
  readonly name: string;
  readonly report: StuckReport;
}

async function look(job: Job, watch: Watch): Promise<StuckReport> {
  return (await import("./look.ts")).lookAtJob(job, watch);
}

function pause(seconds: number, signal: AbortSignal | undefined): Promise<void> {
  return sleep(1000 * seconds, undefined, { signal });
}

/** Of several jobs in one run, the one meant is the only one that has not finished. */
async function lookAtRun(run: Run | string, watch: Watch): Promise<StuckReport> {
  if (typeof run !== "string" && run.job) return look(run.job, watch);
  const folder = typeof run === "string" ? await findRun(run) : null;
  if (!folder) throw notRecorded(typeof run === "string" ? run : run.path);
  const unfinished = folder.jobs.length > 1 ? await lookAtUnfinished(folder.path, new Set(), watch) : [];
  const report = unfinished.length === 1 ? unfinished[0].report : await look(onlyJob(folder), watch);
  if (report.ranks.length > 0) return report;
  throw new RankscopeError(
    `${folder.path} holds no readable data of any rank.`,
    "The job may only be starting. If not, the run's files are empty or damaged.",
  );
}

/** Leaves out the jobs named in `finished`, and adds to them. */
async function lookAtUnfinished(folder: string, finished: Set<string>, watch: Watch): Promise<Looked[]> {
  const looks: Looked[] = [];
  for (const job of (await findRun(folder))?.jobs ?? []) {
    if (finished.has(job.name)) continue;
    const report = await look(job, watch);
    if (report.verdict === "finished") finished.add(job.name);
    else if (report.ranks.length > 0) looks.push({ name: job.name, report });
  }
  return looks;
}

/**
 * Who waits for whom, now or when the job stopped. A running job that seems to be making progress is looked at again a
 * moment later, in case its hang has only just begun.
 */
export async function stuck(run: Run | string, watch: ReadOptions = {}): Promise<StuckReport> {
  const started = performance.now();
  const first = await lookAtRun(run, watch);
  const young = first.job === "running" && first.verdict === "progressing" && first.quietSeconds < decisiveSeconds;
  if (!young || performance.now() - started > 1000 * quickSeconds) return first;
  await pause(decisiveSeconds - first.quietSeconds, watch.signal);
  return lookAtRun(run, watch);
}

/** A report for each MPI job of a run that has not finished. */
export async function explainRun(folder: string): Promise<StuckReport[]> {
  return (await lookAtUnfinished(folder, new Set(), {})).map(({ report }) => report);
}

export interface StallOptions {
  /** Ends the watch. */
  readonly signal: AbortSignal;
  /** How long the job may be without MPI progress, deadlocked or partly stopped before `onStall` is called, once. By default five minutes. */
  readonly warnAfterSeconds?: number;
  readonly onStall?: (report: StuckReport) => void;
  /** How long a proven deadlock must have lasted before `onDeadlock` is called, which ends the watch. */
  readonly stopAfterSeconds?: number;
  readonly onDeadlock?: (report: StuckReport) => void;
}

const [leastPauseSeconds, mostPauseSeconds] = [0.3, 60];
/** The watch spends at most this share of a processor on reading. */
const mostLoad = 0.05;

/** Watches the jobs of a run folder for a long silence or a deadlock. It never rejects. */
export async function watchForStall(folder: string, options: StallOptions): Promise<void> {
  const { signal, warnAfterSeconds = 300, onDeadlock } = options;
  const stopAfterSeconds = (onDeadlock && options.stopAfterSeconds) ?? Number.POSITIVE_INFINITY;
  let { onStall } = options;
  let before = new Map<string, Watched>();
  const finished = new Set<string>();
  let readingSeconds = 0;
  while (onStall || Number.isFinite(stopAfterSeconds)) {
    const limit = Math.min(stopAfterSeconds, onStall ? warnAfterSeconds : Number.POSITIVE_INFINITY);
    const usual = Math.max(leastPauseSeconds, Math.min(mostPauseSeconds, limit / 4));
    const pauseSeconds = Math.max(usual, readingSeconds / mostLoad);
    await pause(pauseSeconds, signal).catch(() => undefined);
    if (signal.aborted) return;
    const started = process.cpuUsage();
    // What cannot be read now, say on a file system that hiccups, may be readable next time.
    const looks = await lookAtUnfinished(folder, finished, { signal }).catch(() => []);
    const { user, system } = process.cpuUsage(started);
    readingSeconds = (user + system) / 1e6;
    if (signal.aborted) return;
    const now = new Map<string, Watched>();
    for (const { name, report } of looks) {
      const earlier = before.get(name);
      const watched = watchDeadlock(report, earlier, pauseSeconds);
      if (watched) now.set(name, watched);
      if (watched?.confirmed && watched.seconds >= stopAfterSeconds) return onDeadlock?.(report);
      if (stalledSeconds(report, name === looks.at(-1)?.name && !hasRunningJob(looks)) < warnAfterSeconds) continue;
      onStall?.(report);
      onStall = undefined;
    }
    before = now;
  }
}

function hasRunningJob(looks: readonly Looked[]): boolean {
  return looks.some(({ report }) => report.job === "running");
}

/** A job whose ranks are all silent may be suspended on other hosts, unless a later job has taken its place. */
function stalledSeconds(
  { job, quietSeconds, deadlockSeconds, stoppedSeconds }: StuckReport,
  isLatest: boolean,
): number {
  if (job === "running") return Math.max(quietSeconds, deadlockSeconds ?? 0, stoppedSeconds ?? 0);
  return isLatest && stoppedSeconds !== null ? stoppedSeconds : -1;
}

/** A proven deadlock that every reading since the first has shown, with no rank stopped. */
interface Watched {
  readonly culprits: string;
  readonly deadlockSeconds: number;
  /** How long it has been watched. Time in which the job, or this process, was suspended does not count. */
  readonly seconds: number;
  /** Whether the last reading showed it in newer data than the one before. Ending a job cannot be undone. */
  readonly confirmed: boolean;
}

function watchDeadlock(report: StuckReport, earlier: Watched | undefined, pauseSeconds: number): Watched | null {
  const { job, proven, deadlockSeconds, stoppedSeconds } = report;
  if (job !== "running" || !proven || deadlockSeconds === null || stoppedSeconds !== null) return null;
  const culprits = `${report.culprits}`;
  const same = earlier?.culprits === culprits && deadlockSeconds >= earlier.deadlockSeconds;
  const seconds = Math.min(deadlockSeconds, (same ? earlier.seconds : 0) + pauseSeconds);
  return { culprits, deadlockSeconds, seconds, confirmed: same && deadlockSeconds > earlier.deadlockSeconds };
}
