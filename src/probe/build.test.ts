import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { execute, openmpi, scratch } from "../../test/support/mpi.ts";
import { writeWhole } from "../system/output.ts";
import { buildProbe } from "./build.ts";

vi.mock("../system/output.ts", { spy: true });

test("a probe in the cache is used also where nothing can be written there", async () => {
  const { path } = await buildProbe({ mpicc: openmpi.mpicc });
  // Under a new name, nothing is remembered of this MPI.
  const mpicc = join(scratch(), "mpicc");
  symlinkSync((await execute(["which", openmpi.mpicc])).stdout.trim(), mpicc);
  vi.mocked(writeWhole).mockClear().mockRejectedValueOnce(new Error("EROFS"));
  expect(await buildProbe({ mpicc })).toMatchObject({ path });
  expect(writeWhole).toHaveBeenCalledOnce();
});
