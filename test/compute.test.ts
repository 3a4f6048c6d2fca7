/** Real programs with a planted function: the report gives its true share, and blames it. `bench/compute.ts` is the full form. */
import { beforeAll, describe, expect, test } from "vitest";
import { lineOf, mpich, openmpi, rankscope, rankscopeJson } from "./support/mpi.ts";
import { inRealTime } from "./support/patience.ts";
import { type PlantedOutcome, runPlanted } from "./support/planted.ts";

/** Few and long calls, so that 400 samples are enough. */
const quick = { steps: 2, seconds: 1.6, flags: ["--sampling-rate", "250"] };

/** On a busy machine, findings about its CPUs may come first. */
const ofProgram = ({ findings }) =>
  findings.find(({ kind }) => !["cpu-contention", "oversubscribed", "bad-binding"].includes(kind));

test.each([
  ["Fortran", mpich, /^kernels::heavy$/],
  ["Python", openmpi, /^heavy$/],
] as const)(
  "in %s each function has its true share, and the finding names the planted one",
  inRealTime,
  async (kind, mpi, name) => {
    const { report, worstError } = await runPlanted(kind, mpi, quick);
    expect(worstError).toBeLessThan(0.03);
    expect(ofProgram(report).culprits).toEqual([0]);
    expect(ofProgram(report).code[0].symbol).toMatch(name);
  },
);

test("with OpenMP the threads are summed, and the serial function is named", inRealTime, async () => {
  const { report, worstError } = await runPlanted("OpenMP", mpich, quick);
  expect(worstError).toBeLessThan(0.03);
  expect(report.threadUse).toMatchObject({ threads: 2, serialSections: [{ symbol: "heavy" }] });
});

describe("a traced C program", () => {
  let planted: PlantedOutcome;
  const record = () => runPlanted("C", openmpi, { ...quick, flags: [...quick.flags, "--trace"] });
  beforeAll(async () => {
    planted = await record();
  });

  test(
    "has true shares, and its finding, root cause and critical path name the planted function",
    inRealTime,
    async () => {
      const { report, worstError } = await record();
      expect(worstError).toBeLessThan(0.03);
      expect(ofProgram(report).message).toContain(
        `more in heavy at planted.c:${lineOf("compute/planted.c", "KERNEL(heavy")}`,
      );
      // The first step follows Init, and the second the first step's call.
      const steps = report.trace.rootCauses.filter(({ code }) => code?.[0]?.symbol === "heavy");
      expect(steps.map(({ after }) => after < 0).sort()).toEqual([false, true]);
      expect(report.trace.criticalPath.stretches[0].code[0].symbol).toBe("heavy");
    },
  );

  test("shows its computing and its threads on request", async () => {
    const { stdout } = await rankscope(["report", planted.run, "--compute", "--threads"]);
    for (const title of ["Computing by function", "Lines", "Computing by library", "Call tree", "Threads"]) {
      expect(stdout).toContain(`\n${title}`);
    }
    expect(stdout).toMatch(/^ +heavy /m);
  });

  test("can be narrowed with --focus and --hide, in reports, exports and comparisons", async () => {
    const { run } = planted;
    const hidden = await rankscopeJson(["report", run, "--hide", "heavy", "--hide", "medium", "--json"]);
    expect(hidden.compute.slice(0, 2).map(({ symbol }) => symbol)).toEqual(["timed", "light"]);
    const focused = await rankscopeJson(["report", run, "--focus", "medium", "--json"]);
    expect(focused).toMatchObject({ functions: [], sampling: { hotspots: [{ symbol: "medium" }] } });
    expect((await rankscopeJson(["export", run, "--to", "json", "--focus", "medium"])).calls).toEqual([]);
    expect((await rankscope(["diff", run, run, "--focus", "medium"])).stdout).toContain(
      "Under medium, the time is about",
    );
    expect(await rankscope(["report", run, "--focus", "heav"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Similar names: heavy."),
    });
  });
});
