/** The programs that read debug information and demangle names: those of binutils, or else of LLVM. */
import { spawn } from "node:child_process";
import { statSync } from "node:fs";
import type { Place } from "./store.ts";

type Command = readonly [program: string, ...options: string[]];

/** LLVM starts more slowly, but reads large debug information many times faster. */
const largeDebugBytes = 2 ** 24;

/** The output, or `null` if the program is missing or failed. */
function pipeThrough([program, ...options]: Command, lines: string[], signal?: AbortSignal): Promise<string | null> {
  return new Promise((resolve) => {
    // With a debuginfod server named, the tools would go to the network.
    const env = { ...process.env, DEBUGINFOD_URLS: "", LC_ALL: "C" };
    const child = spawn(program, options, { env, signal, stdio: ["pipe", "pipe", "ignore"] });
    const parts: Buffer[] = [];
    child.stdout.on("data", (part: Buffer) => parts.push(part));
    child.on("error", () => resolve(null));
    child.on("close", (status) => resolve(status === 0 ? Buffer.concat(parts).toString() : null));
    child.stdin.on("error", () => undefined).end(`${lines.join("\n")}\n`);
  });
}

async function firstThatWorks(commands: Command[], lines: string[], signal?: AbortSignal): Promise<string[] | null> {
  for (const command of commands) {
    const output = await pipeThrough(command, lines, signal);
    signal?.throwIfAborted();
    if (output !== null) return output.split("\n");
  }
  return null;
}

/** For each address its function and the ones that it was inlined into, innermost first; `null` without a tool. */
export async function findLines(file: string, addresses: number[], signal?: AbortSignal): Promise<Place[][] | null> {
  const commands: Command[] = [
    ["addr2line", "-a", "-i", "-f", "-C", "-e", file],
    ["llvm-symbolizer", "--output-style=GNU", "-a", "-i", "-C", `--obj=${file}`],
  ];
  if (statSync(file).size > largeDebugBytes) commands.reverse();
  const queries = addresses.map((address) => `0x${address.toString(16)}`);
  const output = await firstThatWorks(commands, queries, signal);
  const answers = output && parseLines(output);
  return answers?.length === addresses.length ? answers : null;
}

/** Each answer is its address on a line, then pairs of lines: a function, and `file:line`. */
function parseLines(output: string[]): Place[][] {
  const answers: Place[][] = [];
  for (let at = 0; at + 1 < output.length; at++) {
    if (/^0x[\da-f]+$/.test(output[at])) answers.push([]);
    else answers.at(-1)?.push(placeOf(output[at], output[++at]));
  }
  return answers;
}

function placeOf(symbol: string, position: string): Place {
  const [, file = "??", line = "?"] = /^(.*):(\d+|\?)(?: \(discriminator \d+\))?$/.exec(position) ?? [];
  // Without a line, the file is a guess from the symbol table.
  const known = file !== "??" && Number(line) > 0;
  return [symbol === "??" ? null : symbol, known ? file : null, known ? Number(line) : null];
}

/** Maps those of the names that are mangled C++ to readable ones. */
export async function demangle(names: (string | null)[], signal?: AbortSignal): Promise<Map<string, string>> {
  const mangled = [...new Set(names)].filter((name): name is string => /^_Z[\w.$]+$/.test(name ?? ""));
  const output = mangled.length > 0 ? await firstThatWorks([["c++filt"], ["llvm-cxxfilt"]], mangled, signal) : null;
  return new Map(mangled.map((name, index) => [name, output?.[index] || name]));
}
