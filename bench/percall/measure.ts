/** Runs the call patterns under several preloaded libraries in turn, and compares each with the floor. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { medianOf } from "../../src/analysis/spread.ts";
import { buildProbe } from "../../src/probe/build.ts";
import { compile, execute, launch, type Mpi, scratch } from "../../test/support/mpi.ts";

/** Nanoseconds by pattern. */
export type Costs = Map<string, number>;

/** A cost below 1 ns is noise, and would take the whole mean with it. */
export function geometricMean(values: Iterable<number>): number {
  const logarithms = [...values].map((value) => Math.log(Math.max(value, 1)));
  return Math.exp(logarithms.reduce((sum, value) => sum + value) / logarithms.length);
}

export const source = (name: string): string => join(import.meta.dirname, name);
export const patternsProgram = (mpi: Mpi): string => compile(mpi, source("patterns.c"), ["-O2", "-w"]);

export const floorEnvironment = (mpi: Mpi): NodeJS.ProcessEnv => ({
  LD_PRELOAD: compile(mpi, source("floor.c"), ["-O2", "-shared", "-fPIC"]),
});

export const textbookEnvironment = (mpi: Mpi): NodeJS.ProcessEnv => ({
  LD_PRELOAD: compile(mpi, source("floor.c"), ["-O2", "-shared", "-fPIC", "-DTEXTBOOK"]),
});

export async function probeEnvironment(mpi: Mpi): Promise<NodeJS.ProcessEnv> {
  return { LD_PRELOAD: (await buildProbe({ mpicc: mpi.mpicc })).path };
}

/** One run, with `env` set for the ranks alone. */
export async function measure(
  mpi: Mpi,
  ranks: number,
  command: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<Costs> {
  const cwd = scratch();
  const settings = Object.entries({ RANKSCOPE_OUTPUT: join(cwd, "run"), ...env }).map(
    ([name, value]) => `${name}=${value}`,
  );
  const options = { cwd, env: { OMPI_MCA_mpi_yield_when_idle: "0" } };
  const outcome = await execute(launch(mpi, ranks, ["env", ...settings, ...command]), options);
  rmSync(cwd, { recursive: true });
  if (outcome.status !== 0) throw new Error(outcome.stderr);
  return new Map([...outcome.stdout.matchAll(/^([a-z]+) (-?[\d.]+)$/gm)].map((match) => [match[1], Number(match[2])]));
}

export function medianCosts(runs: readonly Costs[]): Costs {
  return new Map(
    [...runs[0].keys()].map((name) => [name, medianOf(runs.map((costs) => costs.get(name) ?? Number.NaN))]),
  );
}

/** How many times less than the textbook timer the probe costs: the geometric mean, and the worst pattern. */
export function againstTextbook(runs: readonly Costs[], textbooks: readonly Costs[]): string {
  const [probe, textbook] = [medianCosts(runs), medianCosts(textbooks)];
  const usual = geometricMean(textbook.values());
  const ratios = [...probe].map(([name, cost]) => ({ name, ratio: (textbook.get(name) ?? usual) / Math.max(cost, 1) }));
  const [worst] = ratios.sort((a, b) => a.ratio - b.ratio);
  const mean = usual / geometricMean(probe.values());
  return `${mean.toFixed(2)} times less than the textbook timer's ${usual.toFixed(1)} ns, and at worst ${worst.ratio.toFixed(2)} (${worst.name})`;
}

/** The geometric mean of the median costs, its ratio to the floor's, and the quartiles of that ratio from run to run. */
export function againstFloor(runs: readonly Costs[], floors: readonly Costs[]): string {
  const mean = (costs: Costs): number => geometricMean(costs.values());
  const ratios = runs.map((costs, index) => mean(costs) / mean(floors[index])).sort((a, b) => a - b);
  const quartiles = [1, 3].map((quarter) => ratios[(quarter * ratios.length) >> 2].toFixed(2)).join(" to ");
  const [cost, floor] = [mean(medianCosts(runs)), mean(medianCosts(floors))];
  return `${cost.toFixed(1)} ns, ${(cost / floor).toFixed(2)} × the floor's ${floor.toFixed(1)} ns (quartiles ${quartiles})`;
}
