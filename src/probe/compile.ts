/** Generates and compiles the probe for one MPI, unless the cache holds one made from the same sources. */
import { existsSync, readFileSync } from "node:fs";
import { rename, rm, symlink, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import { packagePath } from "../system/package.ts";
import type { Family, Probe, ProbeRequest } from "./build.ts";
import { buildFolder, digest, fileStamp, writeInCache } from "./cache.ts";
import { includeFoldersOf, runTool } from "./compiler.ts";
import { symbolsOf, type Wrapped, wrappedFunctions } from "./generate/functions.ts";
import { generateSources } from "./generate/sources.ts";
import { readDeclarations } from "./header.ts";
import { runtimeFiles } from "./runtime-files.ts";
import { wrapperTable } from "./wrapper-table.ts";

/** Open MPI keeps persistent collectives in a header of their own, and declares removed functions only when asked. */
const includes = [
  "#define OMPI_OMIT_MPI1_COMPAT_DECLS 0",
  "#include <mpi.h>",
  "#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)",
  "#include <mpi-ext.h>",
  "#endif",
].join("\n");

const familyTest = `
#if defined(MPI_ABI_VERSION) && !defined(MPICH_VERSION)
rs_family abi
#elif defined(OPEN_MPI)
rs_family openmpi
#elif defined(MPICH_VERSION) || defined(MPICH2)
rs_family mpich
#endif
`;

const commonFlags = [
  ...["-std=gnu11", "-D_GNU_SOURCE", "-fPIC", "-pthread", "-fvisibility=hidden", "-fasynchronous-unwind-tables"],
  ...["-fno-stack-protector", "-fno-tree-slp-vectorize", "-Wall", "-Wextra", "-Wno-deprecated-declarations"],
];

/**
 * The name of the link by which the probe is preloaded. AddressSanitizer's shared runtime ends the program unless the
 * first library in the process has "libasan.so" in its name. The option that turns this check off would be lost whenever
 * a script sets ASAN_OPTIONS. The file itself must not have that name, or the static runtime takes it for a second one.
 */
const preloadName = (family: Family): string => `librankscope-${family}-before-libasan.so`;

/** The tool that Kokkos and NVTX load. It is made from one folder of the runtime, and lies beside the probe. */
const annotationLibrary = "librankscope-annotations.so";

interface Toolchain {
  readonly compiler: string;
  readonly flags: readonly string[];
}

async function compileAll(
  { compiler, flags }: Toolchain,
  folder: string,
  sources: readonly string[],
): Promise<string[]> {
  // Two folders may hold sources of one name.
  const objectOf = (source: string): string => join(folder, `${sources.indexOf(source)}-${basename(source, ".c")}.o`);
  const queue = [...sources];
  const worker = async (): Promise<void> => {
    for (let source = queue.shift(); source; source = queue.shift()) {
      const level = basename(source).startsWith("rare-") ? "-O1" : "-O2";
      await runTool(compiler, [level, ...flags, `-I${folder}`, "-c", source, "-o", objectOf(source)], { folder });
    }
  };
  const results = await Promise.allSettled(Array.from({ length: Math.min(8, availableParallelism()) }, worker));
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return sources.map(objectOf);
}

/**
 * lld 14 takes nothing from an archive for a reference to `__real_NAME`, and leaves it null. So the
 * functions that the probe calls for itself are asked for by name.
 */
function linkerOptions(functions: readonly Wrapped[], sources: string): string {
  const called = new Set(Array.from(sources.matchAll(/\bRS_PMPI\(([A-Z]\w+)\)/g), ([, name]) => `PMPI_${name}`));
  return [
    "--gc-sections",
    "--eh-frame-hdr",
    ...functions.flatMap(symbolsOf).map((symbol) => `--wrap=${symbol}`),
    ...[...called].map((symbol) => `--undefined=${symbol}`),
    "",
  ].join("\n");
}

export async function compileProbe(
  request: ProbeRequest,
  cache: string,
  compiler: string,
  extraFlags: readonly string[],
): Promise<Probe> {
  const folders = "mpicc" in request ? await includeFoldersOf(request.mpicc) : request.includeDirs;
  // MPICH has one mpi.h for its own interface and the standard one, and its mpicc_abi chooses with this macro.
  const abi = "mpicc" in request && request.mpicc.endsWith("_abi") ? ["-DMPI_ABI"] : [];
  const headerFlags = [...abi, ...folders.flatMap((folder) => ["-isystem", folder])];
  const preprocessed = await runTool(compiler, ["-E", ...headerFlags, "-dD", "-x", "c", "-"], {
    input: includes + familyTest,
  });
  const family = (/^rs_family (\w+)/m.exec(preprocessed)?.[1] ?? "other") as Family;
  const functions = wrappedFunctions(readDeclarations(preprocessed));
  const generated = generateSources(functions, family, includes);
  if (!request.static) generated.set("wrapper-table.c", wrapperTable(functions));

  const runtime = packagePath("runtime");
  const handWritten = runtimeFiles(runtime);
  const flags = [
    ...commonFlags,
    ...headerFlags,
    ...(request.static ? ["-DRS_STATIC", "-ffunction-sections"] : []),
    ...extraFlags,
  ];
  const contents = [...generated.values(), ...handWritten.map((file) => readFileSync(file))];
  const linking = request.static ? linkerOptions(functions, contents.join("\n")) : "";
  const version = digest([preprocessed, fileStamp(compiler), linking, ...flags, ...contents]);
  const home = join(cache, `${family}-${version}`);
  const name = `librankscope-${family}.${request.static ? "o" : "so"}`;
  const probe: Probe = {
    path: join(home, request.static ? name : preloadName(family)),
    family,
    functions: functions.map((wrapped) => wrapped.name),
    header: /^# \d+ "(.*\/mpi\.h)"/m.exec(preprocessed)?.[1] ?? "mpi.h",
    linkArguments: request.static ? [join(home, name), `-Wl,@${join(home, "wrap.txt")}`, "-pthread"] : [],
  };
  if (existsSync(probe.path)) return probe;

  request.onBuild?.();
  await writeInCache(cache, async () => {
    const folder = await buildFolder(home);
    try {
      await Promise.all([...generated].map(([file, text]) => writeFile(join(folder, file), text)));
      const sources = [...[...generated.keys()].map((file) => join(folder, file)), ...handWritten];
      const toolchain = {
        compiler,
        flags: [...flags, `-I${runtime}`, `-DRS_ANNOTATION_LIBRARY="${annotationLibrary}"`],
      };
      const units = sources.filter((file) => file.endsWith(".c"));
      const objects = await compileAll(toolchain, folder, units);
      const forTool = objects.filter((_, at) => dirname(units[at]) === join(runtime, "annotations"));
      const forProbe = objects.filter((object) => !forTool.includes(object));
      // Binding a function on its first call would take much of a small signal stack.
      const kind = request.static ? ["-r", "-nostdlib"] : ["-shared", "-Wl,-z,now", "-pthread", "-ldl"];
      const link = (inputs: readonly string[], output: string): Promise<string> =>
        runTool(compiler, [...inputs, ...kind, ...extraFlags, "-o", join(folder, output)], { folder });
      await link(forProbe, name);
      if (!request.static) await link(forTool, annotationLibrary);
      if (request.static) await writeFile(join(folder, "wrap.txt"), linking);
      else await symlink(name, join(folder, preloadName(family)));
      await Promise.all(objects.map((object) => rm(object)));
      // Of several first uses at once, one wins this rename and the others use its probe.
      await rename(folder, home).catch(async (error: unknown) => {
        if (!existsSync(home)) throw error;
        if (existsSync(probe.path)) return;
        const files = request.static ? [name] : [annotationLibrary, name, preloadName(family)];
        for (const file of files) await rename(join(folder, file), join(home, file));
      });
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  });
  return probe;
}
