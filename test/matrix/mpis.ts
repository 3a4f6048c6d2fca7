/** The MPIs of conda-forge that `npm run matrix` tests, and what each needs in order to build and run here. */

export interface MatrixMpi {
  readonly title: string;
  /** The conda package. */
  readonly package: string;
  /** The Debian MPI whose place it takes in the tests. */
  readonly like: "openmpi" | "mpich";
  /** The shell command that compiles with one of `mpicc`, `mpicxx` and `mpifort`. */
  readonly compiler: (prefix: string, wrapper: string, compiler: string) => string;
  /** What follows the usual names of its wrappers. */
  readonly ending?: string;
  readonly env?: (prefix: string) => NodeJS.ProcessEnv;
  /** Tests whose programs do not work with it even without the probe: a pattern of their names, and why. */
  readonly without?: Readonly<Record<string, string>>;
}

/** The wrappers default to conda's own compilers, which are not installed with them. */
const ownWrapper: MatrixMpi["compiler"] = (prefix, wrapper, compiler) => {
  const variable = { gcc: "CC", "g++": "CXX" }[compiler] ?? "FC";
  const chosen = `OMPI_${variable}=${compiler} MPICH_${variable}=${compiler}`;
  return `${chosen} ${prefix}/bin/${wrapper} "$@" -Wl,-rpath,${prefix}/lib`;
};

/** Intel's runtime comes without headers, but is compatible with those of MPICH. */
const mpichHeaders: MatrixMpi["compiler"] = (prefix, wrapper, compiler) =>
  `${compiler} -I/usr/include/$(gcc -dumpmachine)/mpich "$@" -L${prefix}/lib -Wl,-rpath,${prefix}/lib ` +
  `${wrapper === "mpifort" ? "-lmpifort " : ""}-lmpi`;

const invalidCalls = { "invalid calls": "invalid calls, which it reports as successes" };

export const matrixMpis: Readonly<Record<string, MatrixMpi>> = {
  openmpi: {
    title: "Open MPI 5",
    package: "openmpi=5",
    like: "openmpi",
    compiler: ownWrapper,
    env: () => ({ PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe", OMPI_MCA_btl: "self,sm" }),
  },
  mpich: {
    title: "MPICH 5",
    package: "mpich=5",
    like: "mpich",
    compiler: ownWrapper,
    without: {
      "use mpi|Fortran plug-in": "its Fortran modules, which are too new for gfortran 12",
      ...invalidCalls,
    },
  },
  abi: {
    title: "MPICH 5, standard ABI",
    package: "mpich=5",
    like: "mpich",
    compiler: ownWrapper,
    ending: "_abi",
    without: { Fortran: "Fortran, which it lacks", "invalid calls": "invalid calls, on which it crashes" },
  },
  mvapich: { title: "MVAPICH 4", package: "mvapich=4", like: "mpich", compiler: ownWrapper, without: invalidCalls },
  intel: {
    title: "Intel MPI",
    package: "impi_rt",
    like: "mpich",
    compiler: mpichHeaders,
    without: { mpi_f08: "`use mpi_f08`, for want of its own module" },
    env: (prefix) => ({ I_MPI_ROOT: prefix, I_MPI_FABRICS: "shm:ofi", FI_PROVIDER: "tcp" }),
  },
};
