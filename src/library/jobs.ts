import type { StuckReport } from "../analysis/stuck/report.ts";
import type { InjectionOptions } from "../launch/injection.ts";
import type { Launched, LaunchOptions } from "../launch/job.ts";
import type { SiteOptions } from "../launch/site/script.ts";
import { messageOf } from "../model/error.ts";
import { findRun } from "../record/find/folder.ts";

export type { InjectionOptions as EnvironmentOptions, SiteOptions };

export interface ProfileOptions extends LaunchOptions {
  /** Called once if the job makes no MPI progress for `warnAfterSeconds`, by default five minutes. */
  readonly onStall?: (report: StuckReport, folder: string) => void;
  readonly warnAfterSeconds?: number;
  /** Ends the job once it has been certain for this long that it is deadlocked. */
  readonly stopAfterSeconds?: number;
}

export interface ProfiledCommand extends Launched {
  /** A path to `open` for each MPI job that the command started. Empty if it made no MPI call. */
  readonly jobs: readonly string[];
  /** Why the job was ended, if `stopAfterSeconds` did that. */
  readonly deadlock: StuckReport | null;
}

/**
 * Runs a command, such as `["mpirun", "-n", "4", "./app"]`, with the probe in every rank, and resolves when it has
 * ended, however it ended. It rejects only if the command was not started.
 */
export async function profileCommand(
  command: readonly string[],
  options: ProfileOptions = {},
): Promise<ProfiledCommand> {
  const { launchJob } = await import("../launch/job.ts");
  const [stop, ended] = [new AbortController(), new AbortController()];
  let deadlock: StuckReport | null = null;
  const watch = async (folder: string): Promise<void> => {
    const { watchForStall } = await import("./live.ts");
    await watchForStall(folder, {
      signal: ended.signal,
      warnAfterSeconds: options.warnAfterSeconds,
      stopAfterSeconds: options.stopAfterSeconds,
      onStall: (report) => options.onStall?.(report, folder),
      onDeadlock: (report) => {
        deadlock = report;
        stop.abort();
      },
    });
  };
  const onStart = (folder: string): void => {
    options.onStart?.(folder);
    // A watch that fails must not take this process, and with it the job's streams, down.
    if (options.onStall || options.stopAfterSeconds !== undefined) watch(folder).catch(() => undefined);
  };
  const signal = AbortSignal.any(options.signal ? [stop.signal, options.signal] : [stop.signal]);
  const launched = await launchJob(command, { ...options, signal, onStart }).finally(() => ended.abort());
  try {
    const jobs = (await findRun(launched.folder))?.jobs ?? [];
    return { ...launched, deadlock, jobs: jobs.map(({ path }) => path) };
  } catch (error) {
    return { ...launched, deadlock, jobs: [], warnings: [...launched.warnings, messageOf(error)] };
  }
}

/**
 * Lines for a POSIX shell, after which every MPI job that it starts is profiled. `command` serves only to find the MPI
 * and to name the run.
 */
export async function environmentScript(
  command: readonly string[] = [],
  options: InjectionOptions = {},
): Promise<string> {
  return (await import("../launch/script.ts")).shellScript(command, options);
}

/**
 * Prepares `folder` to take the jobs of all users of a centre, and installs probes that all can load. Gives the shell
 * lines, or the module file, under which every MPI job is recorded there.
 */
export async function siteScript(folder: string, options: SiteOptions = {}): Promise<string> {
  return (await import("../launch/site/script.ts")).siteScript(folder, options);
}
