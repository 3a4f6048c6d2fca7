/** Turns the return addresses in one program or library into functions and lines, never those of another build. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Module } from "../decode/catalog.ts";
import { type ElfSymbol, readElf } from "./elf.ts";
import type { Place } from "./store.ts";
import { demangle, findLines } from "./tools.ts";

export type SymbolProblem = "missing" | "rebuilt" | "noTool";

export interface Resolved {
  /** One for each address; absent if the module is missing or rebuilt. */
  readonly places?: Place[][];
  readonly problem?: SymbolProblem;
}

const debugRoot = "/usr/lib/debug";

/** Their lines tell a user nothing, and their debug files take long to read. */
export function isSystemLibrary({ file }: Module): boolean {
  return /^(libc|libpthread|libstdc\+\+|libgomp|libomp|libgfortran|(lib)?python\d|ld-linux[\w-]*)[.-]/.test(
    basename(file),
  );
}

const buildIdOf = (path: string): string | null => readElf(path, (elf) => elf.buildId());
const hasLines = (path: string): boolean => readElf(path, (elf) => elf.hasSection(".debug_line")) ?? false;

function isSameBuild(module: Module, path: string): boolean {
  if (module.buildId) return buildIdOf(path) === module.buildId;
  if (buildIdOf(path) !== "") return false;
  const { size, mtimeNs } = statSync(path, { bigint: true });
  return Number(size) === module.fileBytes && mtimeNs === module.modifiedAt;
}

function debugFileOf({ buildId }: Module, binary: string | null): string | undefined {
  if (binary && hasLines(binary)) return binary;
  const link = binary && readElf(binary, (elf) => elf.debugLink());
  // Without a build id, the tools follow the link themselves and check its checksum.
  if (!buildId) return binary && link ? binary : undefined;
  const candidates = [join(debugRoot, ".build-id", buildId.slice(0, 2), `${buildId.slice(2)}.debug`)];
  if (binary && link) {
    const home = dirname(binary);
    candidates.push(join(home, link), join(home, ".debug", link), join(debugRoot, home, link));
  }
  return candidates.find((path) => buildIdOf(path) === buildId && hasLines(path));
}

/** Only a symbol that covers the address will do: in a stripped library the nearest one is some other function. */
function symbolFinder(path: string): (address: number) => string | null {
  const functions: ElfSymbol[] = (readElf(path, (elf) => elf.symbols()) ?? [])
    .filter((symbol) => symbol.isFunction && symbol.defined && symbol.size > 0)
    .sort((a, b) => a.address - b.address);
  return (address) => {
    let [low, high] = [0, functions.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (functions[middle].address <= address) low = middle + 1;
      else high = middle;
    }
    const found = functions[low - 1];
    return found && address < found.address + found.size ? found.name : null;
  };
}

export function isFortran(file: string | null): boolean {
  return /\.(f|for|ftn|fpp|f77|f90|f95|f03|f08|f18)$/i.test(file ?? "");
}

/** `__grid_MOD_swap` (GNU) and `grid_mp_swap_` (Intel) become `grid::swap`, and `solve_` becomes `solve`. */
export function readableFortran(symbol: string, file: string | null): string {
  const inModule = /^__(\w+?)_MOD_(.+)$/.exec(symbol) ?? /^([a-z]\w*?)_mp_(\w+)_$/.exec(symbol);
  if (inModule) return `${inModule[1]}::${inModule[2]}`;
  return isFortran(file) ? symbol.replace(/(?<=[a-z\d])_$/, "") : symbol;
}

export async function resolveModule(module: Module, returns: number[], signal?: AbortSignal): Promise<Resolved> {
  const path = resolve(module.file);
  const binary = isSameBuild(module, path) ? path : null;
  const debugFile = isSystemLibrary(module) ? undefined : debugFileOf(module, binary);
  const source = debugFile ?? binary;
  if (!source) return { problem: existsSync(path) ? "rebuilt" : "missing" };
  // A return address may already belong to the next line, or the next function.
  const calls = returns.map((address) => Math.max(0, address - 1));
  const lines = debugFile ? await findLines(debugFile, calls, signal) : null;
  let symbolAt: ReturnType<typeof symbolFinder> | undefined;
  const found = calls.map((address, index): Place[] => {
    if (lines?.[index].some(([, , line]) => line !== null)) return lines[index];
    symbolAt ??= symbolFinder(source);
    return [[symbolAt(address), null, null]];
  });
  const names = await demangle(
    found.flat().map(([symbol]) => symbol),
    signal,
  );
  const readable = ([symbol, file, line]: Place): Place => [
    symbol && (names.get(symbol) ?? readableFortran(symbol, file)),
    file,
    line,
  ];
  return { places: found.map((places) => places.map(readable)), problem: debugFile && !lines ? "noTool" : undefined };
}
