/** The options that `run`, `env` and `demo` share. */
import { type Command, Option } from "commander";
import { recordingSettings } from "../launch/options.ts";
import { say } from "./say.ts";

export const mpiccFlags = "--mpicc <path>";

export function mpiccOption(otherwise = "the mpicc on the PATH"): Option {
  return new Option(mpiccFlags, `the MPI's compiler wrapper, or the folder of its mpi.h (default: ${otherwise})`);
}

function addNames(names: string, earlier: string[] = []): string[] {
  return [...earlier, ...names.split(/[\s,]+/).filter(Boolean)];
}

export const mpiOfCommand = "found from the program, then the launcher";

export function addRecordingOptions(command: Command, defaultMpi?: string): Command {
  command.option("-o, --output <run>", "the run folder to make (default: an unused name that ends in .rankscope)");
  for (const { flags, help, isList } of Object.values(recordingSettings)) {
    if (isList) command.option(flags, help, addNames);
    else command.option(flags, help);
    // An option that is not given must stay unset, so that its variable in the environment stands.
    if (flags.startsWith("--no-")) command.setOptionValue(flags.slice("--no-".length), undefined);
  }
  return command.addOption(mpiccOption(defaultMpi));
}

export function sayCompiling(mpi: string): void {
  say(`compiling the probe (the profiling library) for ${mpi}; this is needed only once.`);
}
