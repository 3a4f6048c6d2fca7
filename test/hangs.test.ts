import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { type StuckReport, stuck } from "../src/index.ts";
import { buildProbes, source, startScenario, unwrapped } from "./support/hangs.ts";
import { lineOf, mpich, mpis, openmpi, rankscope, scratch } from "./support/mpi.ts";

beforeAll(buildProbes);

const at = (marker: string) => ({ file: expect.stringMatching(/hangs\.c$/), line: lineOf(source, `at:${marker} `) });

interface Scenario {
  readonly ranks: number;
  readonly verdict: StuckReport["verdict"];
  readonly culprits: number[];
  /** By default, every deadlock is. */
  readonly proven?: boolean;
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
    says: /Each rank sends before it receives/,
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
    proven: false,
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
    says: /collective call number 4 on MPI_COMM_WORLD, but rank 2 has made only 3/,
  },
  twice: {
    ranks: 4,
    verdict: "deadlock",
    culprits: [0, 1, 3],
    rows: { 2: { function: "MPI_Barrier", waitsFor: [0, 1, 3] }, 3: { waitsFor: [2] } },
    says: /Ranks 0-1 were waiting for each other.* Another deadlock: Rank 2 was waiting in MPI_Barrier .* for rank 3/,
  },
  asleep: {
    ranks: 3,
    verdict: "waiting",
    culprits: [1],
    rows: {
      1: {
        function: null,
        waitsFor: [],
        ...at("last"),
        frames: expect.arrayContaining([expect.objectContaining(at("sleep"))]),
      },
      2: { function: "MPI_Barrier", waitsFor: [1], frames: null },
    },
    says: /Rank 1 (was|died) outside MPI after MPI_Bcast .*last seen in sleep, called from nap at hangs.c.*last seen blocked in/,
  },
  spin: {
    ranks: 2,
    verdict: "waiting",
    culprits: [1],
    rows: { 1: { frames: expect.arrayContaining([expect.objectContaining({ symbol: "spin", ...at("spin") })]) } },
    says: new RegExp(`last seen running in hangs.c:${at("spin").line} in spin called from hangs.c:\\d+ in main`),
  },
  matched: {
    ranks: 3,
    verdict: "waiting",
    culprits: [2],
    rows: { 0: { function: "MPI_Waitall", waitsFor: [2] }, 1: { function: "MPI_Sendrecv", waitsFor: [0] } },
    says: /under way: MPI_Irecv .* from rank 1/,
  },
};

/** Whether every rank has been where it is for so long that it cannot be on its way somewhere else. */
const expectAllStill = ({ quietSeconds }: StuckReport) => expect(quietSeconds).toBeGreaterThan(1.1);

describe.concurrent.each(mpis)("under $name", (mpi) => {
  it.each(Object.entries(scenarios))("explains %s, live and after SIGKILL", async (name, scenario) => {
    const { ranks, verdict, culprits, proven = verdict === "deadlock", rows, says } = scenario;
    const job = await startScenario(mpi, ranks, [name]);
    await job.until((live) => {
      expectAllStill(live);
      expect(live).toMatchObject({ verdict, culprits, proven, job: "running" });
      expect({ ...live.ranks }).toMatchObject(rows);
    });
    const { stderr } = await job.kill();
    const dead = await stuck(job.run);
    expect(dead).toMatchObject({ verdict, culprits, job: "gone" });
    expect({ ...dead.ranks }).toMatchObject(rows);
    expect(unwrapped(stderr)).toMatch(says);
  });

  it.each([
    ["sends", "Deadlock: Ranks 0-1"],
    ["hook", "rank 0 is blocked in MPI_Finalize"],
  ])("ends the deadlocked job %s when asked to", async (name, says) => {
    const job = await startScenario(mpi, 2, [name], { flags: ["--stop-if-stuck", "1s"] });
    const { status, stderr } = await job.ended;
    expect(status).not.toBe(0);
    expect(unwrapped(stderr)).toContain(says);
  });

  it("blames a hang that the added barrier causes on that barrier", async () => {
    const job = await startScenario(mpi, 2, ["root"], { flags: ["--probe-waits", "--stop-if-stuck", "0.5s"] });
    const text = unwrapped((await job.ended).stderr);
    expect(text).toContain("Deadlock: The job hangs in a barrier that rankscope added for --probe-waits");
    expect(text).toContain("rank 0 is blocked in the barrier that --probe-waits adds before MPI_Bcast at hangs.c");
    expect(text).not.toMatch(/branch|Culprits/);
  });
});

describe.concurrent("stuck", () => {
  it("shows the thread that a rank's main thread waits for", async () => {
    const job = await startScenario(mpich, 2, [], { program: "hangs/team.c" });
    await job.until(({ culprits, groups: [group] }) => {
      expect(culprits).toEqual([1]);
      expect(group.sampled).toMatchObject([{ state: "idle" }]);
      expect(group.otherThreads.join()).toContain(`converge at team.c:${lineOf("hangs/team.c", "at:converge")}`);
    });
    await job.kill();
  });

  it("reads staged counters, and says how old they are", async () => {
    const job = await startScenario(openmpi, 2, ["receives"], { env: { RANKSCOPE_STAGE: "always" } });
    const facts = { verdict: "deadlock", dataAgeSeconds: expect.any(Number) };
    const report = await job.until((live) => expect(live).toMatchObject(facts)).finally(job.kill);
    expect(report.notes.join()).toContain("copied from their hosts");
  });

  it("says that a job has finished", async () => {
    const job = await startScenario(mpich, 2, ["slow", "1"]);
    expect((await job.ended).stderr).not.toMatch(/before it had finished|Finished:/);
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
