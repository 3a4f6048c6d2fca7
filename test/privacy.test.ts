/** What a run and the cache give away. That staged counters go to no other user is in staging.test.ts. */
import { chmodSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { buildProbe } from "../src/probe/build.ts";
import { cacheFolder } from "../src/probe/cache.ts";
import { filesIn, mpis, openmpi, profile, scratch } from "./support/mpi.ts";
import { expectRing, ring } from "./support/ring.ts";

test.each(mpis)("a run under $name holds the command line, but nothing of the environment", async (mpi) => {
  const names = ["API_TOKEN", "LOGNAME", "SLURM_JOB_NAME", "OMPI_MCA_made_up", "PMI_MADE_UP", "RANKSCOPE_MADE_UP"];
  const env = Object.fromEntries(names.map((name) => [name, "private-value"]));
  const program = ["env", "A=public-word", ring(mpi)];
  const { run } = await profile(mpi, 2, program, { env, flags: ["--trace"] });
  await expectRing(run, 2);
  const held = filesIn(run).map((file) => readFileSync(file, "latin1"));
  const isHeld = (text: string) => held.some((content) => content.includes(text));
  expect(["public-word", "private-value", "API_TOKEN", `${process.env.PATH}`].filter(isHeld)).toEqual(["public-word"]);
});

test("each probe is closed to other users, so that it is private even in a cache that they may list", async () => {
  const { path } = await buildProbe({ mpicc: openmpi.mpicc });
  const home = dirname(path);
  expect([dirname(home), statSync(home).mode & 0o077]).toEqual([cacheFolder(), 0]);
});

test("a job is profiled, from another place, when anybody could replace the cache", async () => {
  const open = scratch();
  chmodSync(open, 0o777);
  const env = { RANKSCOPE_CACHE: join(open, "cache") };
  const { run, stderr } = await profile(openmpi, 2, [ring(openmpi)], { env });
  expect(stderr).toMatch(/Other users can change .* Probes are kept in .* instead/);
  expect(filesIn(open)).toEqual([]);
  await expectRing(run, 2);
});
