/** Makes one path of those that a user cannot tell apart. */
import type { Frame } from "../../model/profile.ts";
import { isFortran } from "../../model/symbol-names.ts";
import type { Catalog } from "../decode/catalog.ts";

export interface MergedPaths {
  /** For each path of the catalog, its merged one, or -1. */
  readonly finalPath: Int32Array;
  /** For each merged path, those of the catalog that it stands for, and its frames. */
  readonly sources: number[][];
  readonly frames: Frame[][];
}

/** Unrolled and duplicated code has several addresses for one line. Without a line, only the address tells calls apart. */
function identity(frame: Frame): string {
  return JSON.stringify(frame.line === null ? [frame.module, frame.offset] : [frame.symbol, frame.file, frame.line]);
}

function numbering<Key>(): (key: Key) => number {
  const ids = new Map<Key, number>();
  return (key) => {
    if (!ids.has(key)) ids.set(key, ids.size);
    return ids.get(key) as number;
  };
}

/** `frames` has those of each of `pathIds`. */
export function mergePaths(catalog: Catalog, pathIds: readonly number[], frames: readonly Frame[][]): MergedPaths {
  const merged: MergedPaths = { finalPath: new Int32Array(catalog.pathCount).fill(-1), sources: [], frames: [] };
  const [numberOfFrame, numberOfPath] = [numbering<string>(), numbering<string>()];
  const frameIds = new Map<Frame, number>();
  const frameId = (frame: Frame): number => {
    if (!frameIds.has(frame)) frameIds.set(frame, numberOfFrame(identity(frame)));
    return frameIds.get(frame) as number;
  };
  for (const [index, path] of pathIds.entries()) {
    const [site] = frames[index];
    // gfortran gives some calls the first or last line of their routine.
    const address = site && isFortran(site.file) ? site.offset : "";
    const id = numberOfPath(
      `${catalog.functionOf(path)} ${catalog.regionOfPath(path)} ${address} ${frames[index].map(frameId)}`,
    );
    merged.finalPath[path] = id;
    merged.frames[id] ??= frames[index];
    merged.sources[id] ??= [];
    merged.sources[id].push(path);
  }
  return merged;
}

interface PathRows {
  length: number;
  readonly columns: { readonly rank: Int32Array; readonly path: Int32Array; readonly kind?: Uint8Array };
}

/** Gives a table's rows their merged paths, in place. Rows of a rank that then agree are added up; pathless ones go. */
export function renumberRows(table: PathRows, { finalPath, sources }: MergedPaths): void {
  if (finalPath.every((id, path) => id === path)) return;
  const { rank, path, kind } = table.columns;
  const columns: (Int32Array | Uint8Array | Float64Array)[] = Object.values(table.columns);
  const figures = columns.filter((column) => column instanceof Float64Array);
  const rowOf = new Int32Array(sources.length).fill(-1);
  let kept = 0;
  for (let row = 0; row < table.length; row++) {
    const id = finalPath[path[row]];
    if (id < 0) continue;
    const twin = rowOf[id];
    if (twin >= 0 && rank[twin] === rank[row] && kind?.[twin] === kind?.[row]) {
      for (const column of figures) column[twin] += column[row];
      continue;
    }
    if (kept < row) copyRow(table.columns, figures, row, kept);
    path[kept] = id;
    rowOf[id] = kept++;
  }
  table.length = kept;
}

function copyRow(
  { rank, kind }: PathRows["columns"],
  figures: readonly Float64Array[],
  from: number,
  to: number,
): void {
  rank[to] = rank[from];
  if (kind) kind[to] = kind[from];
  for (let index = 0; index < figures.length; index++) figures[index][to] = figures[index][from];
}
