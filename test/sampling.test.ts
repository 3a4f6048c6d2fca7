/** What the sampler records of programs whose time is known. They count CPU time, so that other load does not matter. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cutFrame, generatedFrame } from "../src/model/frames.ts";
import {
  cli,
  compile,
  filesIn,
  launch,
  mpich,
  openmpi,
  profile,
  rankscope,
  root,
  scratch,
  start,
} from "./support/mpi.ts";
import { inRealTime } from "./support/patience.ts";
import { sampleAlone, samplesOf } from "./support/sampled.ts";

const states = (mpi = openmpi) =>
  compile(mpi, "sampling/states.c", [`-I${join(root, "include")}`, "-pthread", "-fopenmp"]);

async function sampled(scenario, { mpi = openmpi, flags = [], program = states(mpi) } = {}) {
  const { status, stderr, run } = await profile(mpi, 1, [program, scenario], { flags });
  expect(status, stderr).toBe(0);
  return { run, ...(await samplesOf(run)) };
}

function expectNear(seconds, truth, tolerance = 0.2) {
  expect(Math.abs(seconds / truth - 1), `${seconds} against ${truth}`).toBeLessThan(tolerance);
}

test.each([openmpi, mpich])("sleep, locks and computing are told apart under $name", inRealTime, async (mpi) => {
  const { profile, secondsUnder, under, names } = await sampled("sleeping", { mpi });
  expectNear(secondsUnder("first"), 0.2, 0.3);
  expectNear(secondsUnder("second"), 0.1, 0.35);
  expectNear(secondsUnder("naps", "blocked"), 0.6, 0.3);
  expectNear(secondsUnder("waits_for_lock", "blocked"), 0.6, 0.3);
  expect(names(under("naps", "blocked")[0]).at(-1)).toBe("main");
  // The threads of MPI and of the probe are not the program's.
  const { threads } = profile.samples;
  expect([...threads.thread]).toEqual([0, 1]);
  expectNear(threads.cpuSeconds[1], 0.1);
  expect(threads.mpiSeconds[1]).toBe(0);
});

test("a thread that only waits for a read-write lock is kept, as blocked and not idle", inRealTime, async () => {
  const { secondsUnder } = await sampleAlone([states(), "reading"]);
  expect(secondsUnder("waits_to_read", "blocked")).toBeGreaterThan(0.2);
  expect(secondsUnder("waits_to_read", "idle")).toBe(0);
});

test("long system calls do not take the time of the computing between them", inRealTime, async () => {
  const { under, secondsUnder } = await sampleAlone([states(), "system-time"]);
  // Load changes how many samples find the computing, but each must stand for a whole period.
  const samples = under("first").reduce((sum, stack) => sum + stack.samples, 0);
  expect(secondsUnder("first") / samples).toBeGreaterThan(0.009);
  expectNear(secondsUnder("first"), 0.6, 0.5);
});

test("a library that is open for a moment has its own samples", inRealTime, async () => {
  const library = compile(openmpi, "sampling/plugin.c", ["-shared", "-fPIC"]);
  const { secondsUnder } = await sampleAlone(["env", `PLUGIN=${library}`, states(), "plugin"]);
  expect(secondsUnder("plugged_in")).toBeGreaterThan(0.15);
});

test("samples respect regions and pauses", inRealTime, async () => {
  const { run, secondsUnder } = await sampled("regions");
  expect(secondsUnder("second")).toBe(0);
  expect(secondsUnder("regions", "blocked")).toBeLessThan(0.1);
  expectNear(secondsUnder("regions"), 0.4, 0.3);
  const inner = await samplesOf(run, "inner");
  expectNear(inner.secondsUnder("main"), 0.3);
  expect(inner.secondsUnder("first")).toBe(inner.secondsUnder("main"));
});

test("a deep stack is whole up to the limit, and beyond it keeps both ends and is marked", async () => {
  const { under, names } = await sampled("deep");
  const stacks = under("first").map((stack) => names(stack).slice(names(stack).indexOf("first")));
  const whole = stacks.find((stack) => !stack.includes(cutFrame.symbol));
  expect(whole.filter((name) => name === "descend")).toHaveLength(101);
  const cut = stacks.find((stack) => stack.includes(cutFrame.symbol));
  expect([cut[1], cut.at(-1), whole.at(-1)]).toEqual(["descend", "main", "main"]);
});

test("an OpenMP thread without work is idle, whether it spins or sleeps", inRealTime, async () => {
  const { threads } = (await sampled("openmp")).profile.samples;
  expectNear(threads.workSeconds[0], 0.7);
  expectNear(threads.workSeconds[1], 0.1, 0.4);
  expect(threads.idleSeconds[1]).toBeGreaterThan(0.1);
  expect(threads.blockedSeconds[1]).toBeLessThan(0.05);
});

test("generated code and short-lived threads keep their time", inRealTime, async () => {
  const program = compile(openmpi, "sampling/hazards.c", ["-pthread", "-ldl"]);
  const generated = await sampled("generated-code", { program });
  const [stack] = generated.under(generatedFrame.symbol);
  if (process.arch === "x64")
    expect(generated.names(stack).slice(0, 2)).toEqual([generatedFrame.symbol, "generated_code"]);
  expectNear((await sampled("short-threads", { program })).secondsUnder("work"), 0.3, 0.4);
});

test.runIf(process.arch === "x64")("an assembly kernel under a large buffer has its true callers", async () => {
  const { under, names } = await sampleAlone([compile(openmpi, "sampling/kernel.c")]);
  expect(new Set(under("kernel").map((stack) => names(stack).join(" ")))).toEqual(new Set(["kernel multiply main"]));
});

test("a step that keeps time with the kernel's tick does not show as one function", inRealTime, async (context) => {
  const { notes: fast } = await sampled("deep", { flags: ["--sampling-rate", "1000"] });
  if (!fast.includes("perf events")) context.skip("This system refuses perf events.");
  const { secondsUnder } = await sampled("locked");
  const shares = ["half", "third", "fifth"].map((name) => secondsUnder(name) / secondsUnder("locked"));
  for (const [index, truth] of [0.5, 0.3, 0.2].entries()) expect(Math.abs(shares[index] - truth)).toBeLessThan(0.15);
});

test("however many stacks there are, the file stays small and no time is lost", inRealTime, async () => {
  const { run, secondsUnder, notes, profile } = await sampled("many-stacks", { flags: ["--sampling-rate", "4000"] });
  expect(statSync(filesIn(run, ".host")[0]).size).toBeLessThan(2 ** 20);
  expectNear(secondsUnder("main") + profile.samples.threads.probeSeconds[0], 1.5, 0.35);
  if (notes.includes("perf events")) expect(notes).toContain("too many different call paths to store");
});

test("samples show while the job runs, outlast SIGKILL, and are packed with their names", async () => {
  const run = join(scratch(), "job.rankscope");
  const job = start([process.execPath, cli, "run", "-o", run, "--", ...launch(openmpi, 1, [states(), "endless"])]);
  await expect.poll(() => job.output().stdout).toContain("computed");
  await expect.poll(async () => (await samplesOf(run)).secondsUnder("endless", "blocked")).toBeGreaterThan(0);
  process.kill(Number(job.output().stdout.split(" ")[0]), "SIGKILL");
  await job.ended;
  const packed = join(scratch(), "job.tgz");
  expect((await rankscope(["pack", run, "-o", packed])).status).toBe(0);
  const recorded = (await samplesOf(run)).secondsUnder("first");
  expectNear(recorded, 0.3, 0.5);
  expect((await samplesOf(packed)).secondsUnder("first")).toBe(recorded);
});
