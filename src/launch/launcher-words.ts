/** Amends the options by which a command line would keep the probe from its ranks. */
import type { CommandParts } from "../probe/discover/command.ts";
import { openMpiListParameter } from "./forwarding.ts";
import { type Change, changedValue } from "./variables.ts";

const hydraSetsOne = /^--?g?env$/;
const hydraRestricts = /^--?g?env(none|list)(=|$)/;
const srunExport = "--export";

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
    const exports = launcher?.kind === "srun" ? amendExports(command, at, changes) : undefined;
    amended[at] = exports ?? amendWord(command, at, changes);
  }
  const restricted = env.HYDRA_ENV === "none" || places.some((at) => hydraRestricts.test(command[at]));
  if (launcher?.kind === "hydra" && restricted) {
    amended.splice(launcher.at + 1, 0, ...changes.flatMap(({ name }) => ["-genv", name, env[name] ?? ""]));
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

/** Our names go first, since srun reads the list no further than NONE. */
function amendExports(command: readonly string[], at: number, changes: readonly Change[]): string | undefined {
  const option = command[at].startsWith(`${srunExport}=`) ? `${srunExport}=` : "";
  const list = command[at].slice(option.length);
  if ((!option && command[at - 1] !== srunExport) || /^all$/i.test(list)) return undefined;
  const items = list.split(",");
  return option + [...missingFrom(items, changes), ...items.map((item) => amendAssignment(item, changes))].join(",");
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

/** Adds the probe to a value that the user gives one of its lists, as in `-x LD_PRELOAD=tool.so`. */
function amendAssignment(word: string, changes: readonly Change[]): string {
  const change = changes.find(({ name, list }) => list && word.startsWith(`${name}=`));
  return change ? `${change.name}=${changedValue(change, word.slice(change.name.length + 1))}` : word;
}

function missingFrom(items: readonly string[], changes: readonly Change[]): string[] {
  const listed = items.map((item) => item.split("=")[0]);
  return changes.map(({ name }) => name).filter((name) => !listed.includes(name));
}
