/** Checks that this machine can profile jobs, as far as that can be told without a launcher or an allocation. */
import { constants } from "node:fs";
import { messageOf, RankscopeError } from "../model/error.ts";
import { buildProbe } from "../probe/build.ts";
import { findCache } from "../probe/cache.ts";
import { findCompiler } from "../probe/compiler.ts";
import { namedHeaders, noMpi } from "../probe/discover/choose.ts";
import { findExecutable, here, permits } from "../probe/discover/files.ts";
import { describeHeaders, type Headers, installedMpis } from "../probe/discover/installation.ts";
import { launcherBeside } from "../probe/discover/launcher.ts";
import { checkPlatform } from "./checks.ts";
import { type InjectionOptions, probeRequest } from "./injection.ts";
import { mountOf } from "./mounts.ts";
import { preloadChanges } from "./preload.ts";
import { runTrial } from "./trial.ts";

export interface Check {
  readonly subject: string;
  /** A `problem` keeps jobs from being profiled; a `warning` may, or makes profiles poorer. */
  readonly state: "ok" | "warning" | "problem";
  /** What was found, and then what to do about it. */
  readonly lines: readonly string[];
}

type Outcome = Omit<Check, "subject">;
export type DoctorOptions = Pick<InjectionOptions, "mpicc" | "onCompile">;

const ok = (...lines: string[]): Outcome => ({ state: "ok", lines });
const warning = (...lines: string[]): Outcome => ({ state: "warning", lines });

const localFileSystem = /^(ext\d|xfs|btrfs|zfs|f2fs|tmpfs|overlay)$/;
const batchCommands = ["sbatch", "qsub", "bsub", "flux"];

/** Gives each check as it is made, since compiling a probe takes a while. */
export async function* examine(options: DoctorOptions): AsyncGenerator<Check> {
  checkPlatform();
  const compiler = await check("Compiler", () => ok(findCompiler()));
  const cache = await check("Cache", checkCache);
  yield* [compiler, await check("Symbols", checkSymbols), cache, await check("Folder", checkFolder)];
  const mpis =
    options.mpicc === undefined
      ? installedMpis(here()).map(({ headers }) => headers)
      : [namedHeaders(options.mpicc, here())];
  if (mpis.length === 0) yield failed("MPI", noMpi());
  if (compiler.state === "problem" || cache.state === "problem") return;
  for (const headers of mpis) yield await check("MPI", () => checkMpi(headers, options));
}

async function check(subject: string, look: () => Outcome | Promise<Outcome>): Promise<Check> {
  try {
    return { subject, ...(await look()) };
  } catch (error) {
    return failed(subject, error);
  }
}

function failed(subject: string, error: unknown): Check {
  const cure = error instanceof RankscopeError && error.cure ? error.cure.split("\n") : [];
  return { subject, state: "problem", lines: [...messageOf(error).split("\n"), ...cure] };
}

function checkSymbols(): Outcome {
  const found = findExecutable("addr2line", here()) ?? findExecutable("llvm-symbolizer", here());
  if (found) return ok(found);
  return warning("There is no addr2line, so call sites get no files and lines.", "Install binutils.");
}

function checkCache(): Outcome {
  const { folder, moved, shared } = findCache();
  preloadChanges([`${folder}/probe`]);
  const elsewhere = "Set RANKSCOPE_CACHE to a folder of your own that every node mounts.";
  if (mountOf(folder)?.options.includes("noexec")) {
    throw new RankscopeError(`${folder} is mounted noexec, so the probe cannot be loaded from it.`, elsewhere);
  }
  if (moved) return warning(...moved.split("\n"));
  const found = visibility(folder, "load the probe", elsewhere);
  return shared ? warning(...found.lines, `Whoever can change ${shared} can replace the probes.`) : found;
}

function checkFolder(): Outcome {
  const elsewhere = "Give `run` a folder with -o that every node can write to.";
  const folder = process.cwd();
  if (!permits(folder, constants.W_OK)) return warning(`Runs cannot be written to ${folder}.`, elsewhere);
  return visibility(folder, "write runs here", elsewhere);
}

/** A local disk is only worth a warning where there are signs of other hosts. */
function visibility(folder: string, purpose: string, cure: string): Outcome {
  const type = mountOf(folder)?.type ?? "an unknown file system";
  const found = `${folder} (${type})`;
  if (!localFileSystem.test(type)) return ok(found);
  if (!batchCommands.some((name) => findExecutable(name, here()))) return ok(`${found}, for jobs on this host`);
  return warning(
    `${found} is local to this host, so ranks on other nodes cannot ${purpose} unless it is exported.`,
    cure,
  );
}

async function checkMpi(headers: Headers, options: DoctorOptions): Promise<Outcome> {
  const probe = await buildProbe(probeRequest(headers, options));
  const built = `${describeHeaders(headers)}: the probe wraps ${probe.functions.length} functions.`;
  if (!("mpicc" in headers))
    return ok(built, "No trial job was run, because there is no compiler wrapper to build one.");
  const launcher = launcherBeside(headers.mpicc);
  const found = [built, launcher ? `Launcher: ${launcher}` : "No mpirun or mpiexec is installed in the same folder."];
  const trial = await runTrial(headers.mpicc);
  if ("complaints" in trial) {
    const advice = "Some MPIs run only under a launcher or on compute nodes: try `rankscope demo` in an allocation.";
    return warning(...found, "A trial job of one rank was not profiled:", ...trial.complaints, advice);
  }
  const pvars = trial.pvars.length > 0 ? trial.pvars.join(", ") : "none";
  return ok(...found, `A trial job was profiled under ${trial.library}.`, `For --pvars: ${pvars}`);
}
