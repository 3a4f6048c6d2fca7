/** The programs that read debug information and demangle names: those of LLVM and of binutils. */
import { spawn } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Place } from "./store.ts";

type Command = readonly [program: string, ...options: string[]];

export interface Symbolizer {
  readonly name: "llvm-symbolizer" | "addr2line";
  readonly command: Command;
}

/** The output and the complaints of a program, or `null` if it is missing or failed. */
async function pipeThrough(
  [program, ...options]: Command,
  lines: string[],
  signal?: AbortSignal,
): Promise<{ lines: string[]; errors: string } | null> {
  // With a debuginfod server named, the tools would go to the network.
  const env = { ...process.env, DEBUGINFOD_URLS: "", LLVM_SYMBOLIZER_OPTS: "", LC_ALL: "C" };
  const child = spawn(program, options, { env, signal });
  const [output, errors]: Buffer[][] = [[], []];
  child.stdout.on("data", (part: Buffer) => output.push(part));
  child.stderr.on("data", (part: Buffer) => errors.length < 16 && errors.push(part));
  child.stdin.on("error", () => undefined).end(`${lines.join("\n")}\n`);
  const status = await new Promise((resolve) => child.on("error", resolve).on("close", resolve));
  signal?.throwIfAborted();
  return status === 0 ? { lines: `${Buffer.concat(output)}`.split("\n"), errors: `${Buffer.concat(errors)}` } : null;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Those on the PATH, the better one first: addr2line misnames some inlined functions, and is slow on large files. */
export function findSymbolizers(): Symbolizer[] {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const find = (name: string): string | undefined => folders.map((folder) => join(folder, name)).find(existsSync);
  // Debian and Ubuntu may install it only under a name with a version, such as llvm-symbolizer-14.
  const versioned = (): string[] => folders.flatMap(namesIn).filter((name) => /^llvm-symbolizer-\d\d$/.test(name));
  const llvm = find("llvm-symbolizer") ?? versioned().sort().at(-1);
  const gnu = find("addr2line");
  return [
    ...(llvm ? [{ name: "llvm-symbolizer", command: [llvm, "--output-style=GNU"] } as const] : []),
    ...(gnu ? [{ name: "addr2line", command: [gnu, "-f"] } as const] : []),
  ];
}

export interface Lines {
  /** For each address its function and the ones that it was inlined into, innermost first. */
  readonly places: Place[][];
  /** The tool said that it could not read some of the debug information. */
  readonly complained: boolean;
}

/** `null` if the tool failed. */
export async function findLines(
  { command }: Symbolizer,
  file: string,
  addresses: readonly number[],
  signal?: AbortSignal,
): Promise<Lines | null> {
  const queries = addresses.map((address) => `0x${address.toString(16)}`);
  const { lines = [], errors = "" } =
    (await pipeThrough([...command, "-a", "-i", "-C", "-e", file], queries, signal)) ?? {};
  // Each answer is its address on a line, then pairs of lines: a function, and `file:line`.
  const places: Place[][] = [];
  for (let at = 0; at + 1 < lines.length; at++) {
    if (/^0x[\da-f]+$/.test(lines[at])) places.push([]);
    else places.at(-1)?.push(placeOf(lines[at], lines[++at]));
  }
  return places.length === addresses.length ? { places, complained: /error|unsupported/i.test(errors) } : null;
}

function placeOf(symbol: string, position: string): Place {
  const [, file = "??", line = "?"] = /^(.*):(\d+|\?)(?: \(discriminator \d+\))?$/.exec(position) ?? [];
  // Optimised code may have a path but no line. A bare name without a line is only a guess from the symbol table.
  const known = file !== "??" && (Number(line) > 0 || file.startsWith("/"));
  return [symbol === "??" ? null : symbol, known ? file : null, (known && Number(line)) || null];
}

/** Gives a function that makes the mangled C++ names among `names` readable, and leaves others as they are. */
export async function demangler(names: readonly string[], signal?: AbortSignal): Promise<(name: string) => string> {
  const mangledPart = /^_Z[\w.$]+/;
  const mangled = [...new Set(names.flatMap((name) => mangledPart.exec(name) ?? []))];
  let output: { lines: string[] } | null = null;
  for (const program of mangled.length > 0 ? ["c++filt", "llvm-cxxfilt"] : [])
    output ??= await pipeThrough([program], mangled, signal);
  const readable = new Map(mangled.map((name, index) => [name, output?.lines[index]]));
  return (name) => name.replace(mangledPart, (part) => readable.get(part) || part);
}
