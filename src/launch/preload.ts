import { basename, dirname } from "node:path";
import { RankscopeError } from "../model/error.ts";
import type { Change } from "./variables.ts";

/** Puts the probes first in LD_PRELOAD, so that they hand each call on to any other tool there. */
export function preloadChanges(probes: readonly string[]): Change[] {
  if (probes.length === 0) return [];
  const unusable = probes.find((path) => /[:;,]/.test(path));
  if (unusable) {
    throw new RankscopeError(
      `The probe cannot be loaded from ${dirname(unusable)}: its path contains a colon, semicolon or comma.`,
      "Set RANKSCOPE_CACHE to a folder without these characters.",
    );
  }
  const preload = (names: readonly string[]): Change => ({
    name: "LD_PRELOAD",
    value: names.join(":"),
    list: { separator: ":", at: "start" },
  });
  if (!probes.some((path) => path.includes(" "))) return [preload(probes)];
  // The loader splits LD_PRELOAD at spaces too, but not its search path.
  return [
    preload(probes.map((path) => basename(path))),
    { name: "LD_LIBRARY_PATH", value: probes.map(dirname).join(":"), list: { separator: ":", at: "start" } },
  ];
}
