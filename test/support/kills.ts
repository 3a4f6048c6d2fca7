/** Kills a busy rank at a chosen moment, and checks that its run holds all that it had done. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open, type Profile, stuck, tableRows } from "../../src/index.ts";
import { buildProbe } from "../../src/probe/build.ts";
import { compile, type Mpi, scratch, start } from "./mpi.ts";
import { traceRows } from "./traces.ts";

export interface Kill {
  readonly mpi: Mpi;
  readonly threads: 1 | 2;
  readonly traced: boolean;
  /** From the return of Init. */
  readonly afterSeconds: number;
  /** With this, the rank also computes between its calls. */
  readonly samplingRate?: number;
}

/** Round i of the program sends i % 5000 bytes. */
function bytesOfRounds(rounds: number): number {
  const rest = rounds % 5000;
  return Math.floor(rounds / 5000) * ((5000 * 4999) / 2) + (rest * (rest - 1)) / 2;
}

/** Gives the rounds that each thread had finished. */
async function runAndKill(
  { mpi, threads, traced, afterSeconds, samplingRate }: Kill,
  folder: string,
): Promise<number[]> {
  const program = compile(mpi, "harmless/restless.c", ["-O0", "-w", "-pthread"]);
  const progress = join(folder, "progress");
  writeFileSync(progress, Buffer.alloc(16));
  const env = {
    LD_PRELOAD: (await buildProbe({ mpicc: mpi.mpicc })).path,
    RANKSCOPE_OUTPUT: join(folder, "run"),
    RANKSCOPE_TRACE: `${Number(traced)}`,
    RANKSCOPE_SAMPLING_RATE: `${samplingRate ?? ""}`,
    UCX_TLS: "self",
    // Alone, a rank of Open MPI would start a daemon that outlives it.
    OMPI_MCA_ess_singleton_isolated: "1",
  };
  const job = start([program, `${threads}`, samplingRate ? "10000" : "0", progress], { env, seconds: 30 });
  await Promise.race([job.child.stdout && once(job.child.stdout, "data"), job.ended]);
  // A timer could not wait for less than a millisecond.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000 * afterSeconds);
  job.child.kill("SIGKILL");
  const { signal, stderr } = await job.ended;
  assert.equal(signal, "SIGKILL", stderr);
  return [0, 8].map((at) => Number(readFileSync(progress).readBigInt64LE(at)));
}

/** Throws unless the run opens with every call but the one in flight on each thread. */
export async function killAndCheck(kill: Kill): Promise<Profile> {
  const folder = scratch();
  const rounds = await runAndKill(kill, folder);
  const isPossible = (count: number): boolean =>
    count >= rounds[0] + rounds[1] && count <= rounds[0] + rounds[1] + kill.threads;
  const { profile, trace } = await open(join(folder, "run"));
  assert.equal(profile.run.status, "incomplete");
  assert.deepEqual(
    profile.notes.filter(({ kind }) => kind === "damaged"),
    [],
  );
  assert.equal((await stuck(join(folder, "run"))).job, "gone");
  const calls = [...(tableRows(profile, "calls") ?? [])];
  const events = kill.traced && trace ? traceRows(trace).events : [];
  for (const [name, side] of [
    ["MPI_Send", "sentBytes"],
    ["MPI_Irecv", "receivedBytes"],
  ] as const) {
    const row = calls.find((call) => call.function === name);
    const about = `${name} after ${rounds} rounds: ${JSON.stringify(row)}`;
    assert.ok(isPossible(row?.count ?? 0), about);
    assert.ok(
      Math.abs((row?.[side] ?? 0) - bytesOfRounds(rounds[0]) - bytesOfRounds(rounds[1])) < 5000 * kill.threads,
      about,
    );
    const inTrace = events.filter((one) => one.name === name && one.kind === "call").length;
    assert.ok(!kill.traced || isPossible(inTrace), `${inTrace} in the trace of ${about}`);
  }
  assert.ok(profile.ranks.mpiSeconds[0] <= profile.ranks.wallSeconds[0]);
  rmSync(folder, { recursive: true });
  return profile;
}
