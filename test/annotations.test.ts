/** Annotations that programs already have become regions. RANKSCOPE_NVTX may name the folder of NVIDIA's `nvtx3/`. */
import { describe, expect, test } from "vitest";
import { open, tableRows } from "../src/index.ts";
import { compile, execute, launch, mpich, openmpi, profile } from "./support/mpi.ts";

async function profiled(...given: Parameters<typeof profile>) {
  const job = await profile(...given);
  expect(job.status, job.stderr).toBe(0);
  const { profile: model } = await open(job.run);
  const rows = [...tableRows(model, "regions")].filter(({ rank }) => rank === 0);
  return {
    ...job,
    counts: Object.fromEntries(rows.map(({ parents, name, count }) => [[...parents, name].join(" / "), count])),
    regionsOf: (name: string) => [...tableRows(model, "paths")].find((path) => path.function === name).regions,
    notes: model.notes.filter(({ kind }) => kind.startsWith("region")),
  };
}

describe("Kokkos", () => {
  const program = () =>
    compile(openmpi, "annotations/kokkos.cpp", ["-O0", "-I/usr/include/trilinos", "-ltrilinos_kokkoscore"]);

  test("its regions and kernels become regions, and it adds no fence", async () => {
    const bare = await execute(launch(openmpi, 1, [program()]));
    const job = await profiled(openmpi, 1, [program()]);
    expect(job.stdout).toBe(bare.stdout);
    expect(job.counts).toEqual({ step: 3, "step / update": 3, "step / solver::Sum": 3 });
    expect(job.regionsOf("MPI_Allreduce")).toEqual(["step"]);
    expect(job.notes).toEqual([]);
  });

  test("a tool that the user has chosen stays in charge", async () => {
    const tool = compile(openmpi, "annotations/own-tool.c", ["-shared", "-fPIC"]);
    for (const job of [
      await profiled(openmpi, 1, ["env", `KOKKOS_PROFILE_LIBRARY=${tool}`, program()]),
      await profiled(openmpi, 1, [program(), `--kokkos-tools-library=${tool}`]),
    ]) {
      // That tool does not decline fences, which shows that the program counts them.
      expect(job.stdout).toMatch(/own tool saw step\n[1-9]\d* fences/);
      expect(job.counts).toEqual({});
    }
  });
});

describe("NVTX", () => {
  const header = process.env.RANKSCOPE_NVTX ? `-I${process.env.RANKSCOPE_NVTX}` : "-DSTAND_IN";
  const program = () => compile(mpich, "annotations/nvtx.c", [header, "-w", "-pthread", "-ldl"]);

  test("its ranges become regions, also where they overlap or cross MPI_Init", async () => {
    const job = await profiled(mpich, 1, [program()], { flags: ["--trace"] });
    expect(job.stdout).toBe("depths 0 1, unmatched 1\n");
    expect(job.counts).toEqual({
      setup: 1,
      step: 1,
      "step / hälo": 1,
      A: 1,
      "A / B": 1,
      B: 1,
      "handed over": 1,
      last: 1,
    });
    expect(job.regionsOf("MPI_Barrier")).toEqual(["step", "hälo"]);
    expect(job.notes).toEqual([]);
  });

  test("--no-annotations loads no tool", async () => {
    const job = await profiled(mpich, 1, [program()], { flags: ["--no-annotations"] });
    expect(job.stdout).toBe("depths -2 -2, unmatched 1\n");
    expect(job.counts).toEqual({});
  });
});
