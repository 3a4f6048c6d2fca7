/** What regions and counters cost with and without the probe, and what it adds to mpi4py. Argument: [ROUNDS]. */
import { join } from "node:path";
import { compile, openmpi, root } from "../test/support/mpi.ts";
import {
  type Costs,
  floorEnvironment,
  geometricMean,
  measure,
  medianCosts,
  patternsProgram,
  probeEnvironment,
} from "./percall/measure.ts";

const loops = {
  literal: "begin and end, one literal name",
  built: "begin and end, 16 names built at run time",
  counter: "add to a counter",
};

/** Takes turns between the measurements, so that a drift in the machine's speed touches all alike. */
async function medians(rounds: number, measurements: readonly (() => Promise<Costs>)[]): Promise<Costs[]> {
  const runs = measurements.map((): Costs[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measurement] of measurements.entries()) runs[index].push(await measurement());
  }
  return runs.map(medianCosts);
}

export async function run([rounds = "15"]: string[]): Promise<void> {
  const probe = await probeEnvironment(openmpi);
  const pairs = [compile(openmpi, join(root, "bench/regions/pairs.c"), ["-O2", `-I${join(root, "include")}`])];
  const script = ["/usr/bin/python3", join(root, "bench/regions/pingpong.py")];
  const [floors, profiled, unprofiled, pythonBare, pythonProfiled] = await medians(Number(rounds), [
    () => measure(openmpi, 2, [patternsProgram(openmpi), "basic", "41"], floorEnvironment(openmpi)),
    () => measure(openmpi, 1, pairs, probe),
    () => measure(openmpi, 1, pairs, {}),
    () => measure(openmpi, 2, script, {}),
    () => measure(openmpi, 2, script, probe),
  ]);
  const floor = geometricMean(floors.values());
  console.log(`The floor is ${floor.toFixed(1)} ns. Medians of ${rounds} rounds:`);
  for (const [loop, title] of Object.entries(loops)) {
    const [on, off] = [profiled, unprofiled]
      .map((costs) => costs.get(loop) ?? Number.NaN)
      .map((cost) => `${cost.toFixed(1)} ns (${(cost / floor).toFixed(2)} × the floor)`);
    console.log(`  ${title}: ${on} profiled, ${off} not`);
  }
  const [bare, placed] = [pythonBare, pythonProfiled].map((costs) => costs.get("pingpong") ?? Number.NaN);
  console.log(
    `  mpi4py ping-pong: ${bare.toFixed(0)} ns bare and ${placed.toFixed(0)} ns profiled, so the whole probe with ` +
      `Python lines adds ${(100 * (placed / bare - 1)).toFixed(1)}%`,
  );
}
