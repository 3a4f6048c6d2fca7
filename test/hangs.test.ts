import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { type StuckReport, stuck } from "../src/index.ts";
import { buildProbes, source, startScenario } from "./support/hangs.ts";
import { lineOf, mpich, mpis, openmpi, rankscope, rankscopeJson, scratch } from "./support/mpi.ts";
import { eventually, inRealTime } from "./support/patience.ts";

beforeAll(buildProbes);

const at = (marker: string) => ({ file: expect.stringMatching(/hangs\.c$/), line: lineOf(source, `at:${marker} `) });

interface Scenario {
  readonly ranks: number;
  readonly verdict: StuckReport["verdict"];
  readonly culprits: number[];
  /** What some ranks' rows must hold. */
  readonly rows: Record<number, object>;
  readonly says: RegExp;
}

const scenarios: Record<string, Scenario> = {
  sends: {
    ranks: 2,
    verdict: "deadlock",
    culprits: [0, 1],
    rows: { 0: { function: "MPI_Send", waitsFor: [1], ...at("sends") }, 1: { waitsFor: [0] } },
    says: /Each sends before it receives/,
  },
  receives: {
    ranks: 2,
    verdict: "deadlock",
    culprits: [0, 1],
    rows: { 1: { function: "MPI_Wait", waitsFor: [0], ...at("waits") } },
    says: new RegExp(`pending: MPI_Irecv at hangs.c:${at("posts").line}: from each other, tag 7, on MPI_COMM_WORLD`),
  },
  ring: {
    ranks: 10,
    verdict: "deadlock",
    culprits: [1, 2, 3, 4, 5, 6, 7, 8],
    rows: { 0: { waitsFor: [1] }, 1: { waitsFor: [8], ...at("ring") }, 9: { waitsFor: [0, 1, 2, 3, 4, 5, 6, 7, 8] } },
    says: /1 → 8 → 7 → 6 → 5 → 4 → 3 → 2 → 1/,
  },
  tag: {
    ranks: 3,
    verdict: "deadlock",
    culprits: [0, 1],
    rows: { 0: { function: "MPI_Finalize" }, 1: { function: "MPI_Recv", waitsFor: [0], ...at("tag") } },
    says: /rank 1 asks for a message with tag 42 .* rank 0 sent it one with tag 41/,
  },
  mismatch: {
    ranks: 3,
    verdict: "deadlock",
    culprits: [1],
    rows: { 0: { function: "MPI_Barrier", waitsFor: [1] } },
    says: /MPI_Barrier/,
  },
  skip: {
    ranks: 3,
    verdict: "deadlock",
    culprits: [2],
    rows: { 0: { function: "MPI_Allreduce", waitsFor: [2] }, 2: { function: "MPI_Finalize", ...at("finalize") } },
    says: /collective number 4 on MPI_COMM_WORLD, where rank 2 has made 3/,
  },
  asleep: {
    ranks: 3,
    verdict: "waiting",
    culprits: [1],
    rows: { 1: { function: null, waitsFor: [], ...at("last") }, 2: { function: "MPI_Barrier", waitsFor: [1] } },
    says: /Rank 1 was outside MPI after MPI_Bcast/,
  },
  matched: {
    ranks: 3,
    verdict: "waiting",
    culprits: [2],
    rows: { 0: { function: "MPI_Waitall", waitsFor: [2] }, 1: { function: "MPI_Sendrecv", waitsFor: [0] } },
    says: /under way: MPI_Irecv .* from rank 1/,
  },
};

const unwrapped = (text: string) => text.replace(/\s+/g, " ");

/** The first report in which no rank has moved for `seconds`, and that has `facts`: a busy machine can pause a job too. */
const stillFor = (run: string, seconds: number, facts = {}) =>
  eventually(async () => {
    const report = await stuck(run);
    expect(report.quietSeconds).toBeGreaterThan(seconds);
    expect(report).toMatchObject(facts);
    return report;
  });

describe.concurrent.each(mpis)("under $name", (mpi) => {
  it.each(Object.entries(scenarios))("explains %s, live and after SIGKILL", inRealTime, async (name, scenario) => {
    const { ranks, verdict, culprits, rows, says } = scenario;
    const job = await startScenario(mpi, ranks, [name]);
    const live = await stillFor(job.run, 1.1, { verdict, culprits, job: "running" }).finally(job.kill);
    const dead = await stuck(job.run);
    expect(dead).toMatchObject({ verdict, culprits, job: "gone" });
    for (const report of [live, dead]) expect({ ...report.ranks }).toMatchObject(rows);
    expect(unwrapped((await job.ended).stderr)).toMatch(says);
  });

  it("names a rank that crashed", inRealTime, async () => {
    const job = await startScenario(mpi, 3, ["crash"]);
    const { stderr, status } = await job.ended;
    expect(status).not.toBe(0);
    expect(unwrapped(stderr)).toMatch(/Rank 1 (died|was) outside MPI after MPI_Bcast/);
    const report = await rankscopeJson(["stuck", job.run, "--json"]);
    expect(report).toMatchObject({ verdict: "waiting", culprits: [1], job: "gone" });
    expect(report.ranks[1]).toMatchObject({ rank: 1, function: null, ...at("before") });
  });

  it("names a rank that aborted", async () => {
    const { stderr } = await (await startScenario(mpi, 3, ["abort"])).ended;
    expect(unwrapped(stderr)).toMatch(/Rank 1 called MPI_Abort at hangs.c:\d+ with code 17/);
  });

  it("never calls a slow job deadlocked, nor ends it", inRealTime, async () => {
    const job = await startScenario(mpi, 3, ["slow"], { flags: ["--stop-if-stuck", "0.5s"] });
    const verdicts = new Set<string>();
    for (let look = 0; look < 2; look++) verdicts.add((await stuck(job.run)).verdict);
    const before = await stuck(job.run).finally(job.kill);
    expect(before.job).toBe("running");
    expect([...verdicts, before.verdict]).toContain("progressing");
    expect([...verdicts, before.verdict, (await stuck(job.run)).verdict]).not.toContain("deadlock");
  });

  it("ends a deadlocked job when asked to", async () => {
    const job = await startScenario(mpi, 2, ["sends"], { flags: ["--stop-if-stuck", "1s"] });
    const { status, stderr } = await job.ended;
    expect(status).not.toBe(0);
    expect(unwrapped(stderr)).toContain("Deadlock: Ranks 0-1");
  });
});

describe.concurrent("stuck", () => {
  it.each([
    ["threads", openmpi, /Another thread of rank/],
    ["polls", mpich, /may be working in between/],
  ] as const)("warns once of %s, and leaves the job running", async (name, mpi, hint) => {
    const job = await startScenario(mpi, 2, [name], { flags: ["--stop-if-stuck", "0.5s", "--warn-if-stuck", "1s"] });
    const report = await expect
      .poll(() => job.output().stderr)
      .toContain("no MPI progress")
      .then(() => stillFor(job.run, 2.5))
      .finally(job.kill);
    expect(report.job).toBe("running");
    expect(report.verdict).not.toBe("deadlock");
    expect(report.hints.join()).toMatch(hint);
    expect((await job.ended).stderr.match(/no MPI progress/g)).toHaveLength(1);
  });

  it("reads staged counters, and says how old they are", async () => {
    const job = await startScenario(openmpi, 2, ["receives"], { env: { RANKSCOPE_STAGE: "always" } });
    const facts = { verdict: "deadlock", dataAgeSeconds: expect.any(Number) };
    const report = await stillFor(job.run, 0.6, facts).finally(job.kill);
    expect(report.notes.join()).toContain("copied from their hosts");
  });

  it("says that a job has finished", async () => {
    const job = await startScenario(mpich, 2, ["slow", "1"]);
    expect((await job.ended).stderr).not.toMatch(/gone|Finished:/);
    expect((await rankscope(["stuck", job.run])).stdout).toBe("Finished: The job has ended. Nobody is waiting.\n");
  });

  it("names what is wrong with a path", async () => {
    const folder = scratch();
    mkdirSync(join(folder, "other"));
    const failure = async (path: string) => (await rankscope(["stuck", path])).stderr;
    expect(await failure(join(folder, "none"))).toContain("does not exist");
    expect(await failure(folder)).toContain("holds no run that rankscope recorded");
  });
});
