import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { regionLimits } from "../src/record/layout/regions.ts";
import {
  compile,
  execute,
  launch,
  lineOf,
  mpich,
  mpis,
  openmpi,
  profile,
  rankscope,
  rankscopeJson,
  root,
  scratch,
  tablesOf,
} from "./support/mpi.ts";

const include = join(root, "include");
const programs = join(root, "test/programs/regions");
/** An interpreter with mpi4py, and the launcher of its MPI. Others than Debian's can be tried through these variables. */
const python = process.env.RANKSCOPE_TEST_PYTHON ?? "/usr/bin/python3";
const pythonMpi = { ...openmpi, mpirun: process.env.RANKSCOPE_TEST_MPIRUN ?? openmpi.mpirun };

const build = (mpi, source, ...flags) => compile(mpi, `regions/${source}`, [`-I${include}`, ...flags]);
const fullName = (row) => [...row.parents, row.name].join("/");
const regionsOf = (tables, rank = 0) =>
  Object.fromEntries(tables.regions.filter((row) => row.rank === rank).map((row) => [fullName(row), row]));
const countsOf = (tables, rank = 0) =>
  Object.fromEntries(Object.entries(regionsOf(tables, rank)).map(([name, row]) => [name, row.count]));
const callOf = (tables, name, rank = 0) => tables.calls.find((row) => row.rank === rank && row.function === name);

async function recorded(mpi, ranks, program, flags = []) {
  const outcome = await profile(mpi, ranks, program, { flags });
  expect(outcome.status, outcome.stderr).toBe(0);
  return { ...outcome, tables: await tablesOf(outcome.run) };
}

/** The module must be compiled before the program that uses it. */
function buildFortran(mpi, ...flags) {
  const cwd = scratch();
  const sources = [join(include, "rankscope.F90"), join(programs, "phases.f90")];
  execFileSync(mpi.mpifort, [...flags, ...sources, "-o", "phases"], { cwd });
  return join(cwd, "phases");
}

describe("the same phases", () => {
  test.each([
    ["C", openmpi, () => [build(openmpi, "phases.c")]],
    ["C, not position-independent", mpich, () => [build(mpich, "phases.c", "-fno-pie", "-no-pie")]],
    ["C++", mpich, () => [build(mpich, "phases.cpp")]],
    ["Fortran", openmpi, () => [buildFortran(openmpi)]],
    ["Fortran, not position-independent", mpich, () => [buildFortran(mpich, "-fno-pie", "-no-pie")]],
    ["Python", pythonMpi, () => [python, join(programs, "phases.py")]],
  ])("in %s", async (_, mpi, program) => {
    const { tables, stderr } = await recorded(mpi, 2, program());
    for (const rank of [0, 1]) {
      expect(countsOf(tables, rank)).toEqual({ step: 3, "step/halo": 3, "step/solve 0": 2, "step/solve 1": 1 });
      const { step, "step/halo": halo, "step/solve 0": even, "step/solve 1": odd } = regionsOf(tables, rank);
      expect(halo.values).toEqual({ cells: 30, widest: rank - 5 });
      expect([halo.sentBytes, even.sentBytes, step.sentBytes, step.receivedBytes]).toEqual([1200, 16, 1224, 1224]);
      expect(step.exclusiveSeconds).toBeCloseTo(step.seconds - halo.seconds - even.seconds - odd.seconds, 9);
      expect(halo.mpiSeconds).toBeGreaterThan(callOf(tables, "MPI_Sendrecv", rank).seconds - 1e-9);
      expect(step.mpiSeconds).toBeCloseTo(halo.mpiSeconds + even.mpiSeconds + odd.mpiSeconds, 9);
      expect(halo.seconds).toBeGreaterThan(halo.mpiSeconds);
      expect(step.seconds).toBeLessThan(tables.ranks[rank].wallSeconds);
      expect(tables.counters.filter((row) => row.rank === rank)).toEqual([
        { rank, name: "flops", total: 15e9, max: 15e9 },
        { rank, name: "queue", total: 9, max: 7 },
      ]);
    }
    expect(tables.notes.filter((note) => note.kind.startsWith("region"))).toEqual([]);
    expect(stderr).toMatch(/^step +3 [\s\S]*^ {2}halo +3 /m);
  });

  test("can be narrowed to one region", async () => {
    const { run, tables } = await recorded(openmpi, 2, [build(openmpi, "phases.c")]);
    const narrowed = await rankscopeJson(["report", run, "--region", "step/halo", "--json"]);
    expect(narrowed.functions).toMatchObject([{ function: "MPI_Sendrecv", count: 6, sentBytes: 2400 }]);
    const longest = Math.max(...[0, 1].map((rank) => regionsOf(tables, rank)["step/halo"].seconds));
    expect(narrowed.time.wallSeconds).toBeCloseTo(longest, 9);
    const unknown = await rankscope(["report", run, "--region", "hallo"]);
    expect(unknown.status).not.toBe(0);
    expect(unknown.stderr).toMatch(/no region named "hallo"[\s\S]*"halo"/);
  });

  test("run without the probe", async () => {
    const commands = [
      launch(openmpi, 2, [buildFortran(openmpi)]),
      launch(pythonMpi, 2, [python, "-B", join(programs, "phases.py")]),
    ];
    for (const command of commands) {
      expect(await execute(command, { env: { PYTHONPATH: include } })).toMatchObject({ status: 0, stderr: "" });
    }
  });

  test("leave no trace under RANKSCOPE_DISABLE", () => {
    const seekProbe = (...flags) =>
      [build(mpich, "phases.c", ...flags), buildFortran(mpich, ...flags)].map((program) =>
        /dlsym|rankscope_probe/.test(execFileSync("strings", ["-d", program], { encoding: "utf8" })),
      );
    expect(seekProbe()).toEqual([true, true]);
    expect(seekProbe("-DRANKSCOPE_DISABLE")).toEqual([false, false]);
  });
});

test.each(["gcc", "clang"])("the header is clean under %s from C89 to C23 and C++20, with no library", (compiler) => {
  const program = join(scratch(), "strict");
  const strict = ["-O2", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror", `-I${include}`];
  const cpp = ["-xc++", "-Wold-style-cast", "-fno-exceptions"];
  for (const flags of [["-std=c89"], ["-std=c2x"], ["-std=c++98", ...cpp], ["-std=c++20", ...cpp]]) {
    execFileSync(compiler, [...strict, ...flags, join(programs, "strict.c"), "-o", program]);
    expect(execFileSync(program)).toHaveLength(0);
  }
});

test("a plug-in's regions nest in its host's and outlive it", async () => {
  const plugin = build(mpich, "plugin.c", "-DPLUGIN", "-shared", "-fPIC", "-fvisibility=hidden");
  const { tables } = await recorded(mpich, 1, [build(mpich, "plugin.c", "-fno-pie", "-no-pie"), plugin]);
  expect(countsOf(tables)).toEqual({ host: 1, "host/plug-in": 2 });
});

test("threads nest apart and share counters exactly", async () => {
  const { tables } = await recorded(mpich, 1, [build(mpich, "threads.c", "-pthread")]);
  expect(countsOf(tables)).toEqual({ main: 1, work: 200_000 });
  expect(regionsOf(tables).work.values).toEqual({ items: 400_000, round: 10_000 });
  expect(tables.counters).toEqual([{ rank: 0, name: "done", total: 200_000, max: 200_000 }]);
});

test("the open regions of a killed job count up to its end", async () => {
  const { run } = await profile(mpich, 1, [build(mpich, "killed.c")]);
  const tables = await tablesOf(run);
  expect(countsOf(tables)).toEqual({ step: 2, "step/fatal": 1 });
  const { step, "step/fatal": fatal } = regionsOf(tables);
  expect(fatal.seconds).toBeGreaterThan(0.59);
  expect(step.seconds).toBeGreaterThan(fatal.seconds);
  expect(step.seconds).toBeLessThanOrEqual(tables.ranks[0].wallSeconds);
  expect(tables.counters).toMatchObject([{ name: "events", total: 3 }]);
  expect(tables.notes.filter((note) => note.kind.startsWith("region"))).toEqual([]);
});

test("every mistake is survived and reported", async () => {
  const { tables, stdout, stderr } = await recorded(mpich, 1, [build(mpich, "misuse.c", "-pthread")]);
  expect(stdout).toBe("done\n");
  expect(stderr).not.toContain("\x1b");
  const notes = tables.notes.filter((note) => note.kind.startsWith("region-"));
  const naming = (text) => expect.stringContaining(text);
  expect(Object.fromEntries(notes.map((note) => [note.kind.slice("region-".length), note.message]))).toEqual({
    "before-init": naming('"set-up"'),
    "after-finalize": naming('"late"'),
    unnamed: naming("null or empty"),
    "long-name": naming("éé"),
    "not-utf8": naming('"caf\ufffd" is not UTF-8 (1 such name)'),
    unopened: naming('"stranger"'),
    crossed: naming('"inner"'),
    unclosed: expect.stringMatching(/"forgotten".*2 such cases/),
    "too-deep": expect.stringMatching(/"deep".*937 such cases/),
    "too-many-regions": naming(`${regionLimits.regions}`),
    "too-many-values": expect.stringMatching(/"v8".*2 such cases/),
    "too-many-counters": naming('"n4095"'),
    "stray-value": naming('"stray"'),
    "mixed-value": naming('"v1"'),
    overflow: naming('"wraps"'),
  });
  expect(countsOf(tables)).toMatchObject({
    main: 1,
    "main/outer/inner": 1,
    "main/(unnamed)": 2,
    [`main/${"é".repeat(127)}`]: 1,
    abandoned: 1,
    "forgotten/n0": 1,
  });
  expect(regionsOf(tables)["main/valued"].values).toMatchObject({ v1: 1, v7: 7 });
  expect(regionsOf(tables).forgotten.mpiSeconds).toBeCloseTo(callOf(tables, "MPI_Barrier").seconds, 9);
  expect([tables.regions.length, tables.counters.length]).toEqual([regionLimits.regions, regionLimits.userCounters]);
  expect(tables.ranks[0].probeBytes).toBeLessThan(4 * 2 ** 20);
});

describe.each(mpis)("MPI_Pcontrol under $name", (mpi) => {
  test.each([[[]], [["--paused"]]])("pauses and resumes, run with %j", async (flags) => {
    const { tables } = await recorded(mpi, 2, [build(mpi, "pause.c")], flags);
    expect(callOf(tables, "MPI_Allreduce")?.count).toBe(flags.length > 0 ? undefined : 1);
    for (const hidden of ["MPI_Barrier", "MPI_Comm_split", "MPI_Recv_init"]) {
      expect(callOf(tables, hidden)).toBeUndefined();
    }
    expect(callOf(tables, "MPI_Wait").count).toBe(1);
    expect(callOf(tables, "MPI_Irecv").receivedBytes).toBe(12);
    expect(callOf(tables, "MPI_Start").receivedBytes).toBe(40);
    expect(tables.peers.find((row) => row.rank === 0)).toMatchObject({ peer: 1, sentBytes: 52, receivedBytes: 52 });
    expect(countsOf(tables)).toEqual({ across: 1, "begun in pause": 1 });
    expect(tables.counters[0]).toMatchObject({ name: "events", total: 1 });
    const { wallSeconds, pausedSeconds } = tables.ranks[0];
    expect(pausedSeconds).toBeGreaterThan(0.19);
    expect(regionsOf(tables).across.seconds).toBeLessThan(wallSeconds - pausedSeconds);
  });
});

describe("MPI_T variables", () => {
  const queue = "pml_ob1_unexpected_msgq_length";

  test("become counters, and those that cannot are explained", async () => {
    const names = [queue, queue, "no_such", "mtl_psm2_rx_user_bytes", "list"].join(",");
    const { tables, stderr } = await recorded(openmpi, 2, [build(openmpi, "queue.c")], ["--pvars", names]);
    expect(tables.counters.filter((row) => row.rank === 1)).toEqual([{ rank: 1, name: queue, total: 0, max: 5 }]);
    const messages = tables.notes.map((note) => note.message).join("\n");
    expect(messages).toContain('"no_such" was not recorded');
    expect(messages).toContain('"mtl_psm2_rx_user_bytes" was not recorded');
    expect(stderr.match(/^rankscope: pvar pml_ob1_unexpected_msgq_length: \w/gm)).toHaveLength(1);
  });

  test("may be asked of an MPI that has none", async () => {
    const { tables } = await recorded(mpich, 2, [build(mpich, "queue.c")], ["--pvars", queue]);
    expect(tables.counters).toEqual([]);
    expect(tables.notes.map((note) => note.message).join("\n")).toContain(`"${queue}" was not recorded`);
  });
});

test("calls through mpi4py are placed on Python lines", async () => {
  const script = join(programs, "lines.py");
  const { tables } = await recorded(pythonMpi, 2, [python, script]);
  const at = (marker) => lineOf("regions/lines.py", `# ${marker}`);
  const from = (marker) =>
    tables.paths.filter(({ frames: [first] }) => first?.file === script && first.line === at(marker));
  const shapes = (marker) => from(marker).map(({ count, frames }) => [count, ...frames.map(({ line }) => line)]);
  expect(shapes("in helper").sort()).toEqual([
    [2, at("in helper"), at("second caller")],
    [200, at("in helper"), at("first caller")],
  ]);
  expect(from("in helper")[0].frames.map(({ symbol }) => symbol)).toEqual(["helper", "<module>"]);
  expect(shapes("in generator")).toEqual([[2, at("in generator"), at("drives generator")]]);
  expect(shapes("in constructor")).toEqual([[200, at("in constructor"), at("makes grid")]]);
  expect(from("in non-ASCII")[0].frames[0].symbol).toBe("größe_測定");
  expect(shapes("at the bottom")).toEqual([
    [2, at("at the bottom"), ...Array(100).fill(at("on the way down")), at("starts recursion")],
  ]);
  expect(from("through mpi4py's own Python").map((path) => path.function.replace(/_c$/, ""))).toContain("MPI_Bcast");
  expect(from("in thread").find((path) => path.function.startsWith("MPI_Sendrecv")).count).toBe(800);
  expect(tables.notes.map((note) => note.message).join("\n")).not.toContain("debug information");
  const generated = tables.paths.filter(({ frames }) => frames[0]?.file === "generated.py");
  expect(generated.map(({ frames, count }) => [frames[0].line, count]).sort(([a], [b]) => a - b)).toEqual(
    Array.from({ length: 20 }, (_, index) => [index + 1, 2]),
  );
});
