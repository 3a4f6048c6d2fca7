/** Finds the installed MPIs, as far as a probe needs them: for their mpi.h. */
import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Family } from "./family.ts";
import { fileStart, findExecutable, isExecutable, isFile, type Surroundings, searchPath } from "./files.ts";

/** A compiler wrapper or, where there is none, the folder of mpi.h. */
export type Headers = { readonly mpicc: string } | { readonly includeDirs: string[] };

export interface Installation {
  readonly family: Family;
  readonly headers: Headers;
}

/** Debian installs MPIs side by side and tells them apart by these endings. */
const wrapperNames = ["mpicc.openmpi", "mpicc.mpich", "mpicc", "mpicc_abi"];

/** The folder of a library is at most this far below its prefix, as in lib/x86_64-linux-gnu/openmpi/lib. */
const deepestLibrary = 4;

function wrapperFamily(mpicc: string): Family {
  if (basename(mpicc).endsWith("_abi")) return "abi";
  return basename(realpathSync(mpicc)) === "opal_wrapper" ? "openmpi" : "mpich";
}

/** The installation that a library or launcher belongs to, or else any of its family: their probes are alike. */
export function installationOf(file: string, family: Family, where: Surroundings): Installation | undefined {
  let prefix = realpathSync(file);
  for (let depth = 0; depth <= deepestLibrary; depth++) {
    prefix = dirname(prefix);
    const found = [...wrappersIn(join(prefix, "bin")), ...headersIn(prefix)].find((mpi) => mpi.family === family);
    if (found) return found;
  }
  return installedMpis(where).find((mpi) => mpi.family === family);
}

/** Every MPI that the environment offers, starting with that of `mpicc`. */
export function installedMpis(where: Surroundings): Installation[] {
  const cray = where.env.CRAY_MPICH_DIR ? headersIn(where.env.CRAY_MPICH_DIR) : [];
  const all = [...cray, ...searchPath(where).flatMap(wrappersIn)];
  const distinct = all.filter((mpi, index) => index === all.findIndex((other) => identity(other) === identity(mpi)));
  const mpicc = findExecutable("mpicc", where);
  const isUsual = (mpi: Installation): number => Number(mpicc !== undefined && mpi.family === wrapperFamily(mpicc));
  return distinct.sort((a, b) => isUsual(b) - isUsual(a));
}

export function describeHeaders(headers: Headers): string {
  return "mpicc" in headers ? headers.mpicc : join(headers.includeDirs[0], "mpi.h");
}

function identity({ family, headers }: Installation): string {
  return `${family} ${realpathSync(describeHeaders(headers))}`;
}

function wrappersIn(folder: string): Installation[] {
  const wrappers = wrapperNames.map((name) => join(folder, name)).filter(isExecutable);
  return wrappers.map((mpicc) => ({ family: wrapperFamily(mpicc), headers: { mpicc } }));
}

function headersIn(prefix: string): Installation[] {
  const include = join(prefix, "include");
  if (!isFile(join(include, "mpi.h"))) return [];
  const family = /define\s+OPEN_MPI\b/.test(fileStart(join(include, "mpi.h"), 1 << 16)) ? "openmpi" : "mpich";
  return [{ family, headers: { includeDirs: [include] } }];
}
