import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cacheFolder } from "../src/probe/cache.ts";
import {
  compile,
  execute,
  launch,
  mpich,
  openmpi,
  politeEnvironment,
  rankscope,
  root,
  scratch,
} from "./support/mpi.ts";
import { expectRing, ring, script } from "./support/ring.ts";
import { optionsIn, staticLibraries, staticProbe } from "./support/static-mpi.ts";

describe("env", () => {
  test("its saved lines profile a script's job without Node.js, into a new run each time", async () => {
    const cwd = join(scratch(), "it's here");
    mkdirSync(cwd);
    const words = ["env", "-o", "my run.rankscope", "--exclude", "collective", "--", ring(openmpi)];
    writeFileSync(join(cwd, "lines"), (await rankscope(words, { cwd })).stdout);
    const job = script(`set -eu\n. ./lines\n${launch(openmpi, 2, [ring(openmpi)]).join(" ")}`);
    for (const name of ["my run.rankscope", "my run-2.rankscope"]) {
      expect(await execute([job], { cwd })).toMatchObject({ status: 0, stderr: expect.stringContaining(name) });
      const { functions, calls } = await expectRing(join(cwd, name), 2);
      expect(Array.from(calls.function, (index) => functions[index].name)).not.toContain("MPI_Barrier");
    }
  });
});

describe("flags", () => {
  test("lead the compiler to rankscope.h", async () => {
    const flags = optionsIn((await rankscope(["flags"])).stdout);
    const preprocessed = execFileSync("cc", [...flags, "-E", "-"], {
      input: "#include <rankscope.h>",
      encoding: "utf8",
    });
    expect(preprocessed).toContain("rankscope_begin");
  });

  test("--static cures what `run` refuses in a program with a static MPI", async () => {
    const libraries = [...staticLibraries(), "-Wl,--as-needed"];
    const options = { cwd: scratch(), env: politeEnvironment(mpich) };
    const refused = await rankscope(
      ["run", ...launch(mpich, 2, [compile(mpich, "launch/ring.c", libraries)])],
      options,
    );
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringMatching(/statically.*flags --static/s) });

    for (const linker of ["bfd", "lld"]) {
      const program = compile(mpich, "launch/ring.c", [`-fuse-ld=${linker}`, ...(await staticProbe()), ...libraries]);
      const words = ["run", "--trace", "--probe-waits", "-o", linker, ...launch(mpich, 2, [program])];
      expect((await rankscope(words, options)).status).toBe(0);
      await expectRing(join(options.cwd, linker), 2);
    }
  });
});

describe("doctor", () => {
  test("tries each installed MPI, and leaves nothing behind", async () => {
    const cwd = scratch();
    const { status, stdout } = await rankscope(["doctor"], { cwd, env: { COLUMNS: "120" } });
    expect([status, readdirSync(cwd)]).toEqual([0, []]);
    expect(stdout).toMatch(/profiled under Open MPI v\d.*\n.*pml_ob1_unexpected_msgq_length/);
    expect(stdout).toMatch(/profiled under MPICH/);
    expect(statSync(cacheFolder()).mode & 0o077).toBe(0);
  });

  test("names each problem with its cure", async () => {
    const open = scratch();
    chmodSync(open, 0o777);
    const { status, stdout } = await rankscope(["doctor"], { env: { PATH: scratch(), RANKSCOPE_CACHE: open } });
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /Compiler +problem.*Symbols +warning.*Cache +warning.*Other\s+users.*MPI +problem.*apt-get/s,
    );
  });
});

test("the set-up says what it will install before it does, and stops if that fails", async () => {
  const PATH = scratch();
  for (const name of ["apt-get", "sudo"]) writeFileSync(join(PATH, name), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const setUp = [process.execPath, "--import", "tsx", "scripts/setup.ts", "demo"];
  const { status, stderr } = await execute(setUp, { cwd: root, env: { PATH } });
  expect(status).toBe(1);
  expect(stderr).toMatch(
    /not installed.*apt-get install .*gcc libc6-dev binutils libopenmpi-dev openmpi-bin\nThat failed/s,
  );
});
