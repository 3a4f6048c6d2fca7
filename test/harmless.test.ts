import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildProbe } from "../src/probe/build.ts";
import { compile, execute, launch, lineOf, mpich, mpis, openmpi, root, scratch } from "./support/mpi.ts";
import { expectTraffic, readTables, tablesFrom } from "./support/tables.ts";

describe.each(mpis)("under $name", (mpi) => {
  const program = () => compile(mpi, "harmless/valid.c", ["-w"]);
  const probe = async () => (await buildProbe({ mpicc: mpi.mpicc })).path;

  /** Profiles a case, which must print what it prints without the probe. */
  async function unchanged(name, flags = []) {
    const bare = await execute(launch(mpi, 2, [program(), name]));
    expect(bare.status, bare.stderr).toBe(0);
    const tables = await tablesFrom(mpi, 2, [program(), name], { flags });
    expect(tables.job.stdout).toBe(bare.stdout);
    expect(tables.run.status).toBe("complete");
    return tables;
  }

  test("Testsome returns at once when nothing has arrived", async () => {
    expect((await unchanged("testsome")).job.stdout).toBe("completed 0\n");
  });

  test("invalid calls give the same errors, no more of them, and move nothing", async () => {
    const tables = await unchanged("invalid");
    expect(tables.callsOf(0)).toMatchObject({
      Send: [4, 0, 0],
      Bcast: [1, 0, 0],
      // The truncated receive has taken its message, so it counts with the 50 bytes that were sent.
      Irecv: [2, 0, 58],
      Waitall: [3, 0, 0],
    });
    expect(tables.leaks).toEqual([]);
  });

  test("recording goes on after an error handler has jumped out of a call", async () => {
    expect((await unchanged("jumps")).callsOf(0).Allreduce).toEqual([2, 8, 8]);
  });

  test("calls in delete callbacks count, also under a Finalize from atexit", async () => {
    const tables = await unchanged("callbacks");
    expect(tables.callsOf(0)).toMatchObject({ Allreduce: [2, 24, 24], Finalize: [1, 0, 0] });
    for (const path of tables.pathsOf("MPI_Allreduce")) {
      expect(path.frames[0].line).toBe(lineOf("harmless/valid.c", "in the callback"));
    }
  });

  test("children of fork and system write nothing", async () => {
    expect((await unchanged("forks")).callsOf(0).Initialized).toEqual([1, 0, 0]);
  });

  test.runIf(mpi === mpich)("a session without Init is profiled", async () => {
    expectTraffic(await unchanged("session"), { "0>1": [1, 24], "1>0": [1, 24] });
  });

  test.each(["before", "after"])(
    "another PMPI tool and an allocator, preloaded %s the probe, work too",
    async (order) => {
      const libraries = [compile(mpi, "harmless/tool.c", ["-shared", "-fPIC"]), await probe()];
      const run = join(scratch(), "run");
      const preload = `LD_PRELOAD=${(order === "before" ? libraries : libraries.reverse()).join(":")}`;
      const job = await execute(launch(mpi, 2, ["env", preload, program(), "testsome"]), {
        env: { RANKSCOPE_OUTPUT: run },
      });
      expect(job.stdout.match(/the tool saw 1 sends, and allocations/g)).toHaveLength(2);
      const tables = await readTables(run);
      expectTraffic(tables, { "0>1": [1, 1], "1>0": [1, 4] });
      expect(tables.pathsOf("MPI_Send").map((path) => path.frames[0].symbol)).toEqual(["testsome", "testsome"]);
    },
  );

  test("programs with a weak MPI_Initialized or a serial stub run as without the probe", async () => {
    const [folder, source] = [scratch(), join(root, "test/programs/harmless/serial.c")];
    const cc = (...words) => execFileSync("cc", [source, ...words], { cwd: folder });
    cc("-DSTUB", "-shared", "-fPIC", "-o", "stub.so");
    cc("./stub.so", "-o", "stubbed");
    cc("-DWEAK", "-fPIC", "-o", "weak");
    const options = { cwd: folder, env: { LD_PRELOAD: await probe(), RANKSCOPE_OUTPUT: join(folder, "run") } };
    expect(await execute(["./stubbed"], options)).toMatchObject({ status: 0, stdout: "5\n", stderr: "" });
    expect(await execute(["./weak"], options)).toMatchObject({ status: 0, stdout: "0 0\n", stderr: "" });
  });

  test("a rank of the other family runs unprofiled, and one of them says why", async () => {
    const other = mpi === mpich ? openmpi : mpich;
    const env = { LD_PRELOAD: await probe(), RANKSCOPE_OUTPUT: join(scratch(), "run") };
    const job = await execute(launch(other, 2, [compile(other, "exact/transfers.c", ["-w"]), "one_sided"]), { env });
    expect(job.status, job.stderr).toBe(0);
    expect(job.stderr.match(/runs unprofiled.*--mpicc/g)).toHaveLength(1);
  });
});
