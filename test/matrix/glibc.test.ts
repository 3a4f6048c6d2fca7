/** The probe is compiled against glibc 2.17, and then used under that glibc's own loader. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { buildProbe } from "../../src/probe/build.ts";
import { execute, root, scratch } from "../support/mpi.ts";
import { readTables } from "../support/tables.ts";
import { environments } from "./environments.ts";

describe.skipIf(!environments)("on glibc 2.17 (needs npm run matrix)", () => {
  const prefix = join(environments, "glibc");
  const compiler = join(prefix, "bin/x86_64-conda-linux-gnu-gcc");
  const glibc = join(prefix, "x86_64-conda-linux-gnu/sysroot/lib64");
  const withMpi = [`-I${prefix}/include`, `-L${prefix}/lib`, "-lmpi"];

  function build(source, ...flags) {
    const output = join(scratch(), "built");
    const loading = `-Wl,--dynamic-linker=${glibc}/ld-2.17.so,--disable-new-dtags,-rpath,${glibc}:${prefix}/lib`;
    const path = join(root, "test/programs/interception", source);
    execFileSync(compiler, ["-g", path, "-o", output, ...flags, "-ldl", loading]);
    return output;
  }

  test.each([
    ["a program", () => [build("solver.c", "-DMAIN", ...withMpi)]],
    ["a plug-in", () => [build("host.c"), build("solver.c", "-shared", "-fPIC", ...withMpi), "deepbind"]],
  ])("%s is profiled, staged and traced", async (_, command) => {
    vi.stubEnv("RANKSCOPE_CC", compiler);
    vi.stubEnv("RANKSCOPE_CFLAGS", "-Werror");
    const probe = await buildProbe({ includeDirs: [join(prefix, "include")] });
    const run = join(scratch(), "run");
    const env = { LD_PRELOAD: probe.path, RANKSCOPE_OUTPUT: run, RANKSCOPE_STAGE: "always", RANKSCOPE_TRACE: "1" };
    const job = await execute([join(prefix, "bin/mpiexec"), "-n", "2", ...command()], { env });
    expect(job.status, job.stderr).toBe(0);
    const tables = await readTables(run);
    expect(tables.callsOf(1).Barrier).toEqual([111, 0, 0]);
    expect(tables.pathsOf("MPI_Barrier")[0].frames[0].symbol).toBe("solve");
  });
});
