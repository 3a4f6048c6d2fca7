/** Changes to the environment as a module file. It is in Tcl, which both Lmod and Environment Modules read. */
import { probeVariables } from "../../record/layout/settings.ts";
import type { Change } from "../variables.ts";

const tclWord = (text: string): string => `"${text.replace(/[\\"$[\]{}]/g, "\\$&")}"`;
const isSet = (name: string): string => `([info exists env(${name})] && $env(${name}) ne "")`;

function moduleLines({ name, value, list, ifSet }: Change): string[] {
  if (!list) return [`setenv ${name} ${tclWord(value)}`];
  const add = (items: string): string =>
    `${list.at === "start" ? "prepend" : "append"}-path --delim ${tclWord(list.separator)} ${name} ${tclWord(items)}`;
  return [
    ...(list.usual ? [`if {!${isSet(name)}} { ${add(list.usual)} }`] : []),
    ifSet ? `if {${isSet(ifSet)}} { ${add(value)} }` : add(value),
  ];
}

/** It changes nothing for a user who has opted out, or where the probes are missing. Unloading it always works. */
export function moduleFile(
  heading: readonly string[],
  changes: readonly Change[],
  probes: readonly string[],
): string[] {
  const conditions = [`!${isSet(probeVariables.optOut)}`, ...probes.map((path) => `[file readable ${tclWord(path)}]`)];
  return [
    "#%Module",
    ...heading,
    'module-whatis "Records a profile of every MPI job"',
    `if {[module-info mode remove] || (${conditions.join(" && ")})} {`,
    ...changes.flatMap(moduleLines).map((line) => `  ${line}`),
    "}",
  ];
}
