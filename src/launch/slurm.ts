/** Keeps the probe's variables in what srun exports, without losing what the user's own list of exports says. */
import type { CommandParts } from "../probe/discover/command.ts";
import { amendAssignment, type Change, missingFrom } from "./variables.ts";

/** These stand for srun's --export, and the first one overrides the second, through which steps inherit sbatch's. */
const exportVariables = ["SRUN_EXPORT_ENV", "SLURM_EXPORT_ENV"];

/** If the word at this place holds the list of an --export option, that list. */
export function exportListAt(command: readonly string[], at: number): string | undefined {
  return command[at - 1] === "--export" ? command[at] : /^--export=(.*)/s.exec(command[at])?.[1];
}

/** Our names go first, since srun reads the list no further than NONE. */
export function amendExportList(list: string, changes: readonly Change[]): string {
  if (/^all$/i.test(list)) return list;
  const items = list.split(",");
  return [...missingFrom(items, changes), ...items.map((item) => amendAssignment(item, changes))].join(",");
}

export function slurmChanges(
  changes: readonly Change[],
  command: readonly string[],
  { launcher, programs }: CommandParts,
  env: NodeJS.ProcessEnv,
): Change[] {
  const options = launcher?.kind === "srun" ? command.slice(0, programs[0]?.at) : [];
  const lists = [...options.map((_, at) => exportListAt(options, at)), ...exportVariables.map((name) => env[name])];
  return [
    ...overriddenAssignments(lists.find(Boolean) ?? "", changes, env),
    ...exportVariables.map((name): Change => {
      const present = env[name] ?? "";
      // An assignment in the list would replace our value, so it is amended as it stands now.
      if (present.split(",").some((item) => amendAssignment(item, changes) !== item)) {
        return { name, value: amendExportList(present, changes) };
      }
      return { name, value: missingFrom([], changes).join(","), list: { separator: ",", at: "start" }, ifSet: name };
    }),
  ];
}

/**
 * With `ALL,LD_PRELOAD=tool.so`, srun uses the assignment only if its own environment lacks the variable. Since we set
 * the variable, the user's value has to be added to ours.
 */
function overriddenAssignments(list: string, changes: readonly Change[], env: NodeJS.ProcessEnv): Change[] {
  const items = list.split(",");
  if (!items.some((item) => /^all$/i.test(item))) return [];
  return changes.flatMap(({ name, list: ours }) => {
    const value = items.find((item) => item.startsWith(`${name}=`))?.slice(name.length + 1);
    if (!ours || !value || env[name] !== undefined) return [];
    return [{ name, value, list: { separator: ours.separator, at: ours.at === "start" ? "end" : "start" } }];
  });
}
