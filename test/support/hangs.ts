/** Starting and ending the jobs of test/programs/hangs. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { type StuckReport, stuck } from "../../src/index.ts";
import { buildProbe } from "../../src/probe/build.ts";
import { statusOf } from "../../src/system/processes.ts";
import { cli, compile, launch, type Mpi, mpis, politeEnvironment, scratch, start } from "./mpi.ts";
import { eventually } from "./patience.ts";

export const source = "hangs/hangs.c";

export const unwrapped = (text: string) => text.replace(/\s+/g, " ");

/** Once, and not in each of the jobs that start together. */
export async function buildProbes() {
  for (const { mpicc } of mpis) await buildProbe({ mpicc });
}

interface Options {
  /** By default `source`. */
  readonly program?: string;
  readonly run?: string;
  readonly flags?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
}

/** `rankscope run` of a scenario, once all its ranks have come out of Init. */
export async function startScenario(mpi: Mpi, ranks: number, words: readonly string[], options: Options = {}) {
  const cwd = scratch();
  const { program = source, run = join(cwd, "job.rankscope"), flags = [], env } = options;
  const command = launch(mpi, ranks, [
    compile(mpi, program, ["-O0", "-w", "-pthread", "-rdynamic", "-fopenmp"]),
    ...words,
  ]);
  const job = start([process.execPath, cli, "run", "-o", run, ...flags, "--", ...command], {
    cwd,
    env: { ...politeEnvironment(mpi), ...env },
  });
  const pids = () => [...job.output().stdout.matchAll(/rank (\d+) has pid (\d+)\n/g)].sort().map(([, , pid]) => +pid);
  let over = false;
  const ended = job.ended.finally(() => {
    over = true;
  });
  const signal = (name: NodeJS.Signals, chosen = [...pids().keys()]) => {
    for (const rank of over ? [] : chosen) {
      try {
        process.kill(pids()[rank], name);
      } catch {
        // Its launcher was quicker.
      }
    }
  };
  /** Kills every rank. All are stopped first, so that none can notice the death of another. */
  const kill = () => {
    signal("SIGSTOP");
    const launcher = over ? undefined : statusOf(pids()[0])?.parent;
    signal("SIGKILL");
    // Now and then Open MPI's launcher hangs when ranks die in MPI_Finalize.
    const rescue = setTimeout(() => {
      if (launcher && statusOf(launcher)?.parent === job.child.pid) process.kill(launcher, "SIGKILL");
    }, 5000);
    return ended.finally(() => clearTimeout(rescue));
  };
  const open = (gate: string) => writeFileSync(join(cwd, gate), "");
  /** Every verdict that `until` has seen. */
  const verdicts = new Set<string>();
  /** Looks at the job until a report passes `check`. If none does, the job is killed. */
  const until = async (check: (report: StuckReport) => void) => {
    const look = async () => {
      const report = await stuck(run);
      verdicts.add(report.verdict);
      if (!over) check(report);
      return report;
    };
    const report = await eventually(look).catch((error) => kill().then(() => Promise.reject(error)));
    expect(over, `The job ended too early:\n${job.output().stderr}`).toBe(false);
    return report;
  };
  await eventually(() => expect(pids(), job.output().stderr).toHaveLength(ranks)).catch((error) => {
    job.child.kill();
    throw error;
  });
  return { run, ended, signal, kill, open, until, verdicts, child: job.child, output: job.output };
}
