/** Makes launchers carry the probe's variables to other hosts. Hydra and srun do so unless they are told not to. */
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { digest, refuseReadOnly } from "../probe/cache.ts";
import { fileStart, findExecutable, type Surroundings } from "../probe/discover/files.ts";
import { writeWhole } from "../system/output.ts";
import type { Change } from "./variables.ts";

export const openMpiListParameter = "mca_base_env_list";
const openMpiList = `OMPI_MCA_${openMpiListParameter}`;
const longestText = 1 << 16;

/** Only names are listed, so that what a script adds to LD_PRELOAD later travels too. */
export async function forwardingChanges(
  names: readonly string[],
  command: readonly string[],
  where: Surroundings,
  cache: string,
): Promise<Change[]> {
  return [
    ...(await openMpi4Changes(names, command, where, cache)),
    // Open MPI 5 passes on what matches these patterns. Version 4 ignores them, so the version need not be known.
    {
      name: "PMIX_MCA_pmdl_ompi_include_envars",
      value: names.join(","),
      list: { separator: ",", at: "end", usual: "OMPI_*,OPAL_*" },
    },
    // Steps inherit sbatch's --export through this. srun reads the list no further than NONE.
    {
      name: "SLURM_EXPORT_ENV",
      value: names.join(","),
      list: { separator: ",", at: "start" },
      ifSet: "SLURM_EXPORT_ENV",
    },
  ];
}

/**
 * Open MPI 4 has two ways, -x and mca_base_env_list, and refuses to start if both are used. A file of -x lines goes
 * with the user's own -x; where the user has a list, that is extended instead.
 */
async function openMpi4Changes(
  names: readonly string[],
  command: readonly string[],
  where: Surroundings,
  cache: string,
): Promise<Change[]> {
  const usual = configuredList(command, where);
  const extend: Change = { name: openMpiList, value: names.join(";"), list: { separator: ";", at: "end", usual } };
  if (usual) return [extend];
  const extendIfSet = { ...extend, ifSet: openMpiList };
  if (command.some((word) => setsList(word, where))) return [extendIfSet];
  const file: Change = {
    name: "OMPI_MCA_mca_base_envar_file_prefix",
    value: await optionsFile(names, cache),
    list: { separator: ",", at: "end" },
    ifUnset: openMpiList,
  };
  return [extendIfSet, file];
}

/** The list that the user's or the site's parameter file sets. */
function configuredList(command: readonly string[], where: Surroundings): string | undefined {
  const launchers = [...command.slice(0, 1), "mpirun"].flatMap((name) => findExecutable(name, where) ?? []);
  const files = [
    join(where.env.HOME ?? "", ".openmpi", "mca-params.conf"),
    ...launchers.map((path) => join(dirname(dirname(path)), "etc", "openmpi-mca-params.conf")),
    "/etc/openmpi/openmpi-mca-params.conf",
  ];
  const setting = new RegExp(`^\\s*${openMpiListParameter}\\s*=[ \\t]*(.*\\S)`, "m");
  return files.map((file) => setting.exec(fileStart(file, longestText))?.[1]).find(Boolean);
}

/** Whether a word of the command, or the script that it names, speaks of the list. */
function setsList(word: string, where: Surroundings): boolean {
  if (word.includes(openMpiListParameter)) return true;
  const file = findExecutable(word, where) ?? join(word.startsWith("/") ? "" : where.cwd, word);
  const isScript = word.endsWith("sh") || fileStart(file, 2) === "#!";
  return isScript && fileStart(file, longestText).includes(openMpiListParameter);
}

async function optionsFile(names: readonly string[], cache: string): Promise<string> {
  const text = names.map((name) => `-x ${name}\n`).join("");
  const path = join(cache, `openmpi-${digest([text])}.conf`);
  if (existsSync(path)) return path;
  refuseReadOnly(cache);
  await writeWhole(path, true, (temporary) => writeFile(temporary, text, { mode: 0o600 }));
  return path;
}
