import type { Command } from "commander";
import { type EnvironmentOptions, environmentScript } from "../../index.ts";
import { addRecordingOptions, mpiOfCommand, sayCompiling } from "../recording.ts";
import { say } from "../say.ts";

const examples = `
Every MPI job that the script starts afterwards is profiled. In a batch script:
  eval "$(rankscope env)"
  srun ./app

Where compute nodes have no Node.js, save the lines on the login node and read them in the script:
  rankscope env -- ./app > rankscope.sh
  . ./rankscope.sh`;

export function define(command: Command): void {
  addRecordingOptions(command, mpiOfCommand)
    .description("print the shell lines that make a batch script profile its jobs")
    .usage("[options] [-- <command...>]")
    .argument("[command...]", "not run, but looked at to find the MPI and to name the run")
    .passThroughOptions()
    .addHelpText("after", examples)
    .action(async (words: string[], flags: EnvironmentOptions) => {
      process.stdout.write(await environmentScript(words, { ...flags, onCompile: sayCompiling, onWarning: say }));
    });
}
