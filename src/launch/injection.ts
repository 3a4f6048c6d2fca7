/** Works out what the environment of a job must hold, for `run` and `env` alike. */
import { buildProbe, type Probe, type ProbeRequest } from "../probe/build.ts";
import { findCache } from "../probe/cache.ts";
import { chooseMpis, namedHeaders } from "../probe/discover/choose.ts";
import { type CommandParts, readCommand } from "../probe/discover/command.ts";
import type { Surroundings } from "../probe/discover/files.ts";
import { describeHeaders, type Headers } from "../probe/discover/installation.ts";
import { packagePath } from "../system/package.ts";
import { checkPlatform } from "./checks.ts";
import { forwardingChanges } from "./forwarding.ts";
import { checkExcluded, type RecordingOptions, recordingVariables } from "./options.ts";
import { preloadChanges } from "./preload.ts";
import type { Change } from "./variables.ts";

export interface InjectionOptions extends RecordingOptions {
  /** The run folder, which must not exist yet or be empty. By default a free name is chosen. */
  readonly output?: string;
  /** The MPI's compiler wrapper, or the folder of its mpi.h. By default it is found from the command. */
  readonly mpicc?: string;
  /** Called when the probe is not in the cache yet and is about to be compiled. */
  readonly onCompile?: (mpi: string) => void;
  /** Called when the cache is not in its usual place, as other users could change that. */
  readonly onWarning?: (message: string) => void;
}

export interface Injection {
  readonly parts: CommandParts;
  /** What every rank needs, but for the run folder. */
  readonly forRanks: readonly Change[];
  /** What makes launchers pass those on, and the run folder too. */
  readonly forLaunchers: readonly Change[];
}

export async function prepareInjection(
  command: readonly string[],
  options: InjectionOptions,
  where: Surroundings,
): Promise<Injection> {
  checkPlatform();
  const variables = recordingVariables(options, where.env);
  const parts = await readCommand(command, where);
  const { probes, cache } = await probesFor(parts, options, where);
  const forRanks: Change[] = [
    ...preloadChanges(probes.map(({ path }) => path)),
    // Last, so that it only ever makes `import rankscope` work.
    { name: "PYTHONPATH", value: packagePath("include"), list: { separator: ":", at: "end" } },
    ...Object.entries(variables).map(([name, value]) => ({ name, value })),
  ];
  return { parts, forRanks, forLaunchers: await forwardingChanges(forRanks, command, parts, where, cache) };
}

/** The probes that a command needs, from the cache or newly compiled. */
export async function probesFor(
  parts: CommandParts,
  options: InjectionOptions,
  where: Surroundings,
): Promise<{ probes: Probe[]; cache: string }> {
  const mpis =
    options.mpicc === undefined
      ? chooseMpis(parts, where).map(({ headers }) => headers)
      : [namedHeaders(options.mpicc, where)];
  const { folder: cache, moved } = findCache();
  if (moved) options.onWarning?.(moved);
  const probes = await Promise.all(mpis.map((headers) => buildProbe(probeRequest(headers, options), cache)));
  if (probes.length > 0)
    checkExcluded(
      options.exclude ?? [],
      probes.flatMap(({ functions }) => functions),
    );
  return { probes, cache };
}

export function probeRequest(headers: Headers, { onCompile }: Pick<InjectionOptions, "onCompile">): ProbeRequest {
  return { ...headers, onBuild: () => onCompile?.(describeHeaders(headers)) };
}
