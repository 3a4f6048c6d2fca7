/** Gives the probe for an MPI: at once from the cache, or after compiling it. */
import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { writeWhole } from "../system/output.ts";
import { packagePath } from "../system/package.ts";
import { cacheFolder, digest, fileStamp } from "./cache.ts";
import { findCompiler } from "./compiler.ts";
import { runtimeFiles } from "./runtime-files.ts";

/** MPIs of one family can share a probe. `abi` is the standard ABI of MPI 5. */
export type Family = "openmpi" | "mpich" | "abi" | "other";

export type ProbeRequest = ({ readonly mpicc: string } | { readonly includeDirs: readonly string[] }) & {
  /** An object to link into a program whose MPI is static, in place of a library to preload. */
  readonly static?: boolean;
  /** Called when compiling starts, which takes some seconds. */
  readonly onBuild?: () => void;
};

export interface Probe {
  readonly path: string;
  readonly family: Family;
  /** All that it wraps, named as in C. */
  readonly functions: readonly string[];
  /** The mpi.h that it was made from. */
  readonly header: string;
  /** For a static probe, what to add to the link line. */
  readonly linkArguments: readonly string[];
}

interface Remembered {
  readonly stamp: string;
  readonly probe: Probe;
}

function recall(file: string): Remembered | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

export async function buildProbe(request: ProbeRequest, cache: string = cacheFolder()): Promise<Probe> {
  const compiler = findCompiler();
  const extraFlags = process.env.RANKSCOPE_CFLAGS?.split(/\s+/).filter(Boolean) ?? [];
  const runtime = packagePath("runtime");
  // The probe that was last built for the same request is still right while none of its input files has changed.
  const file = join(cache, `probe-${digest([JSON.stringify(request), compiler, runtime, ...extraFlags])}.json`);
  const inputs = [import.meta.filename, compiler, ...runtimeFiles(runtime)];
  const stampOf = (probe: Probe): string =>
    digest([...inputs, probe.header, ...("mpicc" in request ? [request.mpicc] : [])].map(fileStamp));
  const last = recall(file);
  if (last?.probe && last.stamp === stampOf(last.probe) && existsSync(last.probe.path)) return last.probe;

  const probe = await (await import("./compile.ts")).compileProbe(request, cache, compiler, extraFlags);
  const remembered: Remembered = { stamp: stampOf(probe), probe };
  const remember = (path: string): Promise<void> => writeFile(path, JSON.stringify(remembered), { mode: 0o600 });
  // It only saves time, and compute nodes may have the cache read-only.
  await writeWhole(file, true, remember).catch(() => undefined);
  return probe;
}
