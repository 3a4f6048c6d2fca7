/** The options that choose a part of a run, which all commands that read a profile share. */
import type { Command } from "commander";
import type { OpenOptions } from "../index.ts";

export type SelectionFlags = Pick<OpenOptions, "region" | "focus" | "hide">;

export function addSelectionOptions(command: Command): Command {
  const collect = (name: string, earlier: string[] = []): string[] => [...earlier, name];
  return command
    .option("--region <name>", "keep only what ran inside the regions of this name")
    .option("--focus <name>", "keep only this function and what it calls, such as Solver::run")
    .option("--hide <name>", "count a library or function as part of its callers; may be repeated", collect);
}

export function selectionOf({ region, focus, hide }: SelectionFlags): SelectionFlags {
  return { region, focus, hide };
}
