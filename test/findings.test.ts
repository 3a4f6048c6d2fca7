/** Each kind of finding, on a real program that has the flaw and on its twin that does not. */
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Finding, open, report } from "../src/index.ts";
import { canMount, startCluster } from "./support/cluster.ts";
import { compile, launch, lineOf, type Mpi, mpich, mpis, openmpi, profile, rankscope, scratch } from "./support/mpi.ts";
import { inRealTime } from "./support/patience.ts";

const flaws = "findings/flaws.c";
const delays = "findings/delays.c";

async function findingsOf(run: string): Promise<readonly Finding[]> {
  return report(await open(run)).findings;
}

async function twins(mpi: Mpi, ranks: number, name: string, env: NodeJS.ProcessEnv = {}) {
  const run = async (...words: string[]) =>
    findingsOf((await profile(mpi, ranks, [compile(mpi, flaws), name, ...words], { env })).run);
  return { flawed: await run(), fixed: await run("fixed") };
}

function expectFlaw(findings: readonly Finding[], kind: string, culprits: number[]): void {
  const finding = findings.find((found) => found.kind === kind);
  const line = lineOf(flaws, `flaw ${kind} `);
  expect(finding, JSON.stringify(findings)).toMatchObject({
    culprits,
    message: expect.stringContaining(`flaws.c:${line}`),
  });
  expect(finding?.sites[0].frames[0].line).toBe(line);
}

const kindsOf = (findings: readonly Finding[]) => findings.map(({ kind }) => kind);

test.each([
  ["load-imbalance", 3, [1], mpich],
  ["late-sender", 2, [1], openmpi],
  ["late-receiver", 2, [1], mpich],
  ["root-bottleneck", 3, [0], openmpi],
])("%s comes first and names the planted rank and line", inRealTime, async (kind, ranks, culprits, mpi) => {
  const { flawed, fixed } = await twins(mpi, ranks, kind);
  expectFlaw(flawed.slice(0, 1), kind, culprits);
  // A loaded machine may hold ranks up, but not by as much as the flaw.
  expect(fixed.filter((finding) => finding.kind === kind && finding.seconds > flawed[0].seconds / 2)).toEqual([]);
});

test.each([
  ["small-messages", []],
  ["frequent-collectives", []],
  ["busy-polling", [0]],
  ["small-io", []],
])("%s is found at the planted line, and not in the fixed twin", inRealTime, async (kind, culprits) => {
  const { flawed, fixed } = await twins(openmpi, 2, kind, { OMPI_MCA_mpi_yield_when_idle: "0" });
  expectFlaw(flawed, kind, culprits);
  expect(kindsOf(fixed)).not.toContain(kind);
});

test.each(mpis)("leaks and messages never received, under $name", async (mpi) => {
  const { flawed, fixed } = await twins(mpi, 2, "leaks");
  for (const kind of ["leaked-requests", "leaked-communicators", "leaked-types"]) expectFlaw(flawed, kind, [0, 1]);
  expectFlaw(flawed, "unreceived-messages", [1]);
  expect(fixed.filter(({ seconds }) => seconds === 0)).toEqual([]);
});

describe("placement", inRealTime, () => {
  const kindsWith = async (ranks: number, ...binding: string[]) => {
    const run = join(scratch(), "job.rankscope");
    const job = launch(mpich, ranks, [...binding, compile(mpich, flaws), "compute"]);
    await rankscope(["run", "-o", run, "--", ...job]);
    return kindsOf(await findingsOf(run)).filter((kind) => ["oversubscribed", "bad-binding"].includes(kind));
  };

  test.skipIf(availableParallelism() < 2)("two ranks bound to one CPU, and left free", async () => {
    expect(await kindsWith(2, "taskset", "-c", "0")).toEqual(["bad-binding"]);
    expect(await kindsWith(2)).toEqual([]);
  });

  test.skipIf(cpus().length > 16)("more ranks than CPUs", async () => {
    expect(await kindsWith(3 * cpus().length)).toEqual(["oversubscribed"]);
  });
});

test.skipIf(availableParallelism() < 2)(
  "two threads on one CPU are told the launcher's option",
  inRealTime,
  async () => {
    const program = ["--bind-to", "hwthread", compile(openmpi, "findings/threads.c", ["-fopenmp"]), "even"];
    const [first] = await findingsOf((await profile(openmpi, 1, program, { env: { OMP_NUM_THREADS: "2" } })).run);
    expect(first).toMatchObject({ kind: "bad-binding", advice: expect.stringContaining("--bind-to none") });
  },
);

test.skipIf(availableParallelism() < 2)("threads that are pinned to a CPU each are not badly bound", async () => {
  const program = ["--bind-to", "none", compile(openmpi, "findings/threads.c", ["-fopenmp"]), "serial"];
  const { run } = await profile(openmpi, 1, program, { env: { OMP_NUM_THREADS: "2", OMP_PROC_BIND: "true" } });
  const { cpuSets, ranks } = (await open(run)).profile;
  expect(cpuSets[ranks.cpuSet[0]]).toHaveLength(2);
  expect(kindsOf(await findingsOf(run))).not.toContain("bad-binding");
});

test.skipIf(!canMount)("slow-host names the planted host and its ranks", inRealTime, async () => {
  const cluster = await startCluster();
  try {
    const run = async (...words: string[]) => {
      const folder = join(scratch(), "job.rankscope");
      const job = [...cluster.launcher(openmpi), "-n", "4", compile(openmpi, flaws), "slow-host", ...words];
      await cluster.rankscope(["run", "-o", folder, "--", ...job]).ended;
      return findingsOf(folder);
    };
    const flawed = await run();
    expectFlaw(flawed, "slow-host", [2, 3]);
    expect(flawed[0].message).toContain("host n2");
    expect(kindsOf(await run("fixed"))).not.toContain("slow-host");
  } finally {
    await cluster.stop();
  }
});

describe.each(mpis)("planted delays under $name", inRealTime, (mpi) => {
  test.each([
    ["waiteach", [], "estimated"],
    ["receive", ["--probe-waits"], "probed"],
    ["allreduce", ["--probe-waits"], "probed"],
  ])("the waiting in %s with %j is near what was planted", async (pattern, flags, waitMethod) => {
    const { run, stdout, stderr } = await profile(mpi, 2, [compile(mpi, delays), pattern, "4096", "4", "150"], {
      flags,
    });
    const { profile: recorded } = await open(run);
    const planted = Number(/planted 1 (\S+)/.exec(stdout)?.[1]);
    expect(recorded.run.waitMethod).toBe(waitMethod);
    // The accuracy benchmark holds the close bounds; these leave room for a loaded machine.
    expect(recorded.ranks.waitSeconds[0] / planted).toBeGreaterThan(0.7);
    expect(recorded.ranks.waitSeconds[0] / planted).toBeLessThan(1.5);
    expect(stderr).toContain(`delays.c:${lineOf(delays, `in ${pattern} `)}`);
    expect(stderr.replace(/\s+/g, " ").includes("disturbs timing")).toBe(waitMethod === "probed");
  });
});
