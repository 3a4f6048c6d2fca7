import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compile, execute, launch, lineOf, mpich, mpis, openmpi, root, scratch } from "./support/mpi.ts";
import { staticLibraries, staticProbe } from "./support/static-mpi.ts";
import { expectTraffic, readTables, tablesFrom } from "./support/tables.ts";

const once = [1, 0, 0];

function expectRing(tables) {
  expect(tables.callsOf(1)).toEqual({
    ...Object.fromEntries(
      "Init Comm_rank Comm_dup Comm_set_name Comm_get_attr Barrier Comm_free Finalize"
        .split(" ")
        .map((name) => [name, once]),
    ),
    Irecv: [3, 0, 240],
    Isend: [3, 240, 0],
    Waitall: [3, 0, 0],
    Recv: [1, 0, 40],
    Allreduce: [1, 20, 20],
    Alltoallv: [1, 16, 16],
  });
  expectTraffic(tables, { "0>1": [4, 280], "1>0": [3, 240] });
  expect(tables.communicators.map((row) => row.name)).toContain("from Fortran");
  for (const path of tables.paths) expect(path.frames[0].file, path.function).toMatch(/ring\.F90$|from-c\.c$/);
  expect(tables.pathsOf("MPI_Isend")[0].frames[0].line).toBe(lineOf("languages/ring.F90", "the send"));
  expect(tables.pathsOf("MPI_Barrier")[0].frames[0].line).toBe(lineOf("languages/from-c.c", "the barrier"));
}

const ringFlags = (mpi, binding) => [
  `-DBINDING=${binding}`,
  "-fallow-argument-mismatch",
  "-w",
  compile(mpi, "languages/from-c.c", ["-c"]),
];

describe.each(mpis)("under $name", (mpi) => {
  test.each([
    ["mpif.h", 77],
    ["use mpi", 90],
    ["use mpi_f08", 8],
  ])("Fortran with %s, mixed with C, counts each call once at its own site", async (_, binding) => {
    expectRing(await tablesFrom(mpi, 2, [compile(mpi, "languages/ring.F90", ringFlags(mpi, binding))]));
  });

  test("MPI that a Fortran plug-in loads late and locally is profiled", async () => {
    const host = join(scratch(), "host");
    execFileSync("cc", [join(root, "test/programs/languages/host.c"), "-o", host, "-ldl"]);
    const tables = await tablesFrom(mpi, 2, [host, compile(mpi, "languages/late.f90", ["-shared", "-fPIC"])]);
    expect(tables.callsOf(1)).toEqual({ Init: once, Bcast: [1, 0, 4], Finalize: once });
  });
});

test("mpi4py's buffers and pickles count with their bytes", async () => {
  const tables = await tablesFrom(openmpi, 2, ["/usr/bin/python3", join(root, "test/programs/languages/objects.py")]);
  expect(tables.pathsOf("MPI_Type_get_extent")).toEqual([]);
  const [[count, bytes]] = Object.values(tables.traffic("sent"));
  expect(count).toBe(2);
  expect(bytes).toBeGreaterThan(1400);
  expectTraffic(tables, { "0>1": [2, bytes] });
  expect(tables.callsOf(1)).toMatchObject({ Recv: [1, 0, 400], Mrecv: [1, 0, bytes - 400], Allreduce: [1, 400, 400] });
});

test("a Fortran program linked with a static MPI and `flags --static` is profiled", async () => {
  const folder = scratch();
  const include = `-I/usr/include/${execFileSync("gcc", ["-dumpmachine"], { encoding: "utf8" }).trim()}/mpich`;
  const sources = [join(root, "test/programs/languages/ring.F90"), ...ringFlags(mpich, 90)];
  const libraries = [...(await staticProbe()), "-l:libmpichfort.a", ...staticLibraries()];
  execFileSync("gfortran", ["-g", include, ...sources, ...libraries, "-o", "ring"], { cwd: folder });
  expect(execFileSync("readelf", ["-d", join(folder, "ring")], { encoding: "utf8" })).not.toContain("libmpich");
  const job = await execute(launch(mpich, 2, [join(folder, "ring")]), {
    env: { RANKSCOPE_OUTPUT: join(folder, "run") },
  });
  expect(job.status, job.stderr).toBe(0);
  expectRing(await readTables(join(folder, "run")));
});
