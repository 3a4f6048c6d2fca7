import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { open, stuck, tableRows } from "../src/index.ts";
import { buildProbe } from "../src/probe/build.ts";
import { compile, mpich, scratch, start } from "./support/mpi.ts";

const bytesOfRounds = (rounds: number) => {
  const rest = rounds % 5000;
  return Math.floor(rounds / 5000) * ((5000 * 4999) / 2) + (rest * (rest - 1)) / 2;
};

test("a job killed at any of 200 moments opens, with at most its one call in flight partly recorded", async () => {
  const program = compile(mpich, "harmless/restless.c", ["-O0", "-w"]);
  const probe = await buildProbe({ mpicc: mpich.mpicc });
  for (const [turn, microseconds] of fc.sample(fc.integer({ min: 0, max: 8000 }), 200).entries()) {
    const folder = scratch();
    const [run, progress] = [join(folder, "run"), join(folder, "progress")];
    writeFileSync(progress, Buffer.alloc(8));
    const env = { LD_PRELOAD: probe.path, RANKSCOPE_OUTPUT: run, RANKSCOPE_TRACE: `${turn % 2}`, UCX_TLS: "self" };
    const job = start([program, progress], { env, seconds: 30 });
    await once(job.child.stdout, "data");
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, microseconds / 1000);
    job.child.kill("SIGKILL");
    await job.ended;

    const rounds = Number(readFileSync(progress).readBigInt64LE());
    const { profile } = await open(run);
    expect(profile.run.status).toBe("incomplete");
    expect((await stuck(run)).job).toBe("gone");
    const calls = [...tableRows(profile, "calls")];
    for (const [name, side] of [
      ["MPI_Send", "sentBytes"],
      ["MPI_Irecv", "receivedBytes"],
    ]) {
      const row = calls.find((call) => call.function === name) ?? { count: 0, [side]: 0 };
      expect([rounds, rounds + 1]).toContain(row.count);
      expect(Math.abs(row[side] - bytesOfRounds(rounds))).toBeLessThan(5000);
    }
    expect(profile.ranks.mpiSeconds[0]).toBeLessThanOrEqual(profile.ranks.wallSeconds[0]);
    rmSync(folder, { recursive: true });
  }
}, 400_000);
