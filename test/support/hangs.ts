/** Starting and ending the jobs of test/programs/hangs. */
import { join } from "node:path";
import { expect } from "vitest";
import { buildProbe } from "../../src/probe/build.ts";
import { cli, compile, launch, type Mpi, mpis, politeEnvironment, scratch, start } from "./mpi.ts";
import { eventually } from "./patience.ts";

export const source = "hangs/hangs.c";

/** Once, and not in each of the jobs that start together. */
export async function buildProbes() {
  for (const { mpicc } of mpis) await buildProbe({ mpicc });
}

interface Options {
  readonly run?: string;
  readonly flags?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
}

/** `rankscope run` of a scenario, once all its ranks have come out of Init. */
export async function startScenario(mpi: Mpi, ranks: number, words: readonly string[], options: Options = {}) {
  const { run = join(scratch(), "job.rankscope"), flags = [], env } = options;
  const command = launch(mpi, ranks, [compile(mpi, source, ["-O0", "-pthread"]), ...words]);
  const job = start([process.execPath, cli, "run", "-o", run, ...flags, "--", ...command], {
    env: { ...politeEnvironment(mpi), ...env },
  });
  const pids = () => [...job.output().stdout.matchAll(/pid (\d+)/g)].map((match) => Number(match[1]));
  let over = false;
  const ended = job.ended.finally(() => {
    over = true;
  });
  /** SIGKILL to every rank. */
  const kill = () => {
    for (const pid of over ? [] : pids()) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // Its launcher was quicker.
      }
    }
    return ended;
  };
  await eventually(() => expect(pids(), job.output().stderr).toHaveLength(ranks)).catch((error) => {
    job.child.kill();
    throw error;
  });
  return { run, ended, kill, output: job.output };
}
