/** What can be known to go wrong before a job spends its allocation. */
import { basename, resolve } from "node:path";
import { RankscopeError } from "../model/error.ts";
import { maskWords } from "../model/secrets.ts";
import { shellWord } from "../model/text.ts";
import { installMpi } from "../probe/discover/choose.ts";
import { findExecutable, isExecutable, isFile, type Surroundings } from "../probe/discover/files.ts";
import { isLauncherName } from "../probe/discover/launcher.ts";

const example = "rankscope run -- mpirun -n 4 ./app";

/** The batch systems' commands that return before the job runs, each with the options that make it wait. */
const submitters = new Map([
  ["sbatch", /^(-W|--wait)$/],
  ["qsub", /^(-I|-sync|block=true)$/],
  ["bsub", /^-(K|I\w*)$/],
]);

export function checkPlatform(): void {
  if (process.platform === "linux") return;
  throw new RankscopeError(
    "Jobs can be profiled on Linux only.",
    "Record the run there and copy it here, with `rankscope pack`: every other command works on this system.",
  );
}

export function checkCommand(command: readonly string[], where: Surroundings): void {
  if (command.length === 0) throw new RankscopeError("There is no command to profile.", `For example: ${example}`);
  if (!findExecutable(command[0], where)) throw notRunnable(command[0], where);
  if (where.env.OMPI_COMM_WORLD_SIZE || where.env.MPI_LOCALNRANKS) {
    throw new RankscopeError(
      "rankscope was started as a rank of an MPI job.",
      `Put it before the launcher: ${example}`,
    );
  }
  const waits = submitters.get(basename(command[0]));
  if (waits && !command.some((word) => waits.test(word))) {
    throw new RankscopeError(
      `${command[0]} only submits the job, so rankscope cannot profile it from here.`,
      'In the batch script, put `rankscope run --` before the launcher, or the line: eval "$(rankscope env)"',
    );
  }
}

function notRunnable(name: string, { cwd }: Surroundings): RankscopeError {
  const here = resolve(cwd, name);
  if (isExecutable(here)) {
    return new RankscopeError(
      `${name} is not on the PATH.`,
      `For the one in this folder, write ${shellWord(`./${name}`)}.`,
    );
  }
  if (isFile(here)) return new RankscopeError(`${name} is not executable.`, `Try: chmod +x ${shellWord(name)}`);
  if (/^\w+=/.test(name)) {
    return new RankscopeError(
      `${maskWords([name])[0]} sets a variable, and is no command.`,
      "Put it before rankscope, or start the command with env.",
    );
  }
  const cure = isLauncherName(name) ? `Load your MPI's module. ${installMpi}` : "Check its name and your PATH.";
  return new RankscopeError(`There is no command ${shellWord(name)}.`, cure);
}
