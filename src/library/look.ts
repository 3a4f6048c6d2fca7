/** One look at who waits for whom. It is loaded only when asked for, so that other commands start sooner. */
import { explainSnapshot } from "../analysis/stuck/explain.ts";
import type { StuckReport } from "../analysis/stuck/report.ts";
import type { Watch } from "../model/progress.ts";
import { readSnapshot } from "../record/live/snapshot.ts";
import type { Job } from "../record/storage/job.ts";

export async function lookAtJob(job: Job, watch: Watch): Promise<StuckReport> {
  const report = await explainSnapshot(await readSnapshot(job, watch), watch);
  return job.alone ? report : { ...report, notes: [`This is ${job.path}, one of the run's jobs.`, ...report.notes] };
}
