/** The options that `run`, `env` and `demo` share. */
import type { Command } from "commander";
import { recordingSettings } from "../launch/options.ts";
import { printable } from "../model/text.ts";

export const mpiccOption = [
  "--mpicc <path>",
  "the MPI's compiler wrapper, or the folder of its mpi.h (default: found from the program, then the launcher)",
] as const;

function addNames(names: string, earlier: string[] = []): string[] {
  return [...earlier, ...names.split(/[\s,]+/).filter(Boolean)];
}

export function addRecordingOptions(command: Command): Command {
  command.option("-o, --output <run>", "the run folder to make (default: a free name that ends in .rankscope)");
  for (const { flags, help, isList } of Object.values(recordingSettings)) {
    if (isList) command.option(flags, help, addNames);
    else command.option(flags, help);
  }
  return command.option(...mpiccOption);
}

/** Our own messages go to stderr, since stdout is the job's. */
export function say(message: string): void {
  process.stderr.write(`rankscope: ${message.split("\n").map(printable).join("\n  ")}\n`);
}

export function sayCompiling(mpi: string): void {
  say(`compiling the probe for ${mpi}; this is needed only once.`);
}
