/** What the probe adds to a call, against the floor and the textbook timer. Arguments: [ROUNDS [SET,... [MPI]]]. */
import { compile, type Mpi, mpis, openmpi } from "../test/support/mpi.ts";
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

interface PatternSet {
  readonly title: string;
  /** A program of one rank that prints whole times, from which a bare run's are taken off. Else patterns.c has the set. */
  readonly program?: (mpi: Mpi) => string[];
  readonly only?: Mpi;
}

const tree = (mpi: Mpi): string => compile(mpi, source("tree.c"), ["-O2"]);
const sets: Readonly<Record<string, PatternSet>> = {
  basic: { title: "C, regular patterns" },
  irregular: { title: "C, irregular patterns" },
  untuned: { title: "C, irregular patterns that were not tuned to" },
  other: { title: "C, other patterns" },
  threads: { title: "C under MPI_THREAD_MULTIPLE" },
  fortran: { title: "Fortran", program: (mpi) => [compile(mpi, source("patterns.f90"), ["-O2"])] },
  python: { title: "Python", program: () => ["/usr/bin/python3", source("patterns.py")], only: openmpi },
  tree: { title: "a tree walk", program: (mpi) => [tree(mpi)] },
  uneven: { title: "a tree walk with frames of two sizes", program: (mpi) => [tree(mpi), "uneven"] },
};

async function addedTo(mpi: Mpi, program: readonly string[], probe: NodeJS.ProcessEnv): Promise<Costs> {
  const [bare, profiled] = [await measure(mpi, 1, program, {}), await measure(mpi, 1, program, probe)];
  return new Map([...profiled].map(([name, cost]) => [name, cost - (bare.get(name) ?? Number.NaN)]));
}

/** The references are written in C, so a set with a program of its own is compared with their regular patterns. */
async function compare(mpi: Mpi, set: string, rounds: number): Promise<void> {
  const { title, program } = sets[set];
  const probe = await probeEnvironment(mpi);
  const command = [patternsProgram(mpi), program ? "basic" : set, set === "other" || program ? "15" : "41"];
  const floors: Costs[] = [];
  const textbooks: Costs[] = [];
  const runs: Costs[] = [];
  for (let round = 0; round < rounds; round++) {
    floors.push(await measure(mpi, 2, command, floorEnvironment(mpi)));
    textbooks.push(await measure(mpi, 2, command, textbookEnvironment(mpi)));
    runs.push(await (program ? addedTo(mpi, program(mpi), probe) : measure(mpi, 2, command, probe)));
  }
  console.log(`${mpi.name}, ${title}: ${againstFloor(runs, floors)}`);
  console.log(`  ${againstTextbook(runs, textbooks)}`);
  console.log(`  in ns: ${[...medianCosts(runs)].map(([name, cost]) => `${name} ${cost.toFixed(1)}`).join(", ")}`);
}

export async function run([rounds = "15", chosen = Object.keys(sets).join(), name]: string[]): Promise<void> {
  for (const set of chosen.split(",")) {
    const wanted = mpis.filter((mpi) => mpi.name === (name ?? mpi.name) && mpi === (sets[set].only ?? mpi));
    for (const mpi of wanted) await compare(mpi, set, Number(rounds));
  }
}
