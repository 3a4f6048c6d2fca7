/** A job behaves under a storm of samples as it does bare. Where that cannot be, the sampler gives way and says so. */
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compile, execute, openmpi, scratch } from "./support/mpi.ts";
import { alone, expectPythonStorm, sampleAlone } from "./support/sampled.ts";

const storm = ["--sampling-rate", "5000"];
const hazards = () => compile(openmpi, "sampling/hazards.c", ["-pthread", "-ldl"]);

async function bare(command) {
  const { status, stdout } = await execute(command, { env: alone });
  expect(status).toBe(0);
  return { status, stdout };
}

describe("the job is as it is bare, and is sampled to its end", () => {
  test.each([
    ["system-calls", "0 calls disturbed\n"],
    ["reset-signals", "the action is the default\n"],
    ["catch-signals", "the handler is ours\n"],
    ["block-signals", "0 signals seen; blocked 1, and then 0\n".repeat(2)],
    ["coroutines", "back, with no alternate stack\n".repeat(2)],
    ["large-handler", "back\n"],
    ["loading", "0 failures\n"],
    ["generated-code", "back\n"],
    ["short-threads", "300 ended\n"],
    ["process-state", "0 changes\n"],
  ])("%s", async (scenario, stdout) => {
    // Each rate has its own source of samples: a timer, or a perf event.
    for (const flags of [["--sampling-rate", "250"], storm]) {
      const { outcome, notes, stacks } = await sampleAlone([hazards(), scenario], flags);
      expect(outcome).toEqual({ status: 0, stdout });
      expect(notes).not.toMatch(/stopped|unknown/);
      expect(stacks.length).toBeGreaterThan(0);
    }
  });

  test("children", async () => {
    const command = [hazards(), "children"];
    const { outcome, secondsUnder } = await sampleAlone(command, storm);
    expect(outcome).toEqual(await bare(command));
    expect(secondsUnder("work")).toBeGreaterThan(0.06);
  });

  test("exceptions", async () => {
    const { outcome, under } = await sampleAlone([compile(openmpi, "sampling/exceptions.cpp", ["-pthread"])], storm);
    expect(outcome).toEqual({ status: 0, stdout: "caught all\n" });
    expect(under("descend(int)").length).toBeGreaterThan(0);
  });

  test("Python", () => expectPythonStorm("/usr/bin/python3"));

  test("gprof", async () => {
    const [program, cwd] = [compile(openmpi, "sampling/hazards.c", ["-pthread", "-ldl", "-pg"]), scratch()];
    const { notes } = await sampleAlone([program, "system-calls"], [], cwd);
    const flat = await execute(["gprof", "-b", "-p", program], { cwd });
    expect(flat.stdout).toMatch(/ 60 .* work\n/);
    expect(notes).toMatch(/not sampled.*timer of CPU time/);
  });

  test.skipIf(!existsSync("/usr/bin/gdb"))("gdb does not stop at a sample", async () => {
    const { outcome, secondsUnder } = await sampleAlone([
      "gdb",
      "-batch",
      "-ex",
      "run",
      "--args",
      hazards(),
      "catch-signals",
    ]);
    expect(outcome.stdout).toMatch(/the handler is ours\n.*exited normally/s);
    expect(secondsUnder("work")).toBeGreaterThan(0.1);
  });
});

describe("the sampler gives way", () => {
  test("in threads that have waited for all signals since before MPI_Init", async () => {
    const { outcome, notes, secondsUnder } = await sampleAlone([hazards(), "early-waiters"]);
    expect(outcome).toEqual({ status: 0, stdout: "0 stray signals\n" });
    expect(notes).toContain("blocked all signals before MPI_Init");
    expect(secondsUnder("early_waiters")).toBeGreaterThan(0.05);
  });

  test.each([
    ["own-timer", "timer of CPU time"],
    ["own-signal", "uses SIGVTALRM"],
    ["own-wait", "uses SIGVTALRM"],
    ["small-signal-stack", "alternate signal stack"],
  ])("to %s", async (scenario, reason) => {
    const command = [hazards(), scenario];
    const { outcome, notes, profile } = await sampleAlone(command, storm);
    expect(outcome).toEqual(await bare(command));
    expect(notes).toMatch(new RegExp(`Sampling stopped .*${reason}`));
    expect(profile.samples.threads.workSeconds[0]).toBeNaN();
  });

  test.each([
    ["profiling-timer", /Sampling stopped .*timer of CPU time/],
    ["early-profiling-timer", /not sampled.*timer of CPU time/],
  ])("to the signals of a %s", async (scenario, note) => {
    for (const flags of [["--sampling-rate", "250"], storm]) {
      const { outcome, notes } = await sampleAlone([hazards(), scenario], flags);
      expect(outcome).toEqual({ status: 0, stdout: "on the main thread\n" });
      expect(notes).toMatch(note);
    }
  });

  test("to a sanitizer", async () => {
    const program = compile(openmpi, "sampling/hazards.c", ["-pthread", "-ldl", "-fsanitize=address"]);
    const { outcome, notes, profile } = await sampleAlone([
      "env",
      "ASAN_OPTIONS=detect_leaks=0",
      program,
      "block-signals",
    ]);
    expect(outcome.status).toBe(0);
    expect([profile.samples, notes]).toEqual([
      null,
      "The time outside MPI was not sampled, because the program was built with a sanitizer.",
    ]);
  });

  test("when it is turned off", async () => {
    const { notes, profile } = await sampleAlone([hazards(), "catch-signals"], ["--no-sampling"]);
    expect([profile.samples, notes]).toEqual([
      null,
      "The time outside MPI was not sampled, because sampling was turned off.",
    ]);
  });

  test("or uses perf events, on a kernel whose timers can interrupt a system call", async () => {
    const { outcome, notes } = await sampleAlone(["setarch", "--uname-2.6", hazards(), "system-calls"]);
    expect(outcome).toEqual({ status: 0, stdout: "0 calls disturbed\n" });
    expect(notes).toMatch(/came from perf events|no safe way to interrupt/);
  });
});
