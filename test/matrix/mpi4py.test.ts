/** mpi4py 4.1 asks the loader which MPI is there and which functions it has, and must get true answers. */
import { appendFileSync, copyFileSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { rankscope, scratch } from "../support/mpi.ts";
import { readTables } from "../support/tables.ts";
import { environments } from "./environments.ts";

const families = ["openmpi", "mpich"];
const prefixOf = (family) => join(environments, `mpi4py-${family}`);
const packageOf = (family) => join(prefixOf(family), "lib/python3.12/site-packages/mpi4py");
const suffix = "cpython-312-x86_64-linux-gnu.so";

/** Lays the package out as its wheels are: a module for each family, of which one is chosen at run time. */
function wheelLayout() {
  const folder = join(scratch(), "mpi4py");
  cpSync(packageOf("mpich"), folder, { recursive: true });
  rmSync(join(folder, `MPI.${suffix}`));
  const lines = ["", "from . import _mpiabi", "_mpiabi._install_finder()"];
  for (const family of families) {
    copyFileSync(join(packageOf(family), `MPI.${suffix}`), join(folder, `MPI.${family}.${suffix}`));
    lines.push(`_mpiabi._register("mpi4py.MPI", "${family}")`);
  }
  appendFileSync(join(folder, "__init__.py"), lines.join("\n"));
  return join(folder, "..");
}

const broadcast = "from mpi4py import MPI; MPI.COMM_WORLD.Bcast(bytearray(8)); print(MPI.__file__)";
const throughCffi = `
import cffi, sys
ffi = cffi.FFI()
ffi.cdef("int MPI_Init(void *, void *); int MPI_Initialized(int *); int MPI_Finalize(void);")
# Open MPI 5 crashes at exit if it has been unloaded, with or without the probe.
mpi = ffi.dlopen(sys.prefix + "/lib/libmpi.so", ffi.RTLD_NOW | ffi.RTLD_NODELETE)
mpi.MPI_Init(ffi.NULL, ffi.NULL), mpi.MPI_Initialized(ffi.new("int *")), mpi.MPI_Finalize()`;

describe.skipIf(!environments).each(families)("mpi4py 4.1 on %s (needs npm run matrix)", (family) => {
  const bin = join(prefixOf(family), "bin");

  /** A script hides its MPI, so the probes of all families on the PATH are loaded. */
  async function profiled(code, inScript, env = {}) {
    const run = join(scratch(), "run");
    const launch = [join(bin, "mpiexec"), "-n", "2", join(bin, "python")];
    const command = inScript ? ["sh", "-c", `${launch.join(" ")} -c "$0"`, code] : [...launch, "-c", code];
    const job = await rankscope(["run", "-q", "-o", run, "--", ...command], {
      env: { OMPI_MCA_btl: "self,sm", PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe", ...env },
    });
    expect(job.status, job.stderr).toBe(0);
    return { ...job, calls: (await readTables(run)).callsOf(1) };
  }

  describe.each([false, true])("started by a script: %s", (inScript) => {
    test("as conda-forge builds it", async () => {
      const { calls } = await profiled(broadcast, inScript);
      expect(calls.Bcast ?? calls.Bcast_c).toEqual([1, 0, 8]);
    });

    test("laid out as a wheel", async () => {
      const { calls, stdout } = await profiled(broadcast, inScript, { PYTHONPATH: wheelLayout() });
      expect(stdout).toContain(`MPI.${family}.${suffix}`);
      expect(calls.Bcast ?? calls.Bcast_c).toEqual([1, 0, 8]);
    });
  });

  test("cffi's calls are counted too", async () => {
    expect((await profiled(throughCffi, false)).calls.Initialized).toEqual([1, 0, 0]);
  });
});
