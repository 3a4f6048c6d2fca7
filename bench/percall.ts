/** What the probe adds to a call, against the floor and the textbook timer. Arguments: [ROUNDS [SET,... [MPI]]]. */
import { compile, type Mpi, mpis } from "../test/support/mpi.ts";
import {
  againstFloor,
  againstTextbook,
  type Costs,
  floorEnvironment,
  measure,
  medianCosts,
  patternsProgram,
  probeEnvironment,
  source,
  textbookEnvironment,
} from "./percall/measure.ts";

const sets: Readonly<Record<string, string>> = {
  basic: "C",
  irregular: "C, irregular patterns",
  other: "C, other patterns",
  threads: "C under MPI_THREAD_MULTIPLE",
  fortran: "Fortran",
};

async function fortranCosts(mpi: Mpi, probe: NodeJS.ProcessEnv): Promise<Costs> {
  const program = [compile(mpi, source("patterns.f90"), ["-O2"])];
  const [bare, profiled] = [await measure(mpi, 1, program, {}), await measure(mpi, 1, program, probe)];
  return new Map([...profiled].map(([name, cost]) => [name, cost - (bare.get(name) ?? Number.NaN)]));
}

async function compare(mpi: Mpi, set: string, rounds: number): Promise<void> {
  const probe = await probeEnvironment(mpi);
  const command = [patternsProgram(mpi), set, set === "other" ? "15" : "41"];
  const floors: Costs[] = [];
  const textbooks: Costs[] = [];
  const runs: Costs[] = [];
  for (let round = 0; round < rounds; round++) {
    floors.push(await measure(mpi, 2, command, floorEnvironment(mpi)));
    textbooks.push(await measure(mpi, 2, command, textbookEnvironment(mpi)));
    runs.push(await (set === "fortran" ? fortranCosts(mpi, probe) : measure(mpi, 2, command, probe)));
  }
  console.log(`${mpi.name}, ${sets[set]}: ${againstFloor(runs, floors)}`);
  console.log(`  ${againstTextbook(runs, textbooks)}`);
  const floor = medianCosts(floors);
  const patterns = [...medianCosts(runs)].map(
    ([name, cost]) => `${name} ${cost.toFixed(1)}/${floor.get(name)?.toFixed(1)}`,
  );
  console.log(`  probe/floor in ns: ${patterns.join(", ")}`);
}

export async function run([rounds = "15", chosen = Object.keys(sets).join(), only]: string[]): Promise<void> {
  for (const set of chosen.split(",")) {
    for (const mpi of mpis.filter(({ name }) => !only || name === only)) await compare(mpi, set, Number(rounds));
  }
}
