/** Builds the programs in demo/ with the user's MPI. */
import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { messageOf, RankscopeError } from "../model/error.ts";
import { cacheFolder, writeInCache } from "../probe/cache.ts";
import { findCompiler } from "../probe/compiler.ts";
import { packagePath } from "../system/package.ts";

export type Example = "flame" | "hello";

/** Lets an example start as root, as in a container, and on a machine with one core. */
const permissive = {
  OMPI_ALLOW_RUN_AS_ROOT: "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
  OMPI_MCA_rmaps_base_oversubscribe: "1",
  PRTE_MCA_rmaps_default_mapping_policy: ":oversubscribe",
};

export function exampleSource(example: Example): string {
  return packagePath("demo", `${example}.c`);
}

/**
 * While `use` runs, the example is in a folder of its own, which is first on the PATH of `env`. That folder is in the
 * cache, which must allow execution anyway.
 */
export async function withExample<T>(
  example: Example,
  mpicc: string,
  use: (env: NodeJS.ProcessEnv, folder: string) => Promise<T>,
): Promise<T> {
  const cache = cacheFolder();
  const folder = await writeInCache(cache, () => mkdtemp(join(cache, `${example}-`)));
  try {
    await writeInCache(cache, () => compile(mpicc, exampleSource(example), join(folder, example)));
    return await use({ ...permissive, ...process.env, PATH: [folder, process.env.PATH].join(delimiter) }, folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Some wrappers default to a compiler that is not installed with them, and some leave out their library's path. */
async function compile(mpicc: string, source: string, program: string): Promise<void> {
  const compiler = findCompiler();
  const env = { OMPI_CC: compiler, MPICH_CC: compiler, ...process.env, LC_ALL: "C", TMPDIR: dirname(program) };
  const libraries = `-Wl,-rpath,${join(dirname(dirname(mpicc)), "lib")}`;
  try {
    await promisify(execFile)(mpicc, ["-O2", "-g", source, "-o", program, "-lm", libraries], { env });
  } catch (error) {
    throw new RankscopeError(`${mpicc} cannot compile a small MPI program.\n${messageOf(error).trim()}`);
  }
}
