/** The real applications that benchmarks run: Debian's builds, which use Open MPI and have no debug information. */
import { cpSync, existsSync, readdirSync } from "node:fs";
import { machine } from "node:os";
import { join } from "node:path";
import { cli, execute, launch, openmpi, scratch } from "../../test/support/mpi.ts";

/** One way to run an application. */
export interface Variant {
  /** What follows `mpirun -n 2`. */
  readonly command: string;
  readonly env?: NodeJS.ProcessEnv;
  /** Words before the whole command, such as those of another profiler. */
  readonly around?: readonly string[];
}

export interface Application extends Variant {
  readonly name: string;
  /** Debian's names. */
  readonly packages: readonly string[];
  /** What the summary should tell the application's owner. */
  readonly lesson: string;
  /** The same work without the flaw, where one is known. */
  readonly cure?: Variant;
  /** Commands that make its input. */
  readonly preparation?: readonly string[];
}

const mdrun = "gmx_mpi mdrun -s water.tpr -notunepme -nobackup";
const gromacs = {
  packages: ["gromacs"],
  preparation: [
    "gmx solvate -cs spc216.gro -box 3.7242 3.7242 5.5863 -o water.gro -p water.top",
    "gmx grompp -f water.mdp -c water.gro -p water.top -o water.tpr -maxwarn 2",
  ],
  cure: { command: `${mdrun} -ntomp 1 -npme 0` },
};

export const applications: readonly Application[] = [
  {
    name: "lammps",
    packages: ["lammps"],
    command: "lmp -in slab.lammps",
    cure: { command: "lmp -in slab.lammps -var bal 1" },
    lesson: "Rank 0 has more of PairLJCut::compute and of the neighbour lists.",
  },
  {
    name: "gromacs",
    ...gromacs,
    command: `${mdrun} -ntomp 1 -npme 1`,
    lesson: "The PME rank has too little to do.",
  },
  {
    name: "gromacs-threads",
    ...gromacs,
    command: `${mdrun} -ntomp 2 -npme 0`,
    env: { OMP_NUM_THREADS: "2" },
    lesson: "Two threads share the one core that each rank is bound to.",
  },
  {
    name: "poisson",
    packages: ["python3-petsc4py"],
    command: "/usr/bin/python3 poisson.py -frac 0.75",
    cure: { command: "/usr/bin/python3 poisson.py -frac 0.5" },
    lesson: "Rank 0 has more rows, and each of the script's two solves has its own cost.",
  },
  {
    name: "checkpoint",
    packages: ["python3-h5py-mpi"],
    command: "/usr/bin/python3 checkpoint.py ind",
    cure: { command: "/usr/bin/python3 checkpoint.py coll" },
    lesson: "800,000 independent writes of 256 bytes take much of the run.",
  },
  {
    name: "nwchem",
    packages: ["nwchem-openmpi"],
    command: "nwchem.openmpi dimer.nw",
    lesson: "It is bound by computing. Its barriers order one-sided calls, and must stay.",
  },
  {
    name: "espresso",
    packages: ["quantum-espresso", "quantum-espresso-data"],
    command: "pw.x -in silicon.pw",
    cure: { command: "pw.x -in silicon.pw -nk 2" },
    lesson: "FFTs and linear algebra do the computing, and the FFTs need an MPI_Alltoall.",
  },
];

/** Debian's petsc4py finds its library only through PETSC_DIR, unless the development package is installed too. */
function petscFolder(): string | undefined {
  const root = "/usr/lib/petscdir";
  const version = existsSync(root) ? readdirSync(root).find((name) => /^petsc\d/.test(name)) : undefined;
  return version && join(root, version, `${machine()}-linux-gnu-real`);
}

const environment = (): NodeJS.ProcessEnv => ({
  OMP_NUM_THREADS: "1",
  OPENBLAS_NUM_THREADS: "1",
  OMPI_MCA_mpi_yield_when_idle: "0",
  PETSC_DIR: petscFolder(),
  ESPRESSO_PSEUDO: "/usr/share/espresso/pseudo",
});

/** The applications with these names, or all of them if there is no name. */
export function chooseApplications(names: readonly string[]): readonly Application[] {
  const unknown = names.find((name) => !applications.some((application) => application.name === name));
  if (unknown)
    throw new Error(`There is no "${unknown}". Choose from: ${applications.map(({ name }) => name).join(", ")}.`);
  return applications.filter(({ name }) => names.length === 0 || names.includes(name));
}

/** Gives a folder that holds the application's input, by default a temporary one. */
export async function prepareApplication({ preparation = [] }: Application, cwd = scratch()): Promise<string> {
  cpSync(join(import.meta.dirname, "inputs"), cwd, { recursive: true });
  for (const command of preparation) {
    const { status, stderr } = await execute(command.split(" "), { cwd, env: { GMX_MAXBACKUP: "-1" } });
    if (status !== 0) throw new Error(`${command} failed:\n${stderr}`);
  }
  return cwd;
}

/**
 * Runs a variant on two ranks in a prepared folder, and gives its wall time in seconds. With `flags`, which are those of
 * `rankscope run`, it is profiled by the built command.
 */
export async function runApplication(variant: Variant, cwd: string, flags?: readonly string[]): Promise<number> {
  const words = launch(openmpi, 2, variant.command.split(" "));
  const options = { cwd, env: { ...environment(), ...variant.env }, seconds: 600 };
  const profiler = flags ? [process.execPath, cli, "run", ...flags, "--"] : [];
  const started = performance.now();
  const { status, stderr } = await execute([...(variant.around ?? []), ...profiler, ...words], options);
  if (status !== 0) throw new Error(`${variant.command} failed:\n${stderr}`);
  return (performance.now() - started) / 1000;
}
