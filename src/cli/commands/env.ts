import type { Command } from "commander";
import { type EnvironmentOptions, environmentScript, type SiteOptions, siteScript } from "../../index.ts";
import { RankscopeError } from "../../model/error.ts";
import { addRecordingOptions, mpiOfCommand, sayCompiling } from "../recording.ts";
import { say } from "../say.ts";

const examples = `
Every MPI job that the script starts afterwards is profiled. In a batch script:
  eval "$(rankscope env)"
  srun ./app

Where compute nodes have no Node.js, save the lines on the login node and read them in the script:
  rankscope env -- ./app > rankscope.sh
  . ./rankscope.sh

For the operators of a centre, to record every MPI job of every user:
  rankscope env --site /scratch/rankscope --operators hpcstaff > /etc/profile.d/rankscope.sh`;

interface Flags extends EnvironmentOptions, SiteOptions {
  readonly site?: string;
}

function script(words: readonly string[], { site, ...flags }: Flags): Promise<string> {
  const options = { ...flags, onCompile: sayCompiling, onWarning: say };
  if (site !== undefined) {
    if (words.length > 0) throw new RankscopeError("--site takes no command.", "Name the MPI with --mpicc.");
    return siteScript(site, options);
  }
  const stray = (["operators", "probes", "modulefile"] as const).find((name) => flags[name] !== undefined);
  if (stray) throw new RankscopeError(`--${stray} can be used only with --site.`);
  return environmentScript(words, options);
}

export function define(command: Command): void {
  addRecordingOptions(command, mpiOfCommand)
    .description("print the shell lines that make a batch script profile its jobs")
    .usage("[options] [-- <command...>]")
    .argument("[command...]", "the job's command; it is not run, only used to find the MPI and name the run")
    .option("--site <folder>", "record the jobs of all users, silently, into this folder")
    .option("--operators <group>", "with --site: the group that may read all runs (default: only you)")
    .option("--probes <folder>", "with --site: where to install the probes (default: <folder>.probes)")
    .option("--modulefile", "with --site: print a file for Lmod or Environment Modules")
    .passThroughOptions()
    .addHelpText("after", examples)
    .action(async (words: string[], flags: Flags) => {
      process.stdout.write(await script(words, flags));
    });
}
