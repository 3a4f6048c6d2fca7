import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { RankscopeError } from "../model/error.ts";
import { runFolderPlace } from "../model/write-errors.ts";
import type { CommandParts } from "../probe/discover/command.ts";
import { jobsFolder } from "../record/storage/job.ts";
import { writeFailure } from "../system/output.ts";

export const runEnding = ".rankscope";

/** Names a run after its program or, for an interpreter, after the script. */
export function runName(command: readonly string[], { programs }: CommandParts): string {
  const script = command.find((word) => /^\S+\.(py|sh|bash)$/.test(word));
  const program = programs[0] && command[programs[0].at];
  const isOwnName = program && !/^(python|pypy)[\d.]*$/.test(basename(program));
  const name = basename((isOwnName ? program : (script ?? program)) ?? command[0]);
  return (
    name
      .replace(/\.(py|sh|bash|exe|x)$/, "")
      .replace(/^[.-]+/, "")
      .slice(0, 100) || "run"
  );
}

/** Refuses a path that holds anything. An empty folder may be used. */
export function checkUnused(output: string, cwd: string): void {
  const path = resolve(cwd, output);
  try {
    const found = statSync(path, { throwIfNoEntry: false });
    if (!found || (found.isDirectory() && readdirSync(path).length === 0)) return;
  } catch (error) {
    throw unwritable(output, error);
  }
  throw alreadyThere(output);
}

/** Makes the folder that was asked for, or else the first free one of NAME.rankscope, NAME-2.rankscope and so on. */
export function createRunFolder(output: string | undefined, name: string, cwd: string): string {
  if (output !== undefined) {
    // Of two launches that were given the same name at once, only one can make the folder of the jobs.
    if (!makeNew(join(output, jobsFolder), output, cwd)) throw alreadyThere(output);
    return output;
  }
  for (let number = 1; ; number++) {
    const folder = `${name}${number === 1 ? "" : `-${number}`}${runEnding}`;
    if (makeNew(folder, folder, cwd)) return createRunFolder(folder, name, cwd);
  }
}

function makeNew(path: string, run: string, cwd: string): boolean {
  const folder = resolve(cwd, path);
  // Node's own recursive mkdir loops for ever where a folder that exists refuses new entries, as /proc does.
  if (!existsSync(dirname(folder))) makeNew(dirname(folder), run, cwd);
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw unwritable(run, error);
  }
}

function alreadyThere(output: string): RankscopeError {
  return new RankscopeError(
    `${output} already exists, and a run is never overwritten.`,
    "Remove it, choose another name with -o, or leave -o out to get an unused name.",
  );
}

function unwritable(output: string, error: unknown): RankscopeError {
  return writeFailure(`the run folder ${output}`, error, runFolderPlace);
}
