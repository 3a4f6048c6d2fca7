import { realpathSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import type { Family } from "./family.ts";
import { isExecutable, isFile } from "./files.ts";

export interface Launcher {
  readonly path: string;
  /** `other` is a site's own script, or a launcher that passes the whole environment on by itself. */
  readonly kind: "openmpi" | "hydra" | "srun" | "mpirun_rsh" | "other";
}

const launcherName = /^(mpirun|mpiexec|orterun|prterun|srun|aprun|jsrun|ibrun)([._-]|$)/;

export function isLauncherName(word: string): boolean {
  return launcherName.test(basename(word)) && !/\.(sh|bash|py|log|out)$/.test(word);
}

/** Goes by the files alone: starting a launcher to ask for its version would take longer than all the rest. */
export function describeLauncher(path: string): Launcher {
  const real = realpathSync(path);
  const name = basename(real);
  if (name === "srun" || name === "mpirun_rsh") return { path, kind: name };
  if (name.includes("hydra")) return { path, kind: "hydra" };
  if (name === "orterun" || name === "prte") return { path, kind: "openmpi" };
  const hasBeside = (tool: string): boolean => name === "mpirun" && isFile(join(dirname(real), tool));
  // Intel MPI's mpirun is a script around Hydra, and that of Open MPI 5 a program of its own.
  const [hydra, openMpi] = [hasBeside("mpiexec.hydra"), hasBeside("ompi_info")];
  return { path, kind: hydra === openMpi ? "other" : hydra ? "hydra" : "openmpi" };
}

/** The family whose programs this launcher starts, if it belongs to one. */
export function launcherFamily({ kind }: Launcher): Family | undefined {
  if (kind === "openmpi") return "openmpi";
  return kind === "hydra" || kind === "mpirun_rsh" ? "mpich" : undefined;
}

/** The launcher that is installed with a compiler wrapper: `mpirun.mpich` for `mpicc.mpich`. */
export function launcherBeside(mpicc: string): string | undefined {
  const names = ["mpirun", "mpiexec"].map((name) => name + extname(mpicc));
  return names.map((name) => join(dirname(mpicc), name)).find(isExecutable);
}
