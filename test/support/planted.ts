/** Runs the programs in programs/compute/, whose functions time themselves, and holds the report against those times. */
import { join } from "node:path";
import type { Report } from "../../src/analysis/results.ts";
import { sumOf } from "../../src/model/lists.ts";
import { compile, type Mpi, profile, rankscopeJson, root } from "./mpi.ts";

export const plantedKinds = ["C", "Fortran", "Python", "OpenMP"] as const;
export type PlantedKind = (typeof plantedKinds)[number];

const functions = ["heavy", "medium", "light"];

export interface PlantedOptions {
  readonly steps: number;
  /** About how much CPU time all ranks compute for. */
  readonly seconds: number;
  /** Flags of `rankscope run`. */
  readonly flags?: readonly string[];
  readonly python?: string;
}

export interface PlantedOutcome {
  readonly run: string;
  readonly report: Report;
  /** The largest difference between a function's sampled time and its measured one, as a share of all measured time. */
  readonly worstError: number;
}

function commandOf(kind: PlantedKind, mpi: Mpi, python: string): string[] {
  if (kind === "Python") return [python, join(root, "test/programs/compute/planted.py")];
  if (kind === "Fortran") return [compile(mpi, "compute/planted.f90")];
  return [compile(mpi, "compute/planted.c", kind === "OpenMP" ? ["-fopenmp"] : [])];
}

/** Two ranks, or with OpenMP one rank of two threads, so that two cores are enough. */
export async function runPlanted(kind: PlantedKind, mpi: Mpi, options: PlantedOptions): Promise<PlantedOutcome> {
  const { steps, seconds, flags, python = "/usr/bin/python3" } = options;
  const [unitsInStep, iterationSeconds] = [31, kind === "Python" ? 17e-9 : 3e-9];
  const unit = Math.round(seconds / steps / unitsInStep / iterationSeconds);
  const program = [...commandOf(kind, mpi, python), String(steps), String(unit)];
  const env = { OMP_NUM_THREADS: "2", OMPI_MCA_hwloc_base_binding_policy: "none" };
  const ranks = kind === "OpenMP" ? 1 : 2;
  const { run, stdout, stderr, status } = await profile(mpi, ranks, program, { flags, env });
  if (status !== 0) throw new Error(`${program.join(" ")} failed:\n${stderr}`);
  const report: Report = await rankscopeJson(["report", run, "--json"]);
  const measured = functions.map((name) =>
    sumOf(stdout.matchAll(new RegExp(`${name}=(\\S+)`, "g")), (found) => Number(found[1])),
  );
  // The program does not time its other computing, such as Python's imports, so that is no part of the comparison.
  const errors = functions.map((name, index) => {
    const sampled = report.compute?.find(({ symbol }) => symbol.split("::").at(-1) === name)?.selfSeconds ?? 0;
    return Math.abs(ranks * sampled - measured[index]) / sumOf(measured, Number);
  });
  return { run, report, worstError: Math.max(...errors) };
}
