/** Changes to environment variables, as data: `run` applies them, and `env` prints shell lines that do the same. */
import { shellWord } from "../model/text.ts";

export interface Change {
  readonly name: string;
  readonly value: string;
  /** Makes `value` an addition to the list that the variable holds, or else to `usual`. */
  readonly list?: { readonly separator: string; readonly at: "start" | "end"; readonly usual?: string };
  /** The change is made only if this variable has a value, or only if it has none. */
  readonly ifSet?: string;
  readonly ifUnset?: string;
}

export function applyChanges(changes: readonly Change[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const changed = { ...env };
  for (const change of changes) {
    if ((change.ifSet && !changed[change.ifSet]) || (change.ifUnset && changed[change.ifUnset])) continue;
    changed[change.name] = changedValue(change, changed[change.name]);
  }
  return changed;
}

export function changedValue({ value, list }: Change, present: string | undefined): string {
  const rest = present || list?.usual;
  if (!list || !rest) return value;
  return list.at === "start" ? value + list.separator + rest : rest + list.separator + value;
}

/** Adds the probe to a value that the user gives one of its lists, as in `-x LD_PRELOAD=tool.so`. */
export function amendAssignment(word: string, changes: readonly Change[]): string {
  const change = changes.find(({ name, list }) => list && word.startsWith(`${name}=`));
  return change ? `${change.name}=${changedValue(change, word.slice(change.name.length + 1))}` : word;
}

/** The names of the changed variables that a list of names and assignments lacks. */
export function missingFrom(items: readonly string[], changes: readonly Change[]): string[] {
  const listed = items.map((item) => item.split("=")[0]);
  return changes.map(({ name }) => name).filter((name) => !listed.includes(name));
}

/** A line for any POSIX shell, also under `set -eu`. It looks at the variables as they are when it is run. */
export function shellChange(change: Change): string {
  const { name, list, ifSet, ifUnset } = change;
  const set = (value: string): string => `export ${name}=${value}`;
  let line = set(shellWord(changedValue(change, undefined)));
  if (list) {
    const merged =
      list.at === "start"
        ? `${shellWord(change.value + list.separator)}"$${name}"`
        : `"$${name}"${shellWord(list.separator + change.value)}`;
    line = ifSet === name ? set(merged) : `if [ -n "\${${name}-}" ]; then ${set(merged)}; else ${line}; fi`;
  }
  if (ifSet) return `if [ -n "\${${ifSet}-}" ]; then ${line}; fi`;
  return ifUnset ? `if [ -z "\${${ifUnset}-}" ]; then ${line}; fi` : line;
}
