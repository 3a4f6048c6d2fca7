/** From recorded call paths to the user's functions, files and lines. */
import type { Frame, Note } from "../../model/profile.ts";
import type { ReadOptions } from "../../model/progress.ts";
import type { Catalog } from "../decode/catalog.ts";
import type { Job } from "../find/folder.ts";
import { resolveAddresses } from "./resolve.ts";
import type { SymbolStore } from "./store.ts";
import { trimAddresses, trimFrames } from "./trim.ts";

export interface ResolvedFrames {
  /** For each path asked about, innermost first. Equal frames are the same object. */
  readonly frames: Frame[][];
  readonly notes: Note[];
  readonly symbols: SymbolStore;
}

export async function resolveFrames(
  job: Job,
  catalog: Catalog,
  pathIds: readonly number[],
  options: ReadOptions = {},
): Promise<ResolvedFrames> {
  const { modules } = catalog;
  const paths = pathIds.map((id) => (id < 0 ? [] : trimAddresses(catalog.addressesOf(id), modules)));
  const { framesAt, notesOn, symbols } = await resolveAddresses(job, modules, paths.flat(), options);
  const frames = paths.map((path, index) =>
    path.length === 0 ? [] : trimFrames(path.map(framesAt), catalog.functionNames[catalog.functionOf(pathIds[index])]),
  );
  return { frames, notes: notesOn(frames.flatMap((path) => path.slice(0, 1))), symbols };
}
