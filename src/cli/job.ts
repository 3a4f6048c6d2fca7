/** Runs a job for `run` and `demo`. */
import { type ProfileOptions, profileCommand } from "../library/jobs.ts";
import { explainFailure } from "./failure.ts";
import { stoppingSignals } from "./progress.ts";
import { sayCompiling } from "./recording.ts";
import { say } from "./say.ts";

const loadOutcome = (): Promise<typeof import("./outcome.ts")> => import("./outcome.ts");

/** Ends this process as the job ended, whatever goes wrong afterwards. */
export async function superviseJob(words: string[], options: ProfileOptions & { quiet?: boolean }): Promise<void> {
  // Node.js makes a pipe non-blocking when it first uses it, which must not happen once the job shares that pipe.
  process.stderr.on("error", () => undefined);
  const result = await profileCommand(words, {
    ...options,
    relaySignals: true,
    onCompile: options.quiet ? undefined : sayCompiling,
    onWarning: say,
    // The code that reads a run is loaded while the launcher starts up, where it delays nothing.
    onStart: () => Promise.allSettled([loadOutcome(), import("../library/recorded.ts")]),
    onStall: (stall, folder) => loadOutcome().then(({ tellStall }) => tellStall(stall, folder), explainFailure),
  });
  await loadOutcome()
    .then(({ tellOutcome }) => tellOutcome(result, options.quiet === true))
    .catch(explainFailure);
  // Some launchers exit with 0 when they are told to stop, which must not pass for success.
  process.exitCode = result.deadlock ? result.exitStatus || 1 : result.exitStatus;
  if (stoppingSignals.some((signal) => signal === result.signal) && !result.deadlock) {
    process.once("beforeExit", () => process.kill(process.pid, result.signal ?? undefined));
  }
}
