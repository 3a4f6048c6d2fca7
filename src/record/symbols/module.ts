/** Turns the return addresses in one program or library into functions and lines. */
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Module } from "../decode/stacks.ts";
import { readElf } from "./elf.ts";
import { findFunctions, namedFunctions } from "./functions.ts";
import type { ModuleSymbols, Place, Source } from "./store.ts";
import { demangler, findLines, type Symbolizer } from "./tools.ts";

/** The files of one build, by what each is used for. They are often one file. */
export interface ModuleFiles {
  readonly binary: string;
  readonly symbolFile: string | undefined;
  readonly debugFile: string | undefined;
}

/** Their lines tell a user nothing, and their debug files take long to read. */
export function isSystemLibrary({ file }: Module): boolean {
  return /^(libc|libm|librankscope|libpthread|libstdc\+\+|libgomp|libomp|libgfortran|(lib)?python\d|ld-linux[\w-]*)[.-]/.test(
    basename(file),
  );
}

/** The system's folders, and those of Python's packages, Nix, Guix, Spack, EasyBuild and the vendors' own libraries. */
const packageFolders =
  /^\/(usr\/)?(s?bin|lib\w*)\/|\/(site|dist)-packages\/|^\/(nix|gnu)\/store\/|\/(opt\/spack|easybuild\/software)\/|^\/opt\/(cray|intel|nvidia|rocm)|^\/usr\/local\/cuda/;

/** Whether a package manager installed the file, so that its user is not the one to compile it. */
export function isInstalled({ file }: Module): boolean {
  return packageFolders.test(file) || existsSync(join(file, "../../conda-meta"));
}

/** `paths` are files of the module's build, of which there is at least one. */
export function chooseFiles(module: Module, paths: readonly string[]): ModuleFiles {
  const having = (...sections: string[]): string | undefined =>
    paths.find((path) => readElf(path, (elf) => sections.some((name) => elf.hasSection(name))));
  // Without a build id, the tools follow the link to a debug file themselves, and compare its checksum.
  const debugSections = [".debug_line", ".zdebug_line", ...(module.buildId ? [] : [".gnu_debuglink"])];
  return {
    binary: having(".text") ?? paths[0],
    symbolFile: having(".symtab"),
    debugFile: isSystemLibrary(module) ? undefined : having(...debugSections),
  };
}

/** The best that resolving with these files and tools could give. */
export function bestSource({ symbolFile, debugFile }: ModuleFiles, tools: () => readonly Symbolizer[]): Source {
  if (debugFile) return tools()[0]?.name ?? "unreadable";
  return symbolFile ? "symbols" : "stripped";
}

const hasFile = (inlined: readonly Place[] = []): boolean => inlined.some(([, file]) => file !== null);
const controlAddresses = 1000;

/**
 * Asks each tool in turn, until one can read the debug information. An answer without lines may mean code that was
 * compiled without -g, or a tool that is too old: binutils 2.30 prints `??:?` for DWARF 5 and exits with 0. To tell
 * these apart, the tool is also asked about functions from all over the file.
 */
async function readLines(
  { debugFile = "", symbolFile = debugFile }: ModuleFiles,
  calls: readonly number[],
  tools: readonly Symbolizer[],
  signal?: AbortSignal,
): Promise<{ source: Source; places: Place[][] }> {
  let partial: Place[][] = [];
  for (const tool of tools) {
    const lines = await findLines(tool, debugFile, calls, signal);
    if (!lines) continue;
    const { places, complained } = lines;
    if (places.every(hasFile) || (places.some(hasFile) && !complained)) return { source: tool.name, places };
    if (places.filter(hasFile).length > partial.filter(hasFile).length) partial = places;
    if (complained) continue;
    const starts = namedFunctions(symbolFile).map(({ address }) => address);
    const spread = starts.filter((_, index) => index % Math.ceil(starts.length / controlAddresses) === 0);
    if ((await findLines(tool, debugFile, spread, signal))?.places.some(hasFile)) return { source: tool.name, places };
  }
  return { source: "unreadable", places: partial };
}

export async function resolveModule(
  files: ModuleFiles,
  returns: readonly number[],
  tools: () => readonly Symbolizer[],
  signal?: AbortSignal,
): Promise<ModuleSymbols> {
  // A return address may already belong to the next line, or the next function.
  const calls = returns.map((address) => Math.max(0, address - 1));
  const { source, places: lines } = files.debugFile
    ? await readLines(files, calls, tools(), signal)
    : { source: bestSource(files, tools), places: [] };
  const isComplete = calls.every((_, index) => hasFile(lines[index]));
  const functions = isComplete ? [] : findFunctions(files.symbolFile ?? files.binary, files.binary, calls);
  const found = calls.map((_, index) => (hasFile(lines[index]) ? lines[index] : [functions[index]]));
  const demangle = await demangler(
    found.flat().map(([symbol]) => symbol ?? ""),
    signal,
  );
  const readable = ([symbol, ...rest]: Place): Place => [symbol && demangle(symbol), ...rest];
  return { source, places: new Map(found.map((inlined, index) => [returns[index], inlined.map(readable)])) };
}
