/** Runs before each test file of the matrix, and puts the MPI under test in the place of Debian's. */
import { type Mpi, mpich, mpiEnvironment, mpis, openmpi } from "../support/mpi.ts";

const { mpi, env }: { mpi: Mpi; env: NodeJS.ProcessEnv } = JSON.parse(process.env.RANKSCOPE_TEST_MPI ?? "");
mpis.splice(0, mpis.length, Object.assign(mpi.name === "openmpi" ? openmpi : mpich, mpi));
Object.assign(mpiEnvironment, env);
