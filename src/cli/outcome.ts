/** Says what came of a job. */
import { existsSync } from "node:fs";
import {
  explainRun,
  open,
  optionalParts,
  type ProfiledCommand,
  report,
  type StuckReport,
  type Watch,
} from "../index.ts";
import { type JobReport, jobListText } from "../terminal/jobs.ts";
import { screenOf } from "../terminal/screen.ts";
import { renderStuck, stallWarning } from "../terminal/stuck.ts";
import { summaryText } from "../terminal/summary.ts";
import { explainFailure } from "./failure.ts";
import { watched } from "./progress.ts";
import { say } from "./say.ts";

interface Reading {
  readonly jobs: readonly JobReport[];
  readonly text: string;
}

export function tellStall(stall: StuckReport, folder: string): void {
  process.stderr.write(stallWarning(stall, folder));
}

export async function tellOutcome(result: ProfiledCommand, quiet: boolean): Promise<void> {
  const screen = screenOf(process.stderr);
  if (!existsSync(result.folder)) return say(`${result.folder} was removed while the job ran, so there is no profile.`);
  result.warnings.forEach(say);
  const { jobs, text } = await watched((watch) => (result.jobs.length > 1 ? readSeveral : readSingle)(result, watch));
  if (!quiet) process.stderr.write(`\n${text}`);
  const endedWell = jobs.every(({ report }) => report.run.status === "complete");
  const stuck = result.deadlock ? [result.deadlock] : endedWell ? [] : await explainRun(result.folder);
  for (const explanation of stuck) process.stderr.write(`\n${renderStuck(explanation, screen)}`);
  if (result.deadlock) say("the job was deadlocked, so --stop-if-stuck has ended it.");
}

/** A run that has no job cannot be opened, and the error gives the likely reasons. */
async function readSingle({ folder }: ProfiledCommand, watch: Watch): Promise<Reading> {
  const run = await open(folder, { ...watch, omit: optionalParts });
  const job = { path: folder, report: report(run) };
  return { jobs: [job], text: summaryText(screenOf(process.stderr), job.report, folder, run.profile) };
}

/** Each job is opened, since that stores its symbols, which must be done before the program is built again. */
async function readSeveral(result: ProfiledCommand, watch: Watch): Promise<Reading> {
  const jobs: JobReport[] = [];
  for (const path of result.jobs) {
    try {
      jobs.push({ path, report: report(await open(path, { ...watch, omit: optionalParts })) });
    } catch (error) {
      watch.signal?.throwIfAborted();
      explainFailure(error);
    }
  }
  return { jobs, text: jobs.length > 0 ? jobListText(screenOf(process.stderr), jobs) : "" };
}
