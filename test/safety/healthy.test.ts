/**
 * A healthy job is never ended. Each job is held at a gate until it has looked stuck for several times as long as
 * --stop-if-stuck allows, by the job's own records. So a busy machine makes these tests slower, but cannot fail them.
 */
import { beforeAll, describe, expect, it } from "vitest";
import type { StuckReport } from "../../src/index.ts";
import { buildProbes, startScenario, unwrapped } from "../support/hangs.ts";
import { type Mpi, mpich, mpis, openmpi } from "../support/mpi.ts";
import { eventually } from "../support/patience.ts";

beforeAll(buildProbes);

const flags = ["--quiet", "--stop-if-stuck", "0.1s", "--warn-if-stuck", "1.5s"];
const startHealthy = (mpi: Mpi, name: string, program = "hangs/healthy.c") =>
  startScenario(mpi, 2, [name], { program, flags });
type Job = Awaited<ReturnType<typeof startHealthy>>;

/** The same watch warns and ends jobs, so by the time that it warns it has decided not to end this one. */
const warning = (job: Job, text: string) => eventually(() => expect(unwrapped(job.output().stderr)).toContain(text));

async function expectGoodEnd(job: Job, gate: string) {
  job.open(gate);
  const { status, stderr } = await job.ended;
  expect(status, stderr).toBe(0);
  expect(stderr.match(/^rankscope: /gm), stderr).toHaveLength(1);
}

const inCallback = (call: string) => (report: StuckReport) => {
  expect(report.groups.map(({ title }) => title)).toContain(`in the program's own callback from ${call}`);
  expect(report.quietSeconds).toBeGreaterThan(1.3);
};

describe.concurrent.each(mpis)("under $name", (mpi) => {
  it("a rank that runs a callback of the program is not waiting", async () => {
    const job = await startHealthy(mpi, "callbacks");
    const calls = {
      copy: "Comm_dup",
      delete: "Comm_free",
      handler: "Recv",
      jump: "Recv",
      operator: "Allreduce",
      query: "Wait",
    };
    for (const [gate, call] of Object.entries(calls)) {
      await job.until(inCallback(`MPI_${call}`));
      job.open(gate);
    }
    await job.until((report) => {
      inCallback("MPI_Finalize")(report);
      expect(report).toMatchObject({ verdict: "waiting", culprits: [0] });
    });
    await warning(job, "no MPI progress");
    await expectGoodEnd(job, "finalize");
    expect(job.verdicts).not.toContain("deadlock");
  });

  it("nor is one in a Fortran hook of MPI_Finalize", async () => {
    const job = await startHealthy(mpi, "hook", "hangs/hook.f90");
    await job.until(inCallback("MPI_Finalize"));
    await warning(job, "no MPI progress");
    await expectGoodEnd(job, "finalize");
    expect(job.verdicts).not.toContain("deadlock");
  });

  it("a guessed tag ends no job", async () => {
    const job = await startHealthy(mpi, "slow_message");
    const report = await job.until(({ deadlockSeconds }) => expect(deadlockSeconds).toBeGreaterThan(1.5));
    expect(report.proven).toBe(false);
    await warning(job, "rankscope: ");
    await expectGoodEnd(job, "arrival");
  });

  it("stopped ranks are called stopped, bring a warning, and are left to go on", async () => {
    const job = await startHealthy(mpi, "steps");
    await job.until(({ verdict }) => expect(verdict).toBe("progressing"));
    for (const [rank, culprits] of [
      [1, [1]],
      [0, [0, 1]],
    ] as const) {
      job.signal("SIGSTOP", [rank]);
      const report = await job.until((live) => {
        expect(live).toMatchObject({ verdict: "waiting", culprits, job: "running" });
        expect(live.stoppedSeconds).toBeGreaterThan(1.5);
      });
      expect(report.summary).toMatch(/^Ranks? (1 has|0-1 have) been stopped for .*, since \d\d:\d\d:\d\d/);
      await warning(job, "rankscope: ");
    }
    job.signal("SIGCONT");
    await expectGoodEnd(job, "end");
    expect(job.verdicts).not.toContain("deadlock");
  });
});

it.concurrent.each([
  ["threads", openmpi, /Another thread of rank/],
  ["polls", mpich, /may be working in between/],
] as const)("a cycle through %s brings one warning, and ends no job", async (name, mpi, hint) => {
  const job = await startHealthy(mpi, name);
  await job.until(({ hints }) => expect(hints.join()).toMatch(hint));
  await warning(job, "no MPI progress");
  await expectGoodEnd(job, "end");
  expect(job.verdicts).not.toContain("deadlock");
});
