import { accessSync, closeSync, constants, openSync, readSync, type Stats, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Where and with which variables a command is to run. */
export interface Surroundings {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

export function here(): Surroundings {
  return { cwd: process.cwd(), env: process.env };
}

export function searchPath({ cwd, env }: Surroundings): string[] {
  return (env.PATH ?? "/usr/bin:/bin").split(delimiter).map((folder) => resolve(cwd, folder));
}

/** The file that a shell would run for `name`. Links are kept, since MPI's tools act by the name they are called by. */
export function findExecutable(name: string, where: Surroundings): string | undefined {
  const folders = name.includes("/") ? [where.cwd] : searchPath(where);
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

export function isFile(path: string): boolean {
  return statOrNothing(path)?.isFile() ?? false;
}

export function isExecutable(path: string): boolean {
  return isFile(path) && permits(path, constants.X_OK);
}

export function permits(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** The first bytes of a file, one character to a byte; empty if it cannot be read. */
export function fileStart(path: string, bytes: number): string {
  if (!isFile(path) || !permits(path, constants.R_OK)) return "";
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(bytes);
    return buffer.toString("latin1", 0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}

/** Any word of a command is tried as a path, so every failure only means that it is none. */
function statOrNothing(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
