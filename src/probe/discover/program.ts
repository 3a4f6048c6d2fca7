/** Finds out which MPI library a program will load. */
import { execFile } from "node:child_process";
import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { probeVariables } from "../../record/layout/settings.ts";
import type { Family } from "./family.ts";
import { fileStart, findExecutable, type Surroundings } from "./files.ts";

export type MpiUse =
  /** `pmix` says that the library can also be started by the launchers that speak PMIx. */
  | { readonly link: "shared"; readonly family: Family; readonly library: string; readonly pmix: boolean }
  | { readonly link: "static"; readonly hasProbe: boolean };

const mpiLibrary = /^lib(mpi|mpich|mpi_(abi|ibm|cray|gnu|intel|nvidia|aocc|amd)\w*)\.so/;
const pythonName = /^(python|pypy)[\d.]*t?$/;

/** Texts that the two families' libraries hold even when stripped. */
const staticMarks = ["MPIR_Init_thread", "ompi_mpi_init"];

/** Prints mpi4py's extension modules without loading them, which would start MPI. */
const findMpi4py = `
import importlib.util, os
for folder in importlib.util.find_spec("mpi4py").submodule_search_locations:
    for name in os.listdir(folder):
        if name.startswith("MPI.") and name.endswith(".so"):
            print(os.path.join(folder, name))
`;

export async function mpiUsedBy(program: string, where: Surroundings): Promise<MpiUse | undefined> {
  const start = fileStart(program, 256);
  const python = pythonName.test(basename(program)) ? program : pythonOfScript(start, where);
  if (python) return mpiOfPython(python, where);
  if (!start.startsWith("\x7fELF")) return undefined;
  return (await sharedMpi(program, where)) ?? staticMpi(program);
}

function pythonOfScript(start: string, where: Surroundings): string | undefined {
  const words = /^#!(.*)/.exec(start)?.[1].split(/\s+/);
  const interpreter = words?.find((word) => pythonName.test(basename(word)));
  return interpreter && findExecutable(interpreter, where);
}

async function mpiOfPython(python: string, where: Surroundings): Promise<MpiUse | undefined> {
  const modules = (await outputOf(python, ["-c", findMpi4py], where)).split("\n").filter(Boolean);
  // A wheel holds one module for each family and chooses at run time, so it tells nothing.
  return modules.length === 1 ? sharedMpi(modules[0], where) : undefined;
}

/** Asks the loader, which alone knows run paths, LD_LIBRARY_PATH and what the program's libraries need in turn. */
async function sharedMpi(file: string, where: Surroundings): Promise<MpiUse | undefined> {
  const listing = await outputOf("ldd", [file], where);
  const libraries = [...listing.matchAll(/^\s*(\S+) => (.+?)(?: \(0x\w+\))?$/gm)];
  const loads = (prefix: string): boolean => libraries.some(([, name]) => name.startsWith(prefix));
  const library = libraries.find(([, name, path]) => mpiLibrary.test(name) && path.startsWith("/"))?.[2];
  if (!library) return undefined;
  const family = loads("libmpi_abi") ? "abi" : loads("libopen-pal") ? "openmpi" : "mpich";
  return { link: "shared", family, library, pmix: loads("libpmix") };
}

async function staticMpi(program: string): Promise<MpiUse | undefined> {
  const found = await textsIn(program, [...staticMarks, probeVariables.output]);
  if (!staticMarks.some((mark) => found.has(mark))) return undefined;
  return { link: "static", hasProbe: found.has(probeVariables.output) };
}

async function textsIn(file: string, texts: readonly string[]): Promise<Set<string>> {
  const found = new Set<string>();
  let tail = Buffer.alloc(0);
  for await (const piece of createReadStream(file, { highWaterMark: 1 << 20 })) {
    const bytes = Buffer.concat([tail, piece]);
    for (const text of texts) if (bytes.includes(text)) found.add(text);
    tail = bytes.subarray(-64);
  }
  return found;
}

/** What a command prints, or nothing if it fails: the search then goes on with the launcher. */
function outputOf(command: string, words: string[], { cwd, env }: Surroundings): Promise<string> {
  return new Promise((resolve) => {
    execFile(command, words, { cwd, env: { ...env, LD_PRELOAD: undefined }, timeout: 30_000 }, (error, stdout) =>
      resolve(error ? "" : stdout),
    );
  });
}
