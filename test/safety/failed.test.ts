/** A job that fails loses nothing, and the right rank is blamed or none. Rank 1 fails only once rank 0 is seen to wait. */
import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { stuck } from "../../src/index.ts";
import { buildProbes, source, startScenario, unwrapped } from "../support/hangs.ts";
import { lineOf, type Mpi, mpich, mpis, scratch } from "../support/mpi.ts";
import { eventually } from "../support/patience.ts";
import { expectTraffic, readTables } from "../support/tables.ts";

beforeAll(buildProbes);

async function startWaiting(mpi: Mpi, how: string, flags: string[] = []) {
  const job = await startScenario(mpi, 2, ["fail", how], { flags: ["--quiet", ...flags] });
  await job.until((report) => {
    expect(report).toMatchObject({ verdict: "waiting", culprits: [1], ranks: [{ function: "MPI_Recv" }, {}] });
    expect(report.groups.map(({ title }) => title)).toEqual(["outside MPI after MPI_Bcast", "blocked in MPI_Recv"]);
  });
  return job;
}

async function expectNothingLost(run: string) {
  const tables = await readTables(run);
  expect(tables.run.status).toBe("incomplete");
  expectTraffic(tables, { "0>1": [10, 320], "1>0": [10, 320] });
  const unfinished = tables.calls.find((row) => row.rank === 0 && row.function === "MPI_Recv");
  expect(unfinished.count).toBe(0);
  expect(unfinished.seconds).toBeGreaterThan(0.99);
}

describe.concurrent.each(mpis)("under $name", (mpi) => {
  const lastCall = `outside MPI after MPI_Bcast at hangs.c:${lineOf(source, "at:before ")}`;

  it.each([
    ["abort", /Rank 1 called MPI_Abort at hangs.c:\d+ with code 17/],
    ["exit", /Rank 1 exited without MPI_Finalize after MPI_Bcast/],
    ["segfault", new RegExp(`Rank 1 (died|was) ${lastCall}`)],
    ["kill", new RegExp(`Rank 1 (died|was) ${lastCall}`)],
  ])("after %s the run holds everything, and names the rank", async (how, says) => {
    const job = await startWaiting(mpi, how);
    job.open("end");
    const { status, stderr } = await job.ended;
    expect(status).not.toBe(0);
    if (how === "abort") expect(status).toBe(17);
    await eventually(async () => expect((await stuck(job.run)).job).toBe("gone"));
    await expectNothingLost(job.run);
    expect(await stuck(job.run)).toMatchObject({ verdict: "waiting", culprits: [1] });
    expect(unwrapped(stderr)).toMatch(says);
  });

  it("after Ctrl+C the run holds everything", async () => {
    const job = await startWaiting(mpi, "kill");
    process.kill(-job.child.pid, "SIGINT");
    await job.ended;
    await eventually(async () => expect((await stuck(job.run)).job).not.toBe("running"));
    await expectNothingLost(job.run);
  });
});

it("a staged copy that is older than a crash names no culprit", async () => {
  const job = await startWaiting(mpich, "segfault", ["--stage", "always"]);
  const old = join(scratch(), "old");
  await eventually(() => cpSync(job.run, old, { recursive: true }));
  job.open("end");
  await job.ended;
  cpSync(join(job.run, "run.json"), join(old, "run.json"));
  const report = await stuck(old);
  expect(report).toMatchObject({ job: "gone", culprits: [], firstFailure: null });
  expect(report.summary).toContain("cannot say which rank");
});
