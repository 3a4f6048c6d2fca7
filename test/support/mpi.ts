/** Compiling and running real MPI programs, for tests and benchmarks. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { basename, extname, join, resolve } from "node:path";
import { isFile } from "../../src/probe/discover/files.ts";

export const root = resolve(import.meta.dirname, "../..");
export const cli = join(root, "dist/cli.cjs");

export interface Mpi {
  readonly name: "openmpi" | "mpich";
  readonly mpicc: string;
  readonly mpicxx: string;
  readonly mpifort: string;
  readonly mpirun: string;
}

const debian = (name: Mpi["name"]): Mpi => ({
  name,
  mpicc: `/usr/bin/mpicc.${name}`,
  mpicxx: `/usr/bin/mpicxx.${name}`,
  mpifort: `/usr/bin/mpif90.${name}`,
  mpirun: `/usr/bin/mpirun.${name}`,
});
export const openmpi = debian("openmpi");
export const mpich = debian("mpich");
export const mpis = [openmpi, mpich];

/** Lets both MPIs run as root, on few cores and over shared memory alone. */
export const mpiEnvironment: NodeJS.ProcessEnv = {
  ...process.env,
  OMPI_ALLOW_RUN_AS_ROOT: "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
  OMPI_MCA_rmaps_base_oversubscribe: "1",
  OMPI_MCA_pml: "ob1",
  OMPI_MCA_btl: "self,vader",
  OMPI_MCA_mpi_yield_when_idle: "1",
  UCX_TLS: "self,sm",
  NO_COLOR: "1",
};

let scratchRoot: string | undefined;

/** A new empty folder, removed when the tests end. */
export function scratch(): string {
  if (!scratchRoot) {
    const made = mkdtempSync(join(process.env.RANKSCOPE_TEST_SCRATCH ?? tmpdir(), "rankscope-test-"));
    process.on("exit", () => rmSync(made, { recursive: true, force: true }));
    scratchRoot = made;
  }
  return mkdtempSync(join(scratchRoot, "t"));
}

/** The paths of the files below a folder whose names have this ending, in order. */
export function filesIn(folder: string, ending = ""): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  return paths.filter((path) => path.endsWith(ending) && isFile(path)).sort();
}

const compiled = new Map<string, string>();

/** Builds a C, C++ or Fortran source, named relative to test/programs/, with line numbers. Gives the program's path. */
export function compile(mpi: Mpi, source: string, flags: readonly string[] = []): string {
  const key = JSON.stringify([mpi.name, source, flags]);
  let program = compiled.get(key);
  if (!program) {
    const extension = extname(source);
    const compiler = extension === ".c" ? mpi.mpicc : extension === ".cpp" ? mpi.mpicxx : mpi.mpifort;
    const cwd = scratch();
    program = join(cwd, basename(source, extension));
    execFileSync(compiler, ["-g", "-O1", resolve(root, "test/programs", source), "-o", program, ...flags], { cwd });
    compiled.set(key, program);
  }
  return program;
}

/** The number of the line of a test program that holds `marker`. */
export function lineOf(source: string, marker: string): number {
  const lines = readFileSync(resolve(root, "test/programs", source), "utf8").split("\n");
  const index = lines.findIndex((line) => line.includes(marker));
  if (index < 0) throw new Error(`${source} has no line with ${marker}`);
  return index + 1;
}

export interface Outcome {
  readonly status: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface StartOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  /** After this long the command and all in its process group are killed, and `ended` rejects. */
  readonly seconds?: number;
}

export interface Started {
  readonly child: ChildProcess;
  readonly ended: Promise<Outcome>;
  /** What it has printed so far. */
  output(): { stdout: string; stderr: string };
}

/** Starts a command in a process group of its own, under a time limit. */
export function start(command: readonly string[], options: StartOptions = {}): Started {
  // Jobs of Open MPI would share one temporary folder, which a job that ends can remove under one that starts.
  const env = { ...mpiEnvironment, OMPI_MCA_orte_tmpdir_base: scratch(), ...options.env };
  const child = spawn(command[0], command.slice(1), { env, cwd: options.cwd ?? scratch(), detached: true });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
    });
  }
  child.stdin.end();
  const signalGroup = (signal: NodeJS.Signals): void => {
    try {
      if (child.pid) process.kill(-child.pid, signal);
    } catch {
      // The group has already ended.
    }
  };
  const ended = new Promise<Outcome>((settle, reject) => {
    const limit = setTimeout(
      () => {
        signalGroup("SIGTERM");
        setTimeout(() => {
          signalGroup("SIGKILL");
          reject(new Error(`Time limit: ${command.join(" ")}\n${output.stdout}${output.stderr}`));
        }, 3000);
        child.removeAllListeners("close");
      },
      (options.seconds ?? 150) * 1000,
    );
    child.on("error", reject).on("close", (status, signal) => {
      clearTimeout(limit);
      settle({ status, signal, ...output });
    });
  });
  return { child, ended, output: () => output };
}

export function execute(command: readonly string[], options: StartOptions = {}): Promise<Outcome> {
  return start(command, options).ended;
}

export function rankscope(words: readonly string[], options: StartOptions = {}): Promise<Outcome> {
  return execute([process.execPath, cli, ...words], options);
}

let yielder: string | undefined;

/** MPICH spins while it waits, which makes each message cost a time slice where ranks outnumber free cores. */
export function politeEnvironment(mpi: Mpi): NodeJS.ProcessEnv {
  if (mpi.name !== "mpich") return {};
  if (!yielder) {
    yielder = join(scratch(), "yield.so");
    execFileSync("cc", ["-O1", "-shared", "-fPIC", join(root, "test/programs/yield.c"), "-o", yielder, "-ldl"]);
  }
  return { LD_PRELOAD: yielder };
}

/** The words that start `ranks` ranks of a program. */
export function launch(mpi: Mpi, ranks: number, program: readonly string[]): string[] {
  const unbound = mpi.name === "openmpi" && ranks > availableParallelism() ? ["--bind-to", "none"] : [];
  return [mpi.mpirun, ...unbound, "-n", String(ranks), ...program];
}

export interface Profiled extends Outcome {
  /** The run folder. */
  readonly run: string;
}

/** `rankscope run` of a program on `ranks` ranks. `flags` are those of `run`. */
export async function profile(
  mpi: Mpi,
  ranks: number,
  program: readonly string[],
  options: StartOptions & { readonly flags?: readonly string[] } = {},
): Promise<Profiled> {
  const run = join(scratch(), "job.rankscope");
  const words = ["run", "-o", run, ...(options.flags ?? []), "--", ...launch(mpi, ranks, program)];
  return { ...(await rankscope(words, { ...options, env: { ...politeEnvironment(mpi), ...options.env } })), run };
}

/** What a command prints with `--json`, or what `export --to json` does; it must succeed. */
export async function rankscopeJson(words: readonly string[]) {
  const outcome = await rankscope(words);
  if (outcome.status !== 0) throw new Error(`rankscope ${words.join(" ")} failed:\n${outcome.stderr}`);
  return JSON.parse(outcome.stdout);
}

export const tablesOf = (run: string) => rankscopeJson(["export", run, "--to", "json"]);
