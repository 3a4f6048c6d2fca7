/** Which program a job ran, and with which arguments. */
import { basename } from "node:path";
import type { Profile } from "../model/profile.ts";
import { shellLine } from "../model/text.ts";
import { readModule } from "../record/decode/stacks.ts";
import { commandOf } from "../record/host/launch.ts";
import { hostEntries, readHostFile } from "../record/host/scan.ts";
import { moduleRecord } from "../record/layout/calls.ts";
import type { Job } from "../record/storage/job.ts";

export interface Program {
  readonly name: string;
  readonly buildId: string | null;
  /** As a shell line. */
  readonly arguments: string;
}

const isLibrary = (file: string): boolean => /\.so(\.|$)|^\[|^$/.test(file);
const isInterpreter = (word: string): boolean => /^(python|pypy|julia)[\d.]*$/.test(basename(word));

/** For an interpreter the program is its script or module: `python3 -m mpi4py solve.py 10` is `solve.py` with `10`. */
function programOf(words: readonly string[], buildId: string | null): Program {
  const isScript = (word: string, at: number): boolean =>
    /\.(py|jl)$/.test(word) || (words[at - 1] === "-m" && !word.startsWith("mpi4py"));
  const at = isInterpreter(words[0] ?? "") ? Math.max(0, words.findIndex(isScript)) : 0;
  const name = basename(words[at] ?? "") || "(unknown)";
  return { name, buildId: at === 0 ? buildId : null, arguments: shellLine(words.slice(at + 1)) };
}

/** From the records of the lowest rank on one host, which hold the command without its launcher. */
export function recordedProgram({ files }: Job): Program {
  const file = readHostFile(files, hostEntries(files)[0]);
  const [process] = file.processes.filter(({ info }) => info.rank >= 0).sort((a, b) => a.info.rank - b.info.rank);
  const modules = process?.refs(moduleRecord).map((ref) => readModule(file, ref)) ?? [];
  const binary = modules.find(({ file, sourceFunction }) => sourceFunction === null && !isLibrary(file));
  return programOf((process && commandOf(process)) ?? [], binary?.buildId || null);
}

/**
 * From a command line alone. Other tools record a rank's own. Ours starts with a launcher and its options, and there the
 * program is the word that the call paths name, or else the first that is no option and no option's number.
 */
export function importedProgram({ run, paths }: Profile): Program {
  const words = run.command?.split(/\s+/).filter(Boolean) ?? [];
  const modules = new Set(paths?.flatMap(({ frames }) => frames.map(({ module }) => module)));
  const named = words.findIndex((word) => modules.has(basename(word)) || isInterpreter(word));
  const isLaunched = /^(mpirun|mpiexec|orterun|prterun|\w{1,2}run)\b/.test(basename(words[0] ?? ""));
  const plain = isLaunched ? words.findIndex((word, at) => at > 0 && !/^-|^\d+$|=/.test(word)) : 0;
  return programOf(words.slice(Math.max(0, named < 0 ? plain : named)), null);
}
