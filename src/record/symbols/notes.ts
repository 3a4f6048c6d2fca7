/** Tells the user why call sites lack names or lines, and what would bring them. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { groupBy } from "../../model/lists.ts";
import type { Frame, Note } from "../../model/profile.ts";
import { firstFew } from "../../model/words.ts";
import type { Module } from "../decode/stacks.ts";
import { isInstalled, isSystemLibrary } from "./module.ts";
import type { Source } from "./store.ts";

export interface ModuleOutcome {
  readonly module: Module;
  readonly source: Source;
  /** Some of its addresses are not resolved, since no file of its build was found. */
  readonly isLost: boolean;
}

const problems = {
  missing: [
    "missing-binary",
    "show only addresses: the file is not on this machine, or was deleted. Name a folder that holds it with --symbols, or open the run once on a machine that has it, which saves the names in the run.",
  ],
  rebuilt: [
    "rebuilt-binary",
    "show only addresses: the file was rebuilt or replaced after the job started. Put that build back, or name a folder that holds it with --symbols.",
  ],
  unreadable: [
    "no-symbolizer",
    "have no line numbers, since no tool here could read the debug information. Install llvm-symbolizer, or binutils 2.36 or later, and open the run again.",
  ],
  stripped: [
    "no-debug-info",
    "show addresses where function names were stripped from the file. Install the package's debug symbols and open the run again.",
  ],
  noLines: [
    "no-debug-info",
    "have no file and line, for lack of debug information. Compile with -g (optimisation can stay on), or install the package's debug symbols.",
  ],
} as const;

/** `sites` are the call sites in the module that have no source file. */
function problemOf({ module, source, isLost }: ModuleOutcome, sites: readonly Frame[]): keyof typeof problems | null {
  if (isLost) return existsSync(module.file) ? "rebuilt" : "missing";
  if (sites.length === 0 || isSystemLibrary(module)) return null;
  // A packaged file without a build id may only link to debug information that is not installed.
  if (source === "unreadable" && (module.buildId || !isInstalled(module))) return "unreadable";
  if (!isInstalled(module)) return "noLines";
  return sites.some(({ symbol }) => symbol === null) ? "stripped" : null;
}

export function symbolNotes(outcomes: readonly ModuleOutcome[], sites: readonly Frame[]): Note[] {
  const lineless = groupBy(
    sites.filter(({ file }) => file === null),
    ({ module }) => module,
  );
  const byProblem = groupBy(outcomes, (outcome) =>
    problemOf(outcome, lineless.get(basename(outcome.module.file)) ?? []),
  );
  return Object.entries(problems).flatMap(([problem, [kind, explanation]]) => {
    const names = [
      ...new Set(byProblem.get(problem as keyof typeof problems)?.map(({ module }) => basename(module.file))),
    ];
    return names.length > 0 ? [{ kind, message: `Call sites in ${firstFew(names.sort())} ${explanation}` }] : [];
  });
}
