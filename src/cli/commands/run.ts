import { constants } from "node:os";
import type { Command } from "commander";
import type { EnvironmentOptions } from "../../index.ts";
import { type Inherited, takeInherited } from "../../launch/inherited.ts";
import { parseDuration } from "../../launch/quantities.ts";
import { superviseJob } from "../job.ts";
import { stoppingSignals } from "../progress.ts";
import { addRecordingOptions, mpiOfCommand } from "../recording.ts";

interface Flags extends EnvironmentOptions {
  readonly quiet?: boolean;
  readonly warnIfStuck?: string;
  readonly stopIfStuck?: string;
}

const examples = `
The job's streams, signals and exit status pass through; the summary goes to stderr.

Examples:
  rankscope run -- mpirun -n 4 ./app
  rankscope run --trace -o traced.rankscope -- srun ./app input.dat
  rankscope run --stop-if-stuck 5m -- ./job.sh`;

export function define(command: Command): void {
  const inherited = takeInherited();
  addRecordingOptions(command, mpiOfCommand)
    .description("profile an MPI job, and print a summary")
    .usage("[options] -- <command...>")
    .argument("[command...]", "what you would type without rankscope: a launcher, a script or a program")
    .option("--warn-if-stuck <duration>", "warn when the job makes no MPI progress for this long (default: 5m)")
    .option("--stop-if-stuck <duration>", "end a job that has been deadlocked for this long, such as 90s or 10m")
    .option("-q, --quiet", "print no summary, only warnings and why a job failed")
    .passThroughOptions()
    .addHelpText("after", examples)
    .action((words: string[], flags: Flags) => run(words, flags, inherited));
}

async function run(
  words: string[],
  { warnIfStuck, stopIfStuck, ...flags }: Flags,
  inherited: Inherited,
): Promise<void> {
  const { ignoredSignals, prefix, restoringBytes, ...forJob } = inherited;
  // Under `nohup`, a hangup must not end the build of the probe or the summary either.
  for (const signal of stoppingSignals)
    if (ignoredSignals.includes(constants.signals[signal])) process.on(signal, () => undefined);
  await superviseJob(words, {
    ...flags,
    ...forJob,
    prefix: [...restoringBytes(words), ...prefix],
    warnAfterSeconds: warnIfStuck === undefined ? undefined : parseDuration(warnIfStuck, "--warn-if-stuck"),
    stopAfterSeconds: stopIfStuck === undefined ? undefined : parseDuration(stopIfStuck, "--stop-if-stuck"),
  });
}
