/** Amends the options by which a command line would keep the probe from its ranks. */
import type { CommandParts } from "../probe/discover/command.ts";
import { openMpiListParameter } from "./open-mpi.ts";
import { amendExportList, exportListAt } from "./slurm.ts";
import { amendAssignment, type Change, changedValue, missingFrom } from "./variables.ts";

const hydraSetsOne = /^--?g?env$/;
const hydraRestricts = /^--?g?env(none|list)(=|$)/;
const rshExports = /^--?export(-all)?$/;

/** `changes` are those that the ranks need, and `env` the environment with them made. */
export function amendCommand(
  command: readonly string[],
  parts: CommandParts,
  changes: readonly Change[],
  env: NodeJS.ProcessEnv,
): string[] {
  const { launcher } = parts;
  const amended = [...command];
  const places = launchPlaces(command, parts);
  for (const at of places) {
    const exports = launcher?.kind === "srun" ? exportListAt(command, at) : undefined;
    amended[at] = exports
      ? command[at].slice(0, -exports.length) + amendExportList(exports, changes)
      : amendWord(command, at, changes);
  }
  const restricted = env.HYDRA_ENV === "none" || places.some((at) => hydraRestricts.test(command[at]));
  if (launcher?.kind === "hydra" && restricted) {
    amended.splice(launcher.at + 1, 0, ...changes.flatMap(({ name }) => ["-genv", name, env[name] ?? ""]));
  }
  if (launcher?.kind === "mpirun_rsh" && !places.some((at) => rshExports.test(command[at]))) {
    amended.splice(launcher.at + 1, 0, "-export");
  }
  return amended;
}

/** The places of the words that are not a program's own arguments. */
function launchPlaces(command: readonly string[], { programs }: CommandParts): number[] {
  const places: number[] = [];
  let inProgram = false;
  command.forEach((word, at) => {
    inProgram = word !== ":" && (inProgram || programs.some((program) => program.at === at));
    if (!inProgram && at > 0) places.push(at);
  });
  return places;
}

function amendWord(command: readonly string[], at: number, changes: readonly Change[]): string {
  const word = command[at];
  if (command[at - 1] === openMpiListParameter) {
    const items = word.split(";");
    return [...items.map((item) => amendAssignment(item, changes)), ...missingFrom(items, changes)].join(";");
  }
  const change = changes.find(({ name, list }) => list && name === command[at - 1]);
  return change && hydraSetsOne.test(command[at - 2]) ? changedValue(change, word) : amendAssignment(word, changes);
}
