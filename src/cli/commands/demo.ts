import { availableParallelism } from "node:os";
import { basename } from "node:path";
import type { Command } from "commander";
import { type EnvironmentOptions, RankscopeError } from "../../index.ts";
import { checkPlatform } from "../../launch/checks.ts";
import { exampleSource, withExample } from "../../launch/examples.ts";
import { shellLine } from "../../model/text.ts";
import { installMpi, usualWrapper } from "../../probe/discover/choose.ts";
import { findExecutable, here } from "../../probe/discover/files.ts";
import { launcherBeside } from "../../probe/discover/launcher.ts";
import { superviseJob } from "../job.ts";
import { addRecordingOptions } from "../recording.ts";
import { say } from "../say.ts";

export function define(command: Command): void {
  addRecordingOptions(command).description("profile a small example program that has a flaw to find").action(demo);
}

async function demo({ mpicc, ...flags }: EnvironmentOptions): Promise<void> {
  checkPlatform();
  const wrapper = usualWrapper(mpicc, here());
  // Half of the CPUs that are reported may be second threads of a core.
  const words = [launcherFor(wrapper), "-n", availableParallelism() >= 8 ? "4" : "2", "flame"];
  await withExample("flame", wrapper, (env) => {
    say(`profiling ${exampleSource("flame")}, as if you had typed:\nrankscope run -- ${shellLine(words)}`);
    return superviseJob(words, { ...flags, env });
  });
}

function launcherFor(wrapper: string): string {
  const launcher = launcherBeside(wrapper);
  if (!launcher)
    throw new RankscopeError(`There is no mpirun or mpiexec in the same folder as ${wrapper}.`, installMpi);
  return findExecutable(basename(launcher), here()) === launcher ? basename(launcher) : launcher;
}
