/** How each launcher is told to give a rank CPUs of its own. */
import type { RunInfo } from "../../model/profile.ts";

/** The launcher's own options for ranks with this many threads each. The command tells the launcher, or else the MPI does. */
export function bindingFlags({ command, mpi }: RunInfo, threads: number): string {
  const launchedBy = (name: string): boolean => new RegExp(`(^|[ /])${name} `).test(command ?? "");
  if (launchedBy("srun"))
    return threads > 1 ? `srun --cpus-per-task=${threads} --cpu-bind=cores` : "srun --cpu-bind=cores";
  if (launchedBy("aprun")) return `aprun -d ${threads} -cc depth`;
  if (launchedBy("jsrun")) return `jsrun --cpu_per_rs ${threads} --bind packed:${threads}`;
  if (/Intel/.test(mpi ?? "")) return `I_MPI_PIN_DOMAIN=${threads}`;
  if (/MPICH|MVAPICH/.test(mpi ?? ""))
    return threads > 1 ? `mpiexec -bind-to core:${threads}` : "mpiexec -bind-to core";
  return threads > 1 ? `mpirun --map-by slot:PE=${threads}, or mpirun --bind-to none` : "mpirun --bind-to core";
}
