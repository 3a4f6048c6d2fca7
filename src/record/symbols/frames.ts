/** From recorded call paths to the user's functions, files and lines. */
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import type { Frame, Note } from "../../model/profile.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { firstFew } from "../../model/words.ts";
import type { Address, Catalog, Module } from "../decode/catalog.ts";
import type { Job } from "../find/folder.ts";
import { isSystemLibrary, resolveModule, type SymbolProblem } from "./module.ts";
import { loadSymbols, type ModulePlaces, moduleKey, type SymbolStore, saveSymbols } from "./store.ts";
import { trimAddresses, trimFrames } from "./trim.ts";

export interface ResolvedFrames {
  /** For each path asked about, innermost first. Equal frames are the same object. */
  readonly frames: Frame[][];
  readonly notes: Note[];
  /** All that is known, also where the folder could not take it. */
  readonly symbols: SymbolStore;
}

type Problem = SymbolProblem | "noLines";

const explanations: Record<Problem, (files: string) => string> = {
  missing: (files) =>
    `Call sites in ${files} show only addresses: the file is not on this machine, or was deleted. Open the run once where it is, and the names are kept with the run.`,
  rebuilt: (files) =>
    `Call sites in ${files} show only addresses: the file was rebuilt or replaced after the job started. Put that build back and open the run again.`,
  noTool: (files) =>
    `Call sites in ${files} have no lines, since neither addr2line nor llvm-symbolizer could read it. Install binutils and open the run again.`,
  noLines: (files) =>
    `Call sites in ${files} have no file and line, for lack of debug information. Compile with -g (optimisation can stay on), or install the package's debug symbols.`,
};

const noteKinds: Record<Problem, string> = {
  missing: "missing-binary",
  rebuilt: "rebuilt-binary",
  noTool: "no-symbolizer",
  noLines: "no-debug-info",
};

const nowhere: Frame[] = [{ symbol: null, file: null, line: null, module: null, offset: null }];

/** Resolves only what the job's folder does not hold yet, and stores that there. */
export async function resolveFrames(
  job: Job,
  catalog: Catalog,
  pathIds: readonly number[],
  watch: Watch = {},
): Promise<ResolvedFrames> {
  const { modules } = catalog;
  const paths = pathIds.map((id) => (id < 0 ? [] : trimAddresses(catalog.addressesOf(id), modules)));
  const wanted = modules.map(() => new Set<number>());
  for (const path of paths) for (const { module, offset } of path) wanted[module]?.add(offset);

  const symbols = loadSymbols(job.files);
  const { places, problems, grown } = await resolveModules(modules, wanted, symbols, watch);
  if (grown) await saveSymbols(job.files, symbols);

  const known = modules.map(
    (module, id) => new Map([...wanted[id]].map((offset) => [offset, framesAt(module, offset, places[id])])),
  );
  const recorded = ({ module, offset }: Address): Frame[] => known[module]?.get(offset) ?? nowhere;
  const frames = paths.map((path, index) =>
    path.length === 0 ? [] : trimFrames(path.map(recorded), catalog.functionNames[catalog.functionOf(pathIds[index])]),
  );
  return { frames, notes: symbolNotes(modules, problems, frames), symbols };
}

interface Resolution {
  /** For each module. */
  readonly places: ModulePlaces[];
  readonly problems: Map<Module, Problem>;
  grown: boolean;
}

async function resolveModules(
  modules: readonly Module[],
  wanted: readonly Set<number>[],
  store: SymbolStore,
  watch: Watch,
): Promise<Resolution> {
  const places = modules.map((module): ModulePlaces => new Map(store.get(moduleKey(module))));
  const result: Resolution = { places, problems: new Map(), grown: false };
  const queue = modules.entries();
  const work = async (): Promise<void> => {
    for (const [id, module] of queue) {
      const offsets = [...wanted[id]].filter((offset) => !places[id].has(offset));
      if (offsets.length === 0 || module.sourceFunction !== null) continue;
      await checkpoint(watch, "Finding symbols", id, modules.length);
      const { places: found, problem } = await resolveModule(module, offsets, watch.signal);
      for (const [index, inlined] of found?.entries() ?? []) places[id].set(offsets[index], inlined);
      // What a later reader may do better is not stored.
      if (problem) result.problems.set(module, problem);
      else store.set(moduleKey(module), places[id]);
      result.grown ||= !problem;
    }
  };
  await Promise.all(Array.from({ length: Math.min(8, availableParallelism()) }, work));
  return result;
}

function framesAt(module: Module, offset: number, places: ModulePlaces): Frame[] {
  if (module.sourceFunction !== null) {
    return [
      { symbol: module.sourceFunction || null, file: module.file, line: offset || null, module: null, offset: null },
    ];
  }
  const name = basename(module.file);
  const inlined = places.get(offset) ?? [[null, null, null]];
  return inlined.map(([symbol, file, line]) => ({ symbol, file, line, module: name, offset }));
}

function symbolNotes(modules: readonly Module[], problems: Map<Module, Problem>, frames: Frame[][]): Note[] {
  const lineless = new Set(frames.map(([site]) => (site?.line === null ? site.module : null)));
  const problemOf = (module: Module): Problem | undefined =>
    problems.get(module) ?? (lineless.has(basename(module.file)) && !isSystemLibrary(module) ? "noLines" : undefined);
  return (Object.keys(explanations) as Problem[]).flatMap((problem) => {
    const files = modules.filter((module) => problemOf(module) === problem).map(({ file }) => basename(file));
    const names = [...new Set(files)].sort();
    return names.length > 0 ? [{ kind: noteKinds[problem], message: explanations[problem](firstFew(names)) }] : [];
  });
}
