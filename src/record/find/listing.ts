/** Tells the jobs of one run apart, and explains a run that has none or several. */

import { RankscopeError } from "../../model/error.ts";
import { shellLine, shellWord } from "../../model/text.ts";
import { counted } from "../../model/units.ts";
import { HostFile, type HostProcess } from "../host/host-file.ts";
import { commandOf, wrongLauncher } from "../host/launch.ts";
import { hostEntries } from "../host/scan.ts";
import { processFlag } from "../layout/host.ts";
import type { Files } from "../storage/files.ts";
import type { RunFolder } from "../storage/job.ts";

const headBytes = 2 ** 16;
const mostListed = 20;
const longestCommand = 60;

/** The first process of a job's first host, read from the start of its file alone. */
export function firstProcess(files: Files): HostProcess | undefined {
  const [{ name }] = hostEntries(files);
  const head = Buffer.alloc(headBytes);
  return new HostFile(name, head.subarray(0, files.read(name, head, 0))).processes[0];
}

export function noJobs(run: RunFolder): RankscopeError {
  if (run.files.isDamaged()) {
    return new RankscopeError(
      `${run.path} is cut off or damaged, and none of its measurements can be read.`,
      "Copy or pack it again.",
    );
  }
  const reasons = [
    "Likely reasons:",
    ...(run.files.packed || run.launch?.endedAt ? [] : ["- The job has not reached MPI_Init yet."]),
    "- The command ran no MPI program, or ended before MPI_Init.",
    "- MPI is linked statically. Link with the line that `rankscope flags --static` prints.",
    "- The program uses a different MPI from the one that the probe was built for. Name its compiler with --mpicc.",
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
  const launcher = firsts.map((process) => process && wrongLauncher(process)).find(Boolean);
  const lines = [
    ...firsts.map((process, index) => shellWord(jobs[index].path) + describe(process)),
    ...(jobs.length > mostListed ? [`and so on, up to ${shellWord(jobs[jobs.length - 1].path)}`] : []),
    ...(launcher ? [launcher.message, launcher.cure] : []),
  ];
  return new RankscopeError(`${path} holds ${jobs.length} MPI jobs. Name one of them:`, lines.join("\n"));
}
