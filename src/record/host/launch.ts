/** What the records of a process say about how it was started. */
import { maskWords } from "../../model/secrets.ts";
import { processFlag, textTopic } from "../layout/host.ts";
import type { HostProcess } from "./host-file.ts";

/** The arguments of a process, with secrets masked. */
export function commandOf(process: HostProcess): string[] | null {
  const [bytes] = process.texts(textTopic.command);
  return bytes ? maskWords(bytes.toString().replace(/\0$/, "").split("\0")) : null;
}

/** A launcher of another MPI family starts each process as a job of its own. This says so, or gives `null`. */
export function wrongLauncher({ info }: HostProcess): { message: string; cure: string } | null {
  if (info.size !== 1 || info.launcherSize <= 1 || info.flags & processFlag.spawned) return null;
  return {
    message: `The launcher started ${info.launcherSize} processes, but each ran alone as a job of one rank: the launcher and the program belong to different MPIs.`,
    cure: "Start the program with the mpirun of the MPI that it was built with; under srun, pass --mpi=pmix for Open MPI or --mpi=pmi2 for MPICH.",
  };
}
