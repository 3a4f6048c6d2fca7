/** From recorded call paths to the user's functions, files and lines. */
import type { Frame, Note } from "../../model/profile.ts";
import type { ReadOptions } from "../../model/progress.ts";
import type { Catalog } from "../decode/catalog.ts";
import type { Job } from "../storage/job.ts";
import { resolveAddresses } from "./resolve.ts";
import type { SymbolStore } from "./store.ts";
import { trimAddresses, trimFrames } from "./trim.ts";

export interface ResolvedFrames {
  /** For each path asked about, innermost first. Equal frames are the same object. */
  readonly frames: Frame[][];
  /** The same for each stack asked about, with no frame left out. */
  readonly stacks: Map<number, Frame[]>;
  readonly notes: Note[];
  readonly symbols: SymbolStore;
}

export async function resolveFrames(
  job: Job,
  catalog: Catalog,
  pathIds: readonly number[],
  options: ReadOptions = {},
  stackIds: readonly number[] = [],
): Promise<ResolvedFrames> {
  const { modules } = catalog.stacks;
  const paths = pathIds.map((id) => trimAddresses(catalog.stacks.addressesOf(catalog.stackOf(id)), modules));
  const stacks = stackIds.map((id) => catalog.stacks.addressesOf(id));
  const { framesAt, notesOn, symbols } = await resolveAddresses(job, modules, [...paths, ...stacks].flat(), options);
  const frames = paths.map((path, index) =>
    path.length === 0 ? [] : trimFrames(path.map(framesAt), catalog.functions[catalog.functionOf(pathIds[index])].name),
  );
  const ofStacks = new Map(stackIds.map((id, index) => [id, stacks[index].flatMap(framesAt)]));
  // A site in an installed library is shown by a caller that has a name, if there is one.
  const sites = frames.flatMap(
    (path) => path.find(({ symbol, installed }) => symbol !== null || !installed) ?? path.slice(0, 1),
  );
  return { frames, stacks: ofStacks, notes: notesOn(sites), symbols };
}
