/** The shell lines that prepare a batch script's environment as `run` would. */
import { isAbsolute } from "node:path";
import { shellWord } from "../model/text.ts";
import { here } from "../probe/discover/files.ts";
import { probeVariables } from "../record/layout/settings.ts";
import { jobsFolder } from "../record/storage/job.ts";
import { type InjectionOptions, prepareInjection } from "./injection.ts";
import { checkUnused, runEnding, runName } from "./run-folder.ts";
import { shellChange } from "./variables.ts";

const batchJobId = ["SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"].reduceRight(
  (otherwise, name) => `\${${name}:-${otherwise}}`,
  "$(date +%Y%m%d-%H%M%S)",
);

/**
 * The lines need no Node.js and choose a free run folder each time they are run, so they can be saved and reused.
 * `command`, which may be empty, serves only to find the MPI and to name the run.
 */
export async function shellScript(command: readonly string[], options: InjectionOptions): Promise<string> {
  const where = here();
  if (options.output !== undefined) checkUnused(options.output, where.cwd);
  const { parts, forRanks, forLaunchers } = await prepareInjection(command, options, where);
  const name = command.length > 0 ? runName(command, parts) : "run";
  const folder =
    options.output === undefined
      ? folderLines(`"$PWD"/${shellWord(name)}-"${batchJobId}"`, runEnding)
      : namedFolderLines(options.output.replace(/\/+$/, ""));
  return [...folder, ...[...forRanks, ...forLaunchers].map(shellChange), ""].join("\n");
}

function namedFolderLines(output: string): string[] {
  const ending = output.endsWith(runEnding) ? runEnding : "";
  const stem = shellWord(output.slice(0, output.length - ending.length));
  return folderLines(isAbsolute(output) ? stem : `"$PWD"/${stem}`, ending);
}

/** `stem` is shell text. As in `run`, whoever makes the folder of the jobs has the name. */
function folderLines(stem: string, ending: string): string[] {
  const { output } = probeVariables;
  return [
    `${output}=$(`,
    `  stem=${stem}; run="$stem${ending}"; number=1`,
    `  while mkdir -p "$run" && ! mkdir "$run/${jobsFolder}" 2>/dev/null && [ -e "$run/${jobsFolder}" ]; do`,
    `    number=$((number + 1)); run="$stem-$number${ending}"`,
    "  done",
    `  printf '%s' "$run"`,
    ")",
    `export ${output}`,
    `printf 'rankscope: recording into %s\\n' "$${output}" >&2`,
  ];
}
