/** Finds the run, and the job in it, that a path names. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { RankscopeError } from "../model/error.ts";
import { diskFiles, type Files } from "./files.ts";
import { type RunRecord, readRunRecord, runRecordName } from "./run-record.ts";
import { hostEntries } from "./scan.ts";

export { type RunRecord, writeRunRecord } from "./run-record.ts";

export const jobsFolder = "jobs";

/** One MPI job: one MPI_COMM_WORLD. */
export interface Job {
  /** The name of its folder. */
  readonly name: string;
  /** What to give to a command to open this job alone. */
  readonly path: string;
  readonly files: Files;
  readonly launch: RunRecord | null;
}

export interface RunFolder {
  readonly path: string;
  readonly files: Files;
  readonly launch: RunRecord | null;
  /** Those that have a host file. If the path named one job, only that. */
  readonly jobs: readonly Job[];
}

/** What a run folder, packed run or job in either holds now; `null` for anything else. */
export async function findRun(path: string): Promise<RunFolder | null> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return null;
  const files = diskFiles(path);
  if (hostEntries(files).length > 0) {
    const parent = dirname(resolve(path));
    const launch = basename(parent) === jobsFolder ? readRunRecord(diskFiles(dirname(parent))) : null;
    return { path, files, launch, jobs: [{ name: basename(resolve(path)), path, files, launch }] };
  }
  if (!existsSync(join(path, runRecordName)) && !existsSync(join(path, jobsFolder))) return null;
  const launch = readRunRecord(files);
  const all = files.folder(jobsFolder);
  const jobs = all
    .folders()
    .map((name) => ({ name, path: join(path, jobsFolder, name), files: all.folder(name), launch }))
    .filter((job) => hostEntries(job.files).length > 0);
  return { path, files, launch, jobs };
}

/** The run's only job. The error says why there is none, or lists them. */
export function onlyJob(run: RunFolder): Job {
  if (run.jobs.length === 1) return run.jobs[0];
  throw new RankscopeError(
    `${run.path} holds ${run.jobs.length} MPI jobs.`,
    run.jobs.map((job) => job.path).join("\n"),
  );
}
