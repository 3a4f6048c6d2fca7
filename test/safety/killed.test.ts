import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { open, stuck, tableRows } from "../../src/index.ts";
import { buildProbe } from "../../src/probe/build.ts";
import { compile, mpich, openmpi, scratch, start } from "../support/mpi.ts";
import { traceRows } from "../support/traces.ts";

const bytesOfRounds = (rounds: number) => {
  const rest = rounds % 5000;
  return Math.floor(rounds / 5000) * ((5000 * 4999) / 2) + (rest * (rest - 1)) / 2;
};

/** Gives the run, and the rounds that each thread had finished. */
async function killAfter(microseconds, { program, probe, threads, traced }) {
  const folder = scratch();
  const [run, progress] = [join(folder, "run"), join(folder, "progress")];
  writeFileSync(progress, Buffer.alloc(16));
  const env = { LD_PRELOAD: probe.path, RANKSCOPE_OUTPUT: run, RANKSCOPE_TRACE: `${Number(traced)}`, UCX_TLS: "self" };
  // Alone, a rank of Open MPI would start a daemon that outlives it.
  const alone = { OMPI_MCA_ess_singleton_isolated: "1", TMPDIR: folder };
  const job = start([program, `${threads}`, progress], { env: { ...env, ...alone }, seconds: 30 });
  await once(job.child.stdout, "data");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, microseconds / 1000);
  job.child.kill("SIGKILL");
  await job.ended;
  return { run, rounds: [0, 8].map((at) => Number(readFileSync(progress).readBigInt64LE(at))) };
}

test.each([
  { mpi: mpich, kills: 80, threads: 1 },
  { mpi: mpich, kills: 80, threads: 2 },
  { mpi: openmpi, kills: 20, threads: 1 },
  { mpi: openmpi, kills: 20, threads: 2 },
])(
  "a job of $mpi.name killed at any of $kills moments opens, with at most one call in flight on each of $threads threads",
  async ({ mpi, kills, threads }) => {
    const program = compile(mpi, "harmless/restless.c", ["-O0", "-w", "-pthread"]);
    const probe = await buildProbe({ mpicc: mpi.mpicc });
    for (const [turn, microseconds] of fc.sample(fc.integer({ min: 0, max: 8000 }), kills).entries()) {
      const traced = turn % 2 === 1;
      const { run, rounds } = await killAfter(microseconds, { program, probe, threads, traced });
      const finished = rounds[0] + rounds[1];
      const possible = Array.from({ length: threads + 1 }, (_, inFlight) => finished + inFlight);
      const { profile, trace } = await open(run);
      expect(profile.run.status).toBe("incomplete");
      expect((await stuck(run)).job).toBe("gone");
      const calls = [...tableRows(profile, "calls")];
      const events = traced ? traceRows(trace).events : [];
      for (const [name, side] of [
        ["MPI_Send", "sentBytes"],
        ["MPI_Irecv", "receivedBytes"],
      ]) {
        const row = calls.find((call) => call.function === name) ?? { count: 0, [side]: 0 };
        expect(possible).toContain(row.count);
        expect(Math.abs(row[side] - bytesOfRounds(rounds[0]) - bytesOfRounds(rounds[1]))).toBeLessThan(5000 * threads);
        if (traced) expect(possible).toContain(events.filter((one) => one.name === name && one.kind === "call").length);
      }
      expect(profile.ranks.mpiSeconds[0]).toBeLessThanOrEqual(profile.ranks.wallSeconds[0]);
      rmSync(run, { recursive: true });
    }
  },
  400_000,
);
