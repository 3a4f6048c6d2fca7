import { type Command, Option } from "commander";
import { compilerFlags, type FlagsOptions } from "../../launch/flags.ts";
import { mpiccOption, sayCompiling } from "../recording.ts";

const examples = `
Examples:
  mpicc $(rankscope flags) app.c
  mpifort $(rankscope flags --fortran) app.f90
  export PYTHONPATH="$(rankscope flags --python)"
  mpicc app.o $(rankscope flags --static)`;

export function define(command: Command): void {
  command
    .description("print compiler flags for rankscope.h, or the link flags for a static MPI")
    .addOption(new Option("--fortran", "for Fortran: the module's source, to compile first").conflicts("static"))
    .addOption(new Option("--python", "for Python: the folder of rankscope.py").conflicts(["static", "fortran"]))
    .option("--static", "flags that link the probe into the program; put them after its object files")
    .addOption(mpiccOption())
    .addHelpText("after", examples)
    .action(async (options: FlagsOptions) => {
      console.log((await compilerFlags({ ...options, onCompile: sayCompiling })).join(" "));
    });
}
