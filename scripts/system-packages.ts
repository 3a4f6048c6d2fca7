/** What the demo and the tests need beside Node.js. */

/** Any one of `commands` will do, wherever it comes from. */
export const demoNeeds = [
  { commands: ["cc", "gcc"], debian: ["gcc", "libc6-dev"] },
  { commands: ["addr2line"], debian: ["binutils"] },
  { commands: ["mpicc"], debian: ["libopenmpi-dev"] },
  { commands: ["mpirun", "mpiexec"], debian: ["openmpi-bin"] },
] as const;

/** Debian's names, by what they are needed for. */
const packagesByUse = {
  mpis: "openmpi-bin libopenmpi-dev mpich libmpich-dev",
  languages: "gcc g++ gfortran libc6-dev binutils pkg-config python3-mpi4py",
  otherCompilers: "clang libclang-rt-dev lld valgrind gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
  realPrograms: "lammps lammps-examples hpcc libtrilinos-kokkos-dev",
  clusters: "slurmctld slurmd slurm-client munge libpmix-dev iproute2 util-linux bindfs fuse3 lmod",
  terminal: "tmux",
  page: "chromium firefox-esr poppler-utils fonts-dejavu-core",
  formats: "otf2-tools golang-go",
};

export const testPackages: readonly string[] = Object.values(packagesByUse).flatMap((names) => names.split(" "));
