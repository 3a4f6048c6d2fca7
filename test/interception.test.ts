/** However a program reaches MPI, the probe counts its calls, and the program sees nothing of the probe. */
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildProbe } from "../src/probe/build.ts";
import {
  cli,
  compile,
  execute,
  launch,
  mpich,
  mpis,
  openmpi,
  profile,
  rankscope,
  root,
  scratch,
} from "./support/mpi.ts";
import { readTables, tablesFrom } from "./support/tables.ts";

const sourceOf = (name) => join(root, "test/programs/interception", name);
const probeOf = async (mpi) => (await buildProbe({ mpicc: mpi.mpicc })).path;
const solverCalls = { Init: [1, 0, 0], Barrier: [111, 0, 0], Finalize: [1, 0, 0] };

/** Builds a program without MPI. */
function plain(source, ...flags) {
  const program = join(scratch(), "program");
  execFileSync("cc", [sourceOf(source), "-o", program, "-ldl", ...flags]);
  return program;
}

describe.each(mpis)("under $name", (mpi) => {
  const plugin = (...flags) => compile(mpi, "interception/solver.c", ["-shared", "-fPIC", ...flags]);
  const program = (...flags) => compile(mpi, "interception/solver.c", ["-DMAIN", ...flags]);
  const hostWithMpi = () => compile(mpi, "interception/host.c", ["-Wl,--no-as-needed", "-ldl"]);

  /** Runs one rank with these libraries preloaded, or else with the probe. */
  async function preloaded(command, libraries?, settings = []) {
    const run = join(scratch(), "run");
    const preload = `LD_PRELOAD=${(libraries ?? [await probeOf(mpi)]).join(":")}`;
    const job = await execute(launch(mpi, 1, ["env", preload, `RANKSCOPE_OUTPUT=${run}`, ...settings, ...command]));
    expect(job.status, job.stderr).toBe(0);
    return { ...job, calls: async () => (await readTables(run)).callsOf(0) };
  }

  test.each([
    ["a program that is not position-independent", () => [program("-no-pie", "-fno-pie")]],
    ["a program that binds everything at once", () => [program("-Wl,-z,now", "-fno-plt")]],
    ["a plug-in that brings MPI with it", () => [plain("host.c"), plugin()]],
    ["a plug-in without a PLT", () => [plain("host.c"), plugin("-fno-plt", "-Wl,--hash-style=sysv"), "deepbind"]],
    ["a plug-in opened with RTLD_DEEPBIND beside MPI", () => [hostWithMpi(), plugin(), "deepbind"]],
    ["a plug-in that was unloaded once with its MPI", () => [plain("host.c"), plugin(), "again"]],
    ["a plug-in of a program built for gprof", () => [plain("host.c", "-pg"), plugin()]],
    ["ctypes", () => ["/usr/bin/python3", sourceOf("handle.py"), plugin()]],
  ])("the calls of %s are counted", async (_, command) => {
    expect(await (await preloaded(command())).calls()).toEqual(solverCalls);
  });

  test("a plug-in that goes past another PMPI tool is counted, and the tool sees no more than before", async () => {
    const tool = compile(mpi, "harmless/tool.c", ["-shared", "-fPIC"]);
    const job = await preloaded([hostWithMpi(), plugin(), "deepbind"], [await probeOf(mpi), tool]);
    expect(job.stdout).toBe("");
    expect(await job.calls()).toEqual(solverCalls);
  });

  test("of several probes, one records", async () => {
    const [own, copy] = [await probeOf(mpi), join(scratch(), "copy.so")];
    copyFileSync(own, copy);
    const job = await preloaded(
      [plain("host.c"), plugin()],
      [await probeOf(mpi === mpich ? openmpi : mpich), own, copy],
    );
    expect(job.stderr).toBe("");
    expect(await job.calls()).toEqual(solverCalls);
  });

  test("a program sees just the MPI symbols that it sees without the probes", async () => {
    const probes = [await probeOf(mpich), await probeOf(openmpi)];
    const withMpi = compile(mpi, "interception/symbols.c", ["-fPIC", "-Wl,--no-as-needed", "-ldl"]);
    for (const asker of [plain("symbols.c", "-fPIC"), withMpi]) {
      const { stdout } = await execute([asker]);
      expect(stdout).toContain(`MPI_Get_version ${asker === withMpi ? "1 1" : "0 0"}`);
      for (const loaded of [probes, probes.slice(0, 1), probes.slice(1)]) {
        expect(await execute([asker], { env: { LD_PRELOAD: loaded.join(":") } })).toMatchObject({ stdout, stderr: "" });
      }
    }
  });

  test("errno and the message of dlerror are what they are without the probe", async () => {
    const asker = [compile(mpi, "interception/errors.c", [`-I${join(root, "include")}`, "-fPIC", "-ldl"])];
    const { stdout } = await preloaded(asker, []);
    expect(stdout).toMatch(/MPI_Comm_rank.*message 1/);
    for (const settings of [[], ["RANKSCOPE_TRACE=1", "RANKSCOPE_STAGE=always"]]) {
      expect((await preloaded(asker, undefined, settings)).stdout).toBe(stdout);
    }
  });

  test.each([
    ["use mpi", []],
    ["use mpi_f08", ["-DF08"]],
  ])("Fortran with %s counts the calls that a binding answers by itself", async (_, flags) => {
    const calls = await (await preloaded([compile(mpi, "interception/empty.F90", flags)])).calls();
    for (const name of ["Waitall", "Testall", "Waitany", "Testany", "Waitsome", "Testsome"]) {
      expect(calls[name], name).toEqual([3, 0, 0]);
    }
  });
});

test("a file that MPICH's Fortran binding fails to open does not crash it", async () => {
  const job = await profile(mpich, 1, [compile(mpich, "interception/no-file.f90")], { flags: ["--trace"] });
  expect(job.status, job.stderr).toBe(0);
  expect((await readTables(job.run)).files).toEqual([]);
});

test("mpi4py that a script starts is profiled, although the probes of both families are loaded", async () => {
  const run = join(scratch(), "run");
  const script = `${openmpi.mpirun} -n 1 /usr/bin/python3 -c 'from mpi4py import MPI; MPI.COMM_WORLD.Barrier()'`;
  const job = await rankscope(["run", "-q", "-o", run, "--", "sh", "-c", script]);
  expect(job.status, job.stderr).toBe(0);
  expect((await readTables(run)).callsOf(0).Barrier).toEqual([1, 0, 0]);
});

describe("a program built with a sanitizer", () => {
  const sanitized = (compiler, ...flags) => {
    const program = join(scratch(), "program");
    execFileSync(openmpi.mpicc, [`-DMAIN`, sourceOf("solver.c"), "-o", program, ...flags], {
      env: { ...process.env, OMPI_CC: compiler },
    });
    return program;
  };
  const env = { ASAN_OPTIONS: "detect_leaks=0", TSAN_OPTIONS: "report_bugs=0" };

  test.each([
    ["gcc", "-fsanitize=address,undefined"],
    ["gcc", "-fsanitize=thread"],
    ["clang", "-fsanitize=address"],
  ])("by %s %s is profiled", async (compiler, flag) => {
    expect((await tablesFrom(openmpi, 1, [sanitized(compiler, flag)], { env })).callsOf(0)).toEqual(solverCalls);
  });

  test("is profiled by a script that sets ASAN_OPTIONS after the lines of `env`", async () => {
    const run = join(scratch(), "run");
    const script = 'eval "$("$1" "$2" env -o "$3")"; shift 3; ASAN_OPTIONS=detect_leaks=0 "$@"';
    const command = launch(openmpi, 1, [sanitized("gcc", "-fsanitize=address")]);
    const job = await execute(["sh", "-c", script, "sh", process.execPath, cli, run, ...command]);
    expect(job.status, job.stderr).toBe(0);
    expect((await readTables(run)).callsOf(0)).toEqual(solverCalls);
  });
});
