/** Runs a command with the probe in every rank. */
import type { ChildProcess, StdioOptions } from "node:child_process";
import { rmdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, RankscopeError } from "../model/error.ts";
import type { Surroundings } from "../probe/discover/files.ts";
import { probeVariables } from "../record/layout/settings.ts";
import { jobsFolder } from "../record/storage/job.ts";
import { type RunRecord, runRecordName, writeRunRecord } from "../record/storage/run-record.ts";
import { checkCommand } from "./checks.ts";
import { waitForFinalCopies } from "./final-copies.ts";
import { type InjectionOptions, prepareInjection } from "./injection.ts";
import { amendCommand } from "./launcher-words.ts";
import { type Ending, endingOf, startProcess } from "./process.ts";
import { checkUnused, createRunFolder, runName } from "./run-folder.ts";
import { relaySignals } from "./signals.ts";
import { applyChanges } from "./variables.ts";

export interface LaunchOptions extends InjectionOptions {
  readonly cwd?: string;
  /** The command's whole environment. By default that of this process. */
  readonly env?: NodeJS.ProcessEnv;
  /** As for `child_process.spawn`, without pipes. By default the command shares this process's streams. */
  readonly stdio?: "inherit" | "ignore" | readonly ("inherit" | "ignore" | number)[];
  /** Words to start the command with, such as `["nice"]`. They are not recorded as part of it. */
  readonly prefix?: readonly string[];
  /** Aborting it ends the job. The run keeps what was recorded, and the promise still resolves. */
  readonly signal?: AbortSignal;
  /** While the job runs, signals sent to this process go to the job instead. */
  readonly relaySignals?: boolean;
  /** Called with the run folder once the command has started. */
  readonly onStart?: (folder: string) => void;
}

export interface Launched extends Ending {
  /** The run folder: relative to the current folder if `output` was, unless `cwd` was given. */
  readonly folder: string;
  /** What went wrong with the profile after the job had started. The job is not affected. */
  readonly warnings: readonly string[];
}

/** Rejects only before the command has started. */
export async function launchJob(command: readonly string[], options: LaunchOptions): Promise<Launched> {
  const where: Surroundings = { cwd: resolve(options.cwd ?? "."), env: options.env ?? process.env };
  checkCommand(command, where);
  if (options.output !== undefined) checkUnused(options.output, where.cwd);
  const { parts, forRanks, forLaunchers } = await prepareInjection(command, options, where);
  options.signal?.throwIfAborted();

  const name = createRunFolder(options.output, runName(command, parts), where.cwd);
  const path = resolve(where.cwd, name);
  const folder = options.cwd === undefined ? name : path;
  const changes = [...forRanks, { name: probeVariables.output, value: path }];
  const env = applyChanges([...changes, ...forLaunchers], where.env);
  const record = { command, startedAt: Date.now() / 1000 };
  let child: ChildProcess | undefined;
  let endRelay: (() => void) | undefined;
  try {
    await writeRunRecord(path, record);
    // The relay comes first, so that there is no moment at which a signal would end us but not the job.
    if (options.relaySignals) endRelay = relaySignals((signal) => child?.kill(signal));
    const stdio = (options.stdio ?? "inherit") as StdioOptions;
    const words = [...(options.prefix ?? []), ...amendCommand(command, parts, changes, env)];
    child = await startProcess(words, { ...where, env }, stdio);
    options.onStart?.(folder);
    const ending = await endingOf(child, options.signal);
    const warnings = await recordEnd(path, { ...record, ...ending, endedAt: Date.now() / 1000 });
    // What is wrong with the run is said when it is read.
    await waitForFinalCopies(path).catch(() => undefined);
    return { folder, ...ending, warnings };
  } finally {
    endRelay?.();
    if (!child) discardRun(path);
  }
}

/** Leaves the name free for another try. */
function discardRun(path: string): void {
  for (const entry of [jobsFolder, runRecordName]) rmSync(join(path, entry), { recursive: true, force: true });
  rmdirSync(path);
}

async function recordEnd(path: string, record: RunRecord): Promise<string[]> {
  try {
    await writeRunRecord(path, record);
    return [];
  } catch (error) {
    const cure = error instanceof RankscopeError && error.cure ? ` ${error.cure}` : "";
    return [`The end of the job could not be recorded. ${messageOf(error)}${cure}`];
  }
}
