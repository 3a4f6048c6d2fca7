/** Tells the jobs of one run apart, and explains a run that has none or several. */

import { RankscopeError } from "../../model/error.ts";
import { maskWords } from "../../model/secrets.ts";
import { shellLine, shellWord } from "../../model/text.ts";
import { counted } from "../../model/units.ts";
import { HostFile, type HostProcess } from "../host/host-file.ts";
import { hostEntries } from "../host/scan.ts";
import { processFlag, textTopic } from "../layout/host.ts";
import type { Files } from "../storage/files.ts";
import type { RunFolder } from "./folder.ts";

const headBytes = 2 ** 16;
const mostListed = 20;
const longestCommand = 60;

/** The first process of a job's first host, read from the start of its file alone. */
export function firstProcess(files: Files): HostProcess | undefined {
  const [{ name }] = hostEntries(files);
  const head = Buffer.alloc(headBytes);
  return new HostFile(name, head.subarray(0, files.read(name, head, 0))).processes[0];
}

/** The arguments of a process, with secrets masked. */
export function commandOf(process: HostProcess): string[] | null {
  const [bytes] = process.texts(textTopic.command);
  return bytes ? maskWords(bytes.toString().replace(/\0$/, "").split("\0")) : null;
}

/** The number of processes that a launcher of another MPI family started, each as a job of its own; else 0. */
export function strandedOf({ info }: HostProcess): number {
  return info.size === 1 && info.launcherSize > 1 && !(info.flags & processFlag.spawned) ? info.launcherSize : 0;
}

export function wrongLauncher(processes: number): { message: string; cure: string } {
  return {
    message: `The launcher started ${processes} processes, but each ran alone as a job of one rank: it belongs to another MPI than the program.`,
    cure: "Start the program with the mpirun of the MPI that it was built with; under srun, pass --mpi=pmix for Open MPI or --mpi=pmi2 for MPICH.",
  };
}

export function noJobs(run: RunFolder): RankscopeError {
  if (run.files.isDamaged()) {
    return new RankscopeError(
      `${run.path} is cut off or damaged before its first host file.`,
      "Copy or pack it again.",
    );
  }
  const reasons = [
    "Likely reasons:",
    ...(run.files.packed || run.launch?.endedAt ? [] : ["- The job has not reached MPI_Init yet."]),
    "- The command ran no MPI program, or ended before MPI_Init.",
    "- MPI is linked statically. Link with the line that `rankscope flags --static` prints.",
    "- The program uses another MPI than the probe was built for. Name its compiler with --mpicc.",
    "- The launcher or a container did not pass LD_PRELOAD on, or the ranks' hosts cannot see the probe or this folder.",
    "`rankscope doctor` checks the set-up.",
  ];
  return new RankscopeError(`No MPI call was recorded in ${run.path}.`, reasons.join("\n"));
}

function describe(process: HostProcess | undefined): string {
  if (!process || process.info.rank < 0) return "";
  const command = shellLine(commandOf(process) ?? []);
  const spawned = process.info.flags & processFlag.spawned ? " (spawned)" : "";
  const shown = command.length > longestCommand ? `${command.slice(0, longestCommand - 3)}...` : command;
  return `  ${counted(process.info.size, "rank")}${spawned}  ${shown}`;
}

export function severalJobs({ path, jobs }: RunFolder): RankscopeError {
  const firsts = jobs.slice(0, mostListed).map((job) => firstProcess(job.files));
  const stranded = Math.max(...firsts.map((process) => (process ? strandedOf(process) : 0)));
  const lines = [
    ...firsts.map((process, index) => shellWord(jobs[index].path) + describe(process)),
    ...(jobs.length > mostListed ? [`and so on, up to ${shellWord(jobs[jobs.length - 1].path)}`] : []),
    ...(stranded > 0 ? Object.values(wrongLauncher(stranded)) : []),
  ];
  return new RankscopeError(`${path} holds ${jobs.length} MPI jobs. Name one of them:`, lines.join("\n"));
}
