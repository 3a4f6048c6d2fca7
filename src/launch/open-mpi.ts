/** Makes Open MPI's mpirun pass variables to other hosts, which by default get only those named OMPI_*. */
import { existsSync, realpathSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { digest, writeInCache } from "../probe/cache.ts";
import { runTool } from "../probe/compiler.ts";
import type { CommandParts } from "../probe/discover/command.ts";
import { fileStart, findExecutable, type Surroundings } from "../probe/discover/files.ts";
import { writeWhole } from "../system/output.ts";
import type { Change } from "./variables.ts";

export const openMpiListParameter = "mca_base_env_list";
const listVariable = `OMPI_MCA_${openMpiListParameter}`;
const longestText = 1 << 16;

/** Each version ignores the other's settings, so the version need not be known. */
export async function openMpiChanges(
  names: readonly string[],
  command: readonly string[],
  { launcher }: CommandParts,
  where: Surroundings,
  cache: string,
): Promise<Change[]> {
  const launchers = launcher
    ? [launcher.path]
    : ["mpirun", "mpirun.openmpi"].flatMap((name) => findExecutable(name, where) ?? []);
  return [...(await version4Changes(names, textOf(command, where), launchers, where, cache)), openMpi5Change(names)];
}

export function openMpi5Change(names: readonly string[]): Change {
  return {
    name: "PMIX_MCA_pmdl_ompi_include_envars",
    value: names.join(","),
    list: { separator: ",", at: "end", usual: "OMPI_*,OPAL_*" },
  };
}

/**
 * Open MPI 4 has two ways, -x and mca_base_env_list, and refuses to start if both are used. A file of -x lines goes
 * with the user's own -x; where the user has a list, that is extended instead.
 */
async function version4Changes(
  names: readonly string[],
  commandText: string,
  launchers: readonly string[],
  where: Surroundings,
  cache: string,
): Promise<Change[]> {
  const usual = configuredList(launchers, where);
  const extend: Change = { name: listVariable, value: names.join(";"), list: { separator: ";", at: "end", usual } };
  if (usual) return [extend];
  const extendIfSet = { ...extend, ifSet: listVariable };
  if (commandText.includes(openMpiListParameter)) return [extendIfSet];
  // --tune replaces the parameter that is meant for such a file. The file then joins the usual parameter files.
  const tuned = /(^|\s)--?tune\s|mca_base_envar_file_prefix/.test(commandText);
  const usualFiles = tuned ? await parameterFiles(launchers, where) : undefined;
  const file: Change = {
    name: usualFiles ? "OMPI_MCA_mca_base_param_files" : "OMPI_MCA_mca_base_envar_file_prefix",
    value: await optionsFile(names, cache),
    list: { separator: ",", at: "end", usual: usualFiles },
    ifUnset: listVariable,
  };
  return [extendIfSet, file];
}

/** The words of a command, and the text of the scripts among them. */
function textOf(command: readonly string[], where: Surroundings): string {
  const scripts = command.map((word) => {
    const file = findExecutable(word, where) ?? resolve(where.cwd, word);
    return word.endsWith("sh") || fileStart(file, 2) === "#!" ? fileStart(file, longestText) : "";
  });
  return [...command, ...scripts].join("\n");
}

const userParameters = ({ env }: Surroundings): string => join(env.HOME ?? "", ".openmpi", "mca-params.conf");

/** The list that the user's or the site's parameter file sets. */
function configuredList(launchers: readonly string[], where: Surroundings): string | undefined {
  const files = [
    userParameters(where),
    ...launchers.map((path) => join(dirname(dirname(path)), "etc", "openmpi-mca-params.conf")),
    "/etc/openmpi/openmpi-mca-params.conf",
  ];
  const setting = new RegExp(`^\\s*${openMpiListParameter}\\s*=[ \\t]*(.*\\S)`, "m");
  return files.map((file) => setting.exec(fileStart(file, longestText))?.[1]).find(Boolean);
}

/** The parameter files that the launcher reads by default, if it is of version 4. None may be lost, so it is asked. */
async function parameterFiles(launchers: readonly string[], where: Surroundings): Promise<string | undefined> {
  const orterun = launchers.map((path) => realpathSync(path)).find((path) => basename(path) === "orterun");
  if (!orterun) return undefined;
  const answer = await runTool(join(dirname(orterun), "ompi_info"), ["--path", "sysconfdir", "--parsable"]).catch(
    () => "",
  );
  const site = /^path:sysconfdir:(.+)/m.exec(answer)?.[1];
  return site && `${userParameters(where)},${join(site, "openmpi-mca-params.conf")}`;
}

async function optionsFile(names: readonly string[], cache: string): Promise<string> {
  const text = names.map((name) => `-x ${name}\n`).join("");
  const path = join(cache, `openmpi-${digest([text])}.conf`);
  const write = (temporary: string): Promise<void> => writeFile(temporary, text, { mode: 0o600 });
  if (!existsSync(path)) await writeInCache(cache, () => writeWhole(path, true, write));
  return path;
}
