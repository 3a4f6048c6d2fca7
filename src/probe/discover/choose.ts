/** Decides which MPIs a command needs probes for. */
import { realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { RankscopeError } from "../../model/error.ts";
import type { CommandParts, MpiProgram } from "./command.ts";
import { type Family, familyTitles } from "./family.ts";
import { findExecutable, isFile, type Surroundings } from "./files.ts";
import { type Headers, type Installation, installationOf, installedMpis } from "./installation.ts";
import { type Launcher, launcherFamily } from "./launcher.ts";

export const installMpi = "On Debian or Ubuntu: sudo apt-get install gcc openmpi-bin libopenmpi-dev";
const nameTheMpi = "name its compiler wrapper, or the folder of its mpi.h, with --mpicc";

/** What `--mpicc` names: a compiler wrapper, or a folder that holds mpi.h. */
export function namedHeaders(name: string, where: Surroundings): Headers {
  const mpicc = findExecutable(name, where);
  if (mpicc) return { mpicc };
  const folder = resolve(where.cwd, name);
  if (isFile(join(folder, "mpi.h"))) return { includeDirs: [folder] };
  throw new RankscopeError(
    `--mpicc ${name} is neither a program nor a folder that holds mpi.h.`,
    "Give the compiler wrapper that your program was built with, or leave the option out.",
  );
}

/**
 * Goes by the programs, then by the launcher. Where neither tells, as for a script, the answer is one MPI of each
 * installed family: in each rank, the probe of the right family takes over.
 */
export function chooseMpis({ launcher, programs }: CommandParts, where: Surroundings): Installation[] {
  for (const program of programs) checkProgram(program, launcher);
  if (programs.length > 0) {
    return onePerFamily(
      programs.flatMap(({ mpi }) => (mpi.link === "shared" ? [requireHeaders(mpi.library, mpi.family, where)] : [])),
    );
  }
  const family = launcher && launcherFamily(launcher);
  if (family) return [requireHeaders(launcher.path, family, where)];
  const installed = installedMpis(where);
  if (installed.length > 0) return onePerFamily(installed);
  throw noMpi();
}

/** The headers of the MPI that the user would compile with. */
export function usualHeaders(where: Surroundings): Headers {
  const [usual] = installedMpis(where);
  if (usual) return usual.headers;
  throw noMpi();
}

/** The compiler wrapper that `--mpicc` names, or else the one that the user would get. */
export function usualWrapper(name: string | undefined, where: Surroundings): string {
  const candidates =
    name === undefined ? installedMpis(where).map(({ headers }) => headers) : [namedHeaders(name, where)];
  const found = candidates.find((headers) => "mpicc" in headers);
  if (found) return found.mpicc;
  throw name === undefined ? noMpi() : new RankscopeError(`--mpicc ${name} must be a compiler wrapper here.`);
}

export function noMpi(): RankscopeError {
  return new RankscopeError(
    "No MPI was found: there is no mpicc on the PATH.",
    `Load your MPI's module, or ${nameTheMpi}.\n${installMpi}`,
  );
}

function onePerFamily(mpis: Installation[]): Installation[] {
  return mpis.filter((mpi, index) => index === mpis.findIndex(({ family }) => family === mpi.family));
}

function requireHeaders(file: string, family: Family, where: Surroundings): Installation {
  const found = installationOf(file, family, where);
  if (found) return found;
  const advice = family === "openmpi" ? "libopenmpi-dev" : "libmpich-dev";
  throw new RankscopeError(
    `${file} belongs to ${familyTitles[family]}, but no mpi.h of that family was found to build the probe from.`,
    `Install that MPI's development files (on Debian or Ubuntu: ${advice}), or ${nameTheMpi}.`,
  );
}

function checkProgram({ path, mpi }: MpiProgram, launcher: Launcher | undefined): void {
  if (mpi.link === "static") {
    if (mpi.hasProbe) return;
    throw new RankscopeError(
      `${path} has MPI linked in statically, so rankscope cannot intercept its MPI calls at run time.`,
      "Link it again with the output of `rankscope flags --static` after its object files, or against the shared MPI.",
    );
  }
  const starts = launcher && launcherFamily(launcher);
  if (!starts || starts === mpi.family || mpi.family === "abi" || (starts === "openmpi" && mpi.pmix)) return;
  throw new RankscopeError(
    `${path} uses ${familyTitles[mpi.family]}, but ${launcher.path} belongs to ${familyTitles[starts]}. ` +
      "Each rank would run as a job of its own.",
    `Start it with ${ownLauncher(mpi.library, mpi.family)}. To run it as it is, ${nameTheMpi}.`,
  );
}

function ownLauncher(library: string, family: Family): string {
  const prefix = dirname(dirname(realpathSync(library)));
  const candidates = [join(prefix, "bin", "mpirun"), join(dirname(prefix), "bin", `mpirun.${family}`)];
  return candidates.find(isFile) ?? "the mpirun of its own MPI";
}
