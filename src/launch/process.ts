/** Runs the user's command as a shell would. */
import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { messageOf, RankscopeError } from "../model/error.ts";
import type { Surroundings } from "../probe/discover/files.ts";
import { stopProcessTree } from "../system/processes.ts";

export interface Ending {
  /** As a shell reports it: 128 and the signal's number for a command that a signal ended. */
  readonly exitStatus: number;
  readonly signal: NodeJS.Signals | null;
}

export async function startProcess(
  words: readonly string[],
  where: Surroundings,
  stdio: StdioOptions,
): Promise<ChildProcess> {
  const child = spawn(words[0], words.slice(1), { ...where, stdio });
  await once(child, "spawn").catch((error: NodeJS.ErrnoException) => {
    // The file itself was found before, so what is missing is what it needs in order to start.
    const cure = error.code === "ENOENT" ? "Check the interpreter that its first line names." : undefined;
    throw new RankscopeError(`${words[0]} could not be started: ${messageOf(error)}`, cure);
  });
  return child;
}

/** Waits for a process to end, and ends it if `stop` is aborted first. */
export async function endingOf(child: ChildProcess, stop: AbortSignal | undefined): Promise<Ending> {
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  // Waiting is also cut short by an error event, as when a signal cannot be sent, which is no reason to end the job.
  const exit = (signal?: AbortSignal): Promise<unknown> => once(child, "exit", { signal }).catch(() => undefined);
  while (isRunning() && !stop?.aborted) await exit(stop);
  if (isRunning()) await stopProcessTree(child.pid as number);
  while (isRunning()) await exit();
  const signal = child.signalCode;
  return { exitStatus: signal ? 128 + constants.signals[signal] : (child.exitCode ?? 0), signal };
}
