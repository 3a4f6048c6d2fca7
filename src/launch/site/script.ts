/** The shell lines, or the module file, under which a centre records every MPI job of every user. */
import { resolve } from "node:path";
import { RankscopeError } from "../../model/error.ts";
import { shellWord } from "../../model/text.ts";
import { readCommand } from "../../probe/discover/command.ts";
import { here } from "../../probe/discover/files.ts";
import { probeVariables } from "../../record/layout/settings.ts";
import { checkPlatform } from "../checks.ts";
import { type InjectionOptions, probesFor } from "../injection.ts";
import { openMpi5Change } from "../open-mpi.ts";
import { recordingSettings, recordingVariables, siteSettingsVariable } from "../options.ts";
import { preloadChanges } from "../preload.ts";
import { slurmChanges } from "../slurm.ts";
import { type Change, shellChange } from "../variables.ts";
import { installProbes, prepareSiteFolder } from "./folders.ts";
import { moduleFile } from "./module-file.ts";

export interface SiteOptions extends InjectionOptions {
  /** The Unix group that may read the runs of all users. By default only the caller may. */
  readonly operators?: string;
  /** The folder in which the probes are installed. By default the site's folder with `.probes` added to its name. */
  readonly probes?: string;
  /** Gives a module file for Lmod or Environment Modules in place of shell lines. */
  readonly modulefile?: boolean;
}

const heading = [
  "# Records every MPI job for the operators of this site. Made by `rankscope env --site`.",
  `# To keep your jobs out, set ${probeVariables.optOut}=1.`,
];

function checkOptions(folder: string, options: SiteOptions): void {
  if (!folder) throw new RankscopeError("--site needs the name of a folder.");
  if (options.output !== undefined) throw new RankscopeError("-o cannot be used with --site, which names the folder.");
  const unfit = (["trace", "traceLimit", "probeWaits", "paused"] as const).find((key) => options[key]);
  if (!unfit) return;
  throw new RankscopeError(
    `${recordingSettings[unfit].flags.split(" ")[0]} cannot be used with --site, because it does not suit every job.`,
    "Users can ask for it with `rankscope run`.",
  );
}

export async function siteScript(folder: string, options: SiteOptions): Promise<string> {
  checkPlatform();
  checkOptions(folder, options);
  const [where, site] = [here(), resolve(folder)];
  const warned = new Set<string>();
  const warn = (message: string): void => {
    if (!warned.has(message)) options.onWarning?.(message);
    warned.add(message);
  };
  const settings = Object.entries(recordingVariables(options, {}));
  const noCommand = await readCommand([], where);
  const built = (await probesFor(noCommand, options, where)).probes.map(({ path }) => path);
  prepareSiteFolder(site, options.operators, warn);
  // The loader complains in every process about a probe that is missing, so they are not kept with the runs.
  const probes = await installProbes(built, resolve(options.probes ?? `${site}.probes`), warn);
  const forRanks: Change[] = [
    ...preloadChanges(probes),
    { name: probeVariables.site, value: site },
    ...settings.map(([name, value]) => ({ name, value })),
  ];
  const forwarded = [...forRanks, { name: probeVariables.optOut, value: "" }];
  // Open MPI 4 is not told to forward them: it refuses to start if a user then chooses its other way of forwarding.
  const changes = [
    ...forRanks,
    { name: siteSettingsVariable, value: settings.map((setting) => setting.join("=")).join(" ") },
    openMpi5Change(forwarded.map(({ name }) => name)),
    ...slurmChanges(forwarded, [], noCommand, {}),
  ].filter(({ value }) => value);
  const lines = options.modulefile ? moduleFile(heading, changes, probes) : shellFile(changes, probes);
  return `${lines.join("\n")}\n`;
}

function shellFile(changes: readonly Change[], probes: readonly string[]): string[] {
  const conditions = [`[ -z "\${${probeVariables.optOut}-}" ]`, ...probes.map((path) => `[ -r ${shellWord(path)} ]`)];
  // Each shell that a user starts may read the file again.
  const once = (change: Change): string =>
    change.list
      ? `case "\${${change.name}-}" in *${shellWord(change.value)}*) ;; *) ${shellChange(change)} ;; esac`
      : shellChange(change);
  return [...heading, `if ${conditions.join(" && ")}; then`, ...changes.map((change) => `  ${once(change)}`), "fi"];
}
