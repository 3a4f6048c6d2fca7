/** Reads a command line for its launcher and its MPI programs, without knowing any launcher's options. */
import { resolve } from "node:path";
import { findExecutable, isExecutable, type Surroundings } from "./files.ts";
import { describeLauncher, isLauncherName, type Launcher } from "./launcher.ts";
import { type MpiUse, mpiUsedBy } from "./program.ts";

export interface MpiProgram {
  /** Its place among the command's words. */
  readonly at: number;
  readonly path: string;
  readonly mpi: MpiUse;
}

export interface CommandParts {
  readonly launcher: (Launcher & { readonly at: number }) | undefined;
  /** At most one for each section of an MPMD launch; none where scripts hide them. */
  readonly programs: readonly MpiProgram[];
}

/** The words after a program are its own arguments, up to the colon that starts the next section. */
export async function readCommand(words: readonly string[], where: Surroundings): Promise<CommandParts> {
  let launcher: CommandParts["launcher"];
  const programs: MpiProgram[] = [];
  const inspected = new Map<string, MpiUse | undefined>();
  for (let at = 0; at < words.length; at++) {
    const path = executableFor(words[at], where);
    if (!path) continue;
    if (isLauncherName(words[at])) {
      launcher ??= { ...describeLauncher(path), at };
      continue;
    }
    if (!inspected.has(path)) inspected.set(path, await mpiUsedBy(path, where));
    const mpi = inspected.get(path);
    if (!mpi) continue;
    programs.push({ at, path, mpi });
    at = launcher ? words.indexOf(":", at) : -1;
    if (at < 0) break;
  }
  return { launcher, programs };
}

/** Unlike a shell, launchers also look in the current folder. A library to preload may be executable too. */
function executableFor(word: string, where: Surroundings): string | undefined {
  if (word.startsWith("-") || /\.so(\.\d+)*$/.test(word)) return undefined;
  return findExecutable(word, where) ?? [resolve(where.cwd, word)].find(isExecutable);
}
