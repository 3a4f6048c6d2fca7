/** The system's C compiler, and where an MPI keeps its header. */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { RankscopeError } from "../model/error.ts";

interface ToolOptions {
  readonly input?: string;
  /** Where the tool is to keep its temporary files, so that a full disk can only be this folder's. */
  readonly folder?: string;
}

/** Runs a tool and gives what it printed. A failure carries the start of its complaints. */
export function runTool(tool: string, words: readonly string[], { input, folder }: ToolOptions = {}): Promise<string> {
  // A tool must not be profiled itself, or load an allocator meant for the job.
  const env = { ...process.env, LD_PRELOAD: undefined, LC_ALL: "C", TMPDIR: folder ?? process.env.TMPDIR };
  return new Promise((settle, reject) => {
    const child = execFile(tool, words, { env, maxBuffer: 1 << 26, timeout: 600_000 }, (error, stdout, stderr) => {
      if (!error) return settle(stdout);
      const complaints = stderr.trim().split("\n").slice(0, 12).join("\n") || error.message;
      reject(new RankscopeError(`${tool} failed:\n${complaints}`));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

export function findCompiler(): string {
  const chosen = process.env.RANKSCOPE_CC;
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  // On Cray systems `cc` is a wrapper that links MPI into everything, so it comes last.
  for (const name of chosen ? [chosen] : ["gcc", "clang", "cc"]) {
    const found = (name.includes("/") ? [name] : folders.map((folder) => join(folder, name))).find(existsSync);
    if (found) return resolve(found);
  }
  throw new RankscopeError(
    chosen
      ? `RANKSCOPE_CC names ${chosen}, which does not exist.`
      : "No C compiler was found, and rankscope needs one to compile its probe.",
    "Install gcc or clang (on Debian and Ubuntu: apt install gcc), load its module, or name it in RANKSCOPE_CC.",
  );
}

/** The folders that a compiler wrapper adds for mpi.h. Asking it to show them works even if its own compiler is missing. */
export async function includeFoldersOf(mpicc: string): Promise<string[]> {
  const shown = await runTool(mpicc, ["-show"]).catch(() => "");
  const folders = [...shown.matchAll(/(?:^|\s)-(?:I|isystem)\s*(?:"([^"]+)"|(\S+))/g)].map(
    (match) => match[1] ?? match[2],
  );
  if (folders.some((folder) => existsSync(join(folder, "mpi.h")))) return folders;
  const preprocessed = await runTool(mpicc, ["-E", "-x", "c", "-"], { input: "#include <mpi.h>\n" }).catch(() => "");
  const header = /^# \d+ "(.*\/mpi\.h)"/m.exec(preprocessed)?.[1];
  if (header) return [dirname(header)];
  throw new RankscopeError(
    `No mpi.h was found for ${mpicc}.`,
    "Install this MPI's development files (such as libopenmpi-dev or libmpich-dev), or name its compiler wrapper with --mpicc.",
  );
}
