/** Runs a job for `run` and `demo`, and says what came of it. */
import { existsSync } from "node:fs";
import { explainRun, open, type ProfiledCommand, type ProfileOptions, profileCommand, report } from "../index.ts";
import type { Watch } from "../model/progress.ts";
import { type JobReport, jobListText } from "../terminal/jobs.ts";
import { screenOf } from "../terminal/screen.ts";
import { renderStuck, stallWarning } from "../terminal/stuck.ts";
import { summaryText } from "../terminal/summary.ts";
import { explainFailure } from "./failure.ts";
import { watched } from "./progress.ts";
import { say, sayCompiling } from "./recording.ts";

interface Reading {
  readonly jobs: readonly JobReport[];
  readonly text: string;
}

/** A shell stops a loop or script only if the command died of one of these, not if it merely exited. */
const raisedAgain: readonly (string | null)[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Ends this process as the job ended, whatever goes wrong afterwards. */
export async function superviseJob(words: string[], options: ProfileOptions & { quiet?: boolean }): Promise<void> {
  // Node.js makes a pipe non-blocking when it first uses it, which must not happen once the job shares that pipe.
  process.stderr.on("error", () => undefined);
  const result = await profileCommand(words, {
    ...options,
    relaySignals: true,
    onCompile: options.quiet ? undefined : sayCompiling,
    onStall: (stall, folder) => process.stderr.write(stallWarning(stall, folder)),
  });
  await tellOutcome(result, options.quiet === true).catch(explainFailure);
  // Some launchers exit with 0 when they are told to stop, which must not pass for success.
  process.exitCode = result.deadlock ? result.exitStatus || 1 : result.exitStatus;
  if (raisedAgain.includes(result.signal) && !result.deadlock) {
    process.once("beforeExit", () => process.kill(process.pid, result.signal ?? undefined));
  }
}

async function tellOutcome(result: ProfiledCommand, quiet: boolean): Promise<void> {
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
  const run = await open(folder, watch);
  const job = { path: folder, report: report(run) };
  return { jobs: [job], text: summaryText(screenOf(process.stderr), job.report, folder, run.profile) };
}

/** Each job is opened, since that stores its symbols, which must be done before the program is built again. */
async function readSeveral(result: ProfiledCommand, watch: Watch): Promise<Reading> {
  const jobs: JobReport[] = [];
  for (const path of result.jobs) {
    try {
      jobs.push({ path, report: report(await open(path, watch)) });
    } catch (error) {
      watch.signal?.throwIfAborted();
      explainFailure(error);
    }
  }
  return { jobs, text: jobs.length > 0 ? jobListText(screenOf(process.stderr), jobs) : "" };
}
