/** Julia finds MPI's functions with dlsym, and its runtime lives on signals, small stacks and generated code. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { execute, launch, mpis, politeEnvironment, profile, root } from "../support/mpi.ts";
import { samplesOf } from "../support/sampled.ts";
import { readTables } from "../support/tables.ts";
import { environments } from "./environments.ts";

test.skipIf(!environments).each(mpis)(
  "Julia's calls of $name are counted, and the highest rate of samples changes nothing (needs npm run matrix)",
  async (mpi) => {
    const script = join(root, "test/programs/languages/reduce.jl");
    const program = [join(environments, "julia/bin/julia"), "--threads=2", script, mpi.name];
    const bare = await execute(launch(mpi, 2, program), { env: politeEnvironment(mpi) });
    expect(bare, bare.stderr).toMatchObject({ status: 0, stdout: "total 9.62e9, caught 20\n" });
    const job = await profile(mpi, 2, program, { flags: ["--quiet", "--sampling-rate", "20000"] });
    expect(job).toMatchObject(bare);

    const once = [1, 0, 0];
    const calls = { Init_thread: once, Comm_rank: once, Allreduce: [21, 168, 168], Finalize: once };
    const tables = await readTables(job.run);
    expect(tables.callsOf(1)).toEqual(calls);
    expect(tables.pathsOf("MPI_Allreduce")[0].frames[0].symbol).toBe("(generated code)");
    const { stacks, notes } = await samplesOf(job.run);
    expect(notes).not.toMatch(/gave way|not sampled/);
    expect(stacks.filter(({ frames }) => frames[0]?.symbol === "(generated code)")).not.toEqual([]);
  },
);
