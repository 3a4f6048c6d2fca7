/** Makes launchers carry the probe's variables to other hosts. Hydra and srun do so unless they are told not to. */
import type { CommandParts } from "../probe/discover/command.ts";
import type { Surroundings } from "../probe/discover/files.ts";
import { probeVariables } from "../record/layout/settings.ts";
import { openMpiChanges } from "./open-mpi.ts";
import { slurmChanges } from "./slurm.ts";
import type { Change } from "./variables.ts";

/**
 * The changes to the launcher's environment that pass on `forRanks` and the run folder. Launchers are given only the
 * variables' names, so that what a script adds to LD_PRELOAD later travels too.
 */
export async function forwardingChanges(
  forRanks: readonly Change[],
  command: readonly string[],
  parts: CommandParts,
  where: Surroundings,
  cache: string,
): Promise<Change[]> {
  const changes = [...forRanks, { name: probeVariables.output, value: "" }];
  const names = changes.map(({ name }) => name);
  return [
    ...(await openMpiChanges(names, command, parts, where, cache)),
    ...slurmChanges(changes, command, parts, where.env),
  ];
}
