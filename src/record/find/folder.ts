/** Finds the run, and the job in it, that a path names. */

import { readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { RankscopeError } from "../../model/error.ts";
import { hostEntries, isHostFile } from "../host/scan.ts";
import { diskFiles, type Files, statOf } from "../storage/files.ts";
import { type Job, jobsFolder, type RunFolder } from "../storage/job.ts";
import { hasRunRecord, readRunRecord, runRecordName } from "../storage/run-record.ts";
import { firstProcess, noJobs, severalJobs } from "./listing.ts";

/** What a run folder, a packed run or a job in either holds now; `null` for anything else. */
export async function findRun(path: string): Promise<RunFolder | null> {
  const [name, parent] = [basename(resolve(path)), dirname(resolve(path))];
  const files = await filesAt(path);
  const whole = files && runIn(files);
  if (whole) return whole;
  if (files ? hostEntries(files).length === 0 : statOf(path)) return null;
  // A job is named by its folder, RUN/jobs/NAME, or by its number, RUN/2. The run itself may be called `jobs` too.
  const byName = basename(parent) === jobsFolder && (files !== null || !/^\d+$/.test(name) || !(await runAt(parent)));
  const run = await runAt(byName ? dirname(parent) : parent);
  const job = run?.jobs.find((job, index) => (byName ? job.name : `${index + 1}`) === name);
  if (run && job) return { ...run, path, jobs: [{ ...job, path }] };
  // A job's folder that was copied out of its run.
  if (files) return { path, files, launch: null, jobs: [{ name, path, files, launch: null, alone: true }] };
  if (!run) return null;
  const names = run.jobs.length > 1 ? `Its jobs are numbered 1 to ${run.jobs.length}.` : "Name the run itself.";
  throw new RankscopeError(`${run.path} holds no job ${name}.`, names);
}

/** The run's only job. The error says why there is none, or lists them. */
export function onlyJob(run: RunFolder): Job {
  if (run.jobs.length === 1) return run.jobs[0];
  throw run.jobs.length === 0 ? noJobs(run) : severalJobs(run);
}

/** The packed run in a file, which has at least one job; `null` for any other file, and for a folder. */
export async function packedRun(path: string): Promise<RunFolder | null> {
  const run = statOf(path)?.isFile() ? await runAt(path) : null;
  if (run?.jobs.length === 0) throw noJobs(run);
  return run;
}

async function runAt(path: string): Promise<RunFolder | null> {
  const files = await filesAt(path);
  return files && runIn(files);
}

function isOurName(name: string): boolean {
  return name === jobsFolder || name === runRecordName || isHostFile({ name });
}

async function filesAt(path: string): Promise<Files | null> {
  const found = statOf(path);
  if (found?.isFile()) return (await import("../pack/read.ts")).packedFiles(path);
  // Names alone rule out another tool's folder, which may have a file for each rank.
  return found?.isDirectory() && readdirSync(path).some(isOurName) ? diskFiles(path) : null;
}

/** Another tool's folder may well have a `jobs` or a `run.json` among its files. */
function isEmptyRun(files: Files): boolean {
  const names = [...files.folders(), ...files.list().map(({ name }) => name)];
  const onlyOurs = names.every((name) => name === jobsFolder || name === runRecordName);
  return files.packed || onlyOurs || hasRunRecord(files);
}

function runIn(files: Files): RunFolder | null {
  const all = files.folder(jobsFolder);
  const names = all.folders().filter((name) => hostEntries(all.folder(name)).length > 0);
  if (names.length === 0 && !isEmptyRun(files)) return null;
  const launch = readRunRecord(files);
  const alone = names.length === 1;
  const startOf = (name: string): number =>
    (alone ? 0 : firstProcess(all.folder(name))?.info.originRealtime) || Number.MAX_VALUE;
  const jobs = names
    .map((name) => ({ name, start: startOf(name) }))
    .sort((a, b) => a.start - b.start)
    .map(({ name }, index) => {
      const path = alone ? files.path : join(files.path, `${index + 1}`);
      return { name, path, files: all.folder(name), launch, alone };
    });
  return { path: files.path, files, launch, jobs };
}
