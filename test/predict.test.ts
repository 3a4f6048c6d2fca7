/** `rankscope predict` on real traces. Its accuracy is the business of `npm run bench -- advice`. */
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { open, predict, report } from "../src/index.ts";
import { bytesPerSecondIn } from "../src/model/rates.ts";
import { compile, openmpi, profile, rankscope, rankscopeJson, root } from "./support/mpi.ts";
import { inRealTime } from "./support/patience.ts";

let traced: string;

async function traceSolver() {
  const program = compile(openmpi, "findings/changes.c", [`-I${join(root, "include")}`]);
  return (await profile(openmpi, 2, [program, "work", "1", "1", "1", "0"], { flags: ["--trace"] })).run;
}

beforeAll(async () => {
  traced = await traceSolver();
});

const saved = ({ measuredSeconds, predictedSeconds }) => 1 - predictedSeconds / measuredSeconds;

test("a replay without a change takes the measured time, and the ideal network is one of the changes", async () => {
  const run = await open(traced);
  expect(saved(await predict(run))).toBeCloseTo(0, 3);
  const ideal = await rankscopeJson(["predict", traced, "--latency", "0", "--bandwidth", "inf", "--json"]);
  const { seconds, idealSeconds } = run.replay.summary;
  expect(ideal.measuredSeconds - ideal.predictedSeconds).toBeCloseTo(seconds - idealSeconds, 6);
});

test("a function gains only where it is on the critical path, and changes combine", inRealTime, async () => {
  const run = await open(await traceSolver());
  const [solve, output, region, both] = await Promise.all(
    [{ solve: 2 }, { output: 2 }, { packing: 2 }, { solve: 2, packing: 2 }].map(async (faster) =>
      saved(await predict(run, { faster })),
    ),
  );
  // On an idle machine these are 36%, 0% and 13%.
  expect(solve).toBeGreaterThan(0.1);
  expect(output).toBeLessThan(solve / 2);
  expect(both).toBeGreaterThan(Math.max(solve, region));
});

test("prints the new wall time and what limits it", async () => {
  const { stdout } = await rankscope(["predict", traced, "--balance", "--faster", "solve=2", "--latency", "5us"]);
  expect(stdout.replace(/\s+/g, " ")).toMatch(
    /^With solve 2× as fast, the load balanced and a latency of 5.00 µs, the run would take about .* That saves .* limited by/,
  );
});

test("a helper with too little to do is load imbalance, and not a late receiver", inRealTime, async () => {
  const program = [compile(openmpi, "findings/flaws.c"), "helper-rank"];
  const { findings } = report(await open((await profile(openmpi, 2, program, { flags: ["--trace"] })).run));
  expect(findings.filter(({ kind }) => kind.startsWith("late-"))).toEqual([]);
  expect(findings).toContainEqual(expect.objectContaining({ kind: "load-imbalance", culprits: [0] }));
});

test("warns of wildcards and polling", async () => {
  const program = [compile(openmpi, "findings/changes.c", [`-I${join(root, "include")}`]), "master"];
  const { run } = await profile(openmpi, 3, program, { flags: ["--trace"] });
  const { warnings } = await predict(await open(run), { balance: true });
  expect(warnings).toEqual(
    expect.arrayContaining([expect.stringContaining("MPI_ANY_SOURCE"), expect.stringContaining("polls")]),
  );
});

test("refuses a run without a trace, with the command that makes one", async () => {
  const { run } = await profile(openmpi, 2, [compile(openmpi, "findings/flaws.c"), "leaks"]);
  const { status, stderr } = await rankscope(["predict", run, "--balance"]);
  expect(status).toBe(2);
  expect(stderr.replace(/\s+/g, " ")).toMatch(/holds no trace.*rankscope run --trace -- .*mpirun.* leaks/);
});

test("refuses a trace that reached its size limit early", async () => {
  const program = [compile(openmpi, "findings/flaws.c"), "frequent-collectives", "flawed", "80"];
  const { run } = await profile(openmpi, 1, program, { flags: ["--trace", "--trace-limit", "64k"] });
  await expect(predict(await open(run))).rejects.toThrow(/too little to predict/);
});

test.each([
  [["--faster", "nowhere=2"], 'no function, region or line named "nowhere"'],
  [["--faster", "solve"], "such as solve=2"],
  [["--faster", "solve=0"], "above 0"],
  [["--latency", "soon"], "such as 2us"],
  [["--bandwidth", "0"], "above 0"],
])("refuses %j", async (words, cause) => {
  expect(await rankscope(["predict", traced, ...words])).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining(cause),
  });
});

test("reads rates in bytes and in bits", () => {
  const rates = ["1e8", "100M", "100 MB/s", "800Mbit/s", "800Mb/s", "0.8Gbps", "1KiB/s", "fast"];
  expect(rates.map(bytesPerSecondIn)).toEqual([1e8, 1e8, 1e8, 1e8, 1e8, 1e8, 1024, Number.NaN]);
});
