/** Resolves the addresses that a job recorded, and keeps the answers in its folder. */
import { availableParallelism } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { RankscopeError } from "../../model/error.ts";
import { cutFrame, generatedFrame, pythonPackageOf } from "../../model/frames.ts";
import { groupBy } from "../../model/lists.ts";
import type { Frame, Note } from "../../model/profile.ts";
import { checkpoint, type ReadOptions } from "../../model/progress.ts";
import { sourceName } from "../../model/symbol-names.ts";
import { writeFailure } from "../../system/output.ts";
import type { Address, Module } from "../decode/stacks.ts";
import { specialFrame } from "../layout/calls.ts";
import type { Job } from "../storage/job.ts";
import { bestSource, chooseFiles, isInstalled, resolveModule } from "./module.ts";
import { type ModuleOutcome, symbolNotes } from "./notes.ts";
import { FileSearch } from "./search.ts";
import { loadSymbols, mergeSymbols, moduleKey, type Place, type SymbolStore, saveSymbols, sources } from "./store.ts";
import { findSymbolizers, type Symbolizer } from "./tools.ts";

export interface ResolvedAddresses {
  /** The function at an address, then those that it was inlined into. An address always gives the same objects. */
  framesAt(address: Address): Frame[];
  /** Says which modules were not found, and why any of these call sites has no line. */
  notesOn(sites: readonly Frame[]): Note[];
  /** All that is known, also where the folder could not take it. */
  readonly symbols: SymbolStore;
}

export const notStoredKind = "symbols-not-stored";
const nowhere: Frame[] = [{ symbol: null, file: null, line: null, module: null, offset: null }];
const specialFrames: Readonly<Record<number, Frame[]>> = {
  [specialFrame.cut]: [cutFrame],
  [specialFrame.generated]: [generatedFrame],
};

function framesOf(
  module: Module,
  installed: boolean,
  offset: number,
  inlined: readonly Place[] = [[null, null, null]],
): Frame[] {
  const inPackage = pythonPackageOf(module.file);
  return inlined.map(([symbol, file, line, start]) => ({
    symbol: symbol && sourceName(symbol, file),
    file,
    line,
    module: basename(module.file),
    offset,
    ...(start !== undefined && { functionOffset: start }),
    ...(installed && { installed }),
    ...(inPackage && { package: inPackage }),
  }));
}

/** A frame of interpreted code was recorded with its function, and its offset is its line. */
function interpretedFrame({ sourceFunction, file }: Module, line: number): Frame {
  return { symbol: sourceFunction || null, file, line: line || null, module: null, offset: null };
}

async function store(job: Job, symbols: SymbolStore): Promise<Note[]> {
  try {
    if (!job.files.packed && !job.sharedSymbols) await saveSymbols(job.files, symbols);
    return [];
  } catch (error) {
    const cause = error instanceof RankscopeError ? error.message : writeFailure(job.files.path, error).message;
    const cure = "To keep the names once the program is rebuilt or gone, pack the run into another place.";
    return [{ kind: notStoredKind, message: `${cause} ${cure}` }];
  }
}

/**
 * `addresses` are return addresses in `modules`. They are resolved only if the job's folder does not hold them yet, or
 * if a better file or tool is at hand than the stored answers came from.
 */
export async function resolveAddresses(
  job: Job,
  modules: readonly Module[],
  addresses: Iterable<Address>,
  options: ReadOptions = {},
): Promise<ResolvedAddresses> {
  const wanted = modules.map(() => new Set<number>());
  for (const { module, offset } of addresses) wanted[module]?.add(offset);
  const frames = modules.map((module, id) => {
    const lines = module.sourceFunction === null ? [] : [...wanted[id]];
    return new Map(lines.map((line) => [line, [interpretedFrame(module, line)]]));
  });
  // A launcher may give its copy of a program another name on each host. All copies are resolved as one.
  const native = [...modules.keys()].filter((id) => modules[id].sourceFunction === null && wanted[id].size > 0);
  const builds = [...groupBy(native, (id) => modules[id].buildId || id).values()];

  const symbols = loadSymbols(job.files);
  // A job's folder is RUN/jobs/JOB, and a run is recorded in the working folder unless the user says otherwise.
  const workingFolders = [process.cwd(), dirname(resolve(job.files.path, "../.."))];
  const { symbolFolders = [], signal } = options;
  const search = new FileSearch({ command: job.launch?.command ?? [], workingFolders, symbolFolders });
  let symbolizers: Symbolizer[] | undefined;
  const tools = (): Symbolizer[] => (symbolizers ??= findSymbolizers());
  const outcomes: ModuleOutcome[] = [];
  let changed = false;

  const resolveBuild = async (ids: number[]): Promise<void> => {
    const copies = ids.map((id) => modules[id]).sort((a, b) => (a.file < b.file ? -1 : 1));
    const [module] = copies;
    const offsets = [...new Set(ids.flatMap((id) => [...wanted[id]]))];
    const shared = job.sharedSymbols?.get(moduleKey(module));
    let known = mergeSymbols(copies.map((copy) => symbols.get(moduleKey(copy))).reverse());
    const isKnown = (): boolean => offsets.every((offset) => known.places.has(offset));
    if (shared && !isKnown()) known = known.places.size === 0 ? shared : mergeSymbols([known, shared]);
    // Among many jobs, looking for better files than the known answers came from would take most of the time.
    const paths = job.sharedSymbols && isKnown() ? [] : search.filesOf(copies);
    const files = paths.length > 0 ? chooseFiles(module, paths) : null;
    const canImprove = files && sources.indexOf(bestSource(files, tools)) > sources.indexOf(known.source);
    const asked = [
      ...offsets.filter((offset) => !known.places.has(offset)),
      ...(canImprove ? known.places.keys() : []),
    ];
    if (files && asked.length > 0) {
      known = mergeSymbols([known, await resolveModule(files, asked, tools, signal)]);
      symbols.set(moduleKey(module), known);
      job.sharedSymbols?.set(moduleKey(module), known);
      changed = true;
    }
    outcomes.push({ module, source: known.source, isLost: !files && asked.length > 0 });
    const installed = isInstalled(module);
    const found = new Map(
      offsets.map((offset) => [offset, framesOf(module, installed, offset, known.places.get(offset))]),
    );
    for (const id of ids) frames[id] = found;
  };
  const queue = builds.entries();
  const work = async (): Promise<void> => {
    for (const [done, ids] of queue) {
      await checkpoint(options, "Finding symbols", done, builds.length);
      await resolveBuild(ids);
    }
  };
  await Promise.all(Array.from({ length: Math.min(8, availableParallelism()) }, work));
  const notStored = changed ? await store(job, symbols) : [];
  return {
    framesAt: ({ module, offset }) => frames[module]?.get(offset) ?? specialFrames[offset] ?? nowhere,
    notesOn: (sites) => [...symbolNotes(outcomes, sites), ...notStored],
    symbols,
  };
}
