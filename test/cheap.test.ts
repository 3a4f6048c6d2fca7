import { describe, expect, test } from "vitest";
import { open } from "../src/index.ts";
import { sumOf } from "../src/model/lists.ts";
import { cli, compile, execute, mpis, openmpi, profile } from "./support/mpi.ts";
import { inRealTime } from "./support/patience.ts";
import { casesOf } from "./support/tables.ts";

const source = "exact/cheap.c";
const callOf = (tables, name) => tables.calls.find((row) => row.function === name);

describe.each(mpis)("calls that are cheaper than the clock, under $name", (mpi) => {
  const run = casesOf(mpi, source);

  test("are counted exactly, and one that is slow is not lost", async () => {
    const tables = await run("one_slow", 1);
    expect(tables.callsOf(0)).toMatchObject({ Iprobe: [200_000, 0, 0], Comm_rank: [200_001, 0, 0] });
    for (const name of ["MPI_Iprobe", "MPI_Comm_rank"]) expect(callOf(tables, name).maxSeconds).toBeGreaterThan(0.049);
  });

  test("keep the time of slow ones that are shorter than a tick", inRealTime, async () => {
    const tables = await run("often_slow", 1);
    expect(callOf(tables, "MPI_Iprobe").seconds).toBeGreaterThan(0.95 * Number(tables.job.stdout));
  });

  test("fill the time of a loop that only polls", inRealTime, async () => {
    const { job } = await run("only_polling", 1, { env: { OMPI_MCA_mpi_yield_when_idle: "0" } });
    const { ranks, samples } = (await open(job.run)).profile;
    expect(ranks.mpiSeconds[0] / (ranks.wallSeconds[0] - samples.threads.queuedSeconds[0])).toBeGreaterThan(0.85);
  });

  test("do not take the time of the work between them", inRealTime, async () => {
    const [{ mpiSeconds, wallSeconds }] = (await run("working", 1, { env: { OMPI_MCA_mpi_yield_when_idle: "0" } }))
      .ranks;
    expect(mpiSeconds / wallSeconds).toBeLessThan(0.4);
  });
});

describe("stacks that are hard to recognise", () => {
  const run = casesOf(openmpi, source);

  test("past the limit on paths, the known ones stay exact, and learning them is the probe's cost", async () => {
    const tables = await run("tree", 1, { flags: ["--limit", "5000"] });
    const paths = tables.pathsOf("MPI_Iprobe");
    expect(sumOf(paths, ({ count }) => count)).toBe(2 ** 16);
    const known = paths.filter(({ frames }) => frames.length > 0);
    expect(known.length).toBeGreaterThan(2000);
    expect(new Set(known.map(({ count }) => count))).toEqual(new Set([2]));
    const { ranks, samples } = (await open(tables.job.run)).profile;
    expect(ranks.probeSeconds[0]).toBeGreaterThan(5000 * 200e-9);
    expect(samples.threads.probeSeconds[0]).toBeGreaterThan(5000 * 200e-9);
  });

  test("a user-level thread's stack is not read beyond its end", async () => {
    const paths = (await run("coroutines", 1)).pathsOf("MPI_Barrier");
    const from = (caller) => sumOf(paths, ({ frames, count }) => (frames[1].symbol === caller ? count : 0));
    expect([from("deep"), from("shallow")]).toEqual([1, 128]);
  });
});

test("a local call is never a rank's last call", async () => {
  const job = await profile(openmpi, 1, [compile(openmpi, source, ["-pthread", "-w"]), "leaves"]);
  const { stdout } = await execute([process.execPath, cli, "stuck", job.run, "--json"]);
  expect(JSON.parse(stdout).groups).toMatchObject([{ lastFunction: "MPI_Barrier" }]);
});
