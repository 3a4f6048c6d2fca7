/** Merges the recorded paths that a user cannot tell apart: unrolled or duplicated code has several addresses for a line. */
import type { Frame } from "../../model/profile.ts";
import { isFortran } from "../../model/symbol-names.ts";
import type { Catalog } from "../decode/catalog.ts";

export interface MergedPaths {
  /** For each path of the catalog, its merged one, or -1. */
  readonly finalPath: Int32Array;
  /** For each merged path, its frames. */
  readonly frames: Frame[][];
}

/** Without a line, only the address tells two frames apart. */
function identity(frame: Frame): string {
  return JSON.stringify(frame.line === null ? [frame.module, frame.offset] : [frame.symbol, frame.file, frame.line]);
}

/** Numbers keys from 0 in order of first sight, or remembers what `numberOf` gave for each. */
export function numbering<Key>(numberOf?: (key: Key) => number): (key: Key) => number {
  const numbers = new Map<Key, number>();
  return (key) => {
    if (!numbers.has(key)) numbers.set(key, numberOf?.(key) ?? numbers.size);
    return numbers.get(key) as number;
  };
}

/** `frames` has those of each of `pathIds`. */
export function mergePaths(catalog: Catalog, pathIds: readonly number[], frames: readonly Frame[][]): MergedPaths {
  const merged: MergedPaths = { finalPath: new Int32Array(catalog.pathCount).fill(-1), frames: [] };
  const [numberOfLine, numberOfPath] = [numbering<string>(), numbering<string>()];
  const numberOfFrame = numbering<Frame>((frame) => numberOfLine(identity(frame)));
  for (const [index, path] of pathIds.entries()) {
    const [site] = frames[index];
    // gfortran gives some calls the first or last line of their routine.
    const address = site && isFortran(site.file) ? site.offset : "";
    const lines = frames[index].map(numberOfFrame);
    const id = numberOfPath(`${catalog.functionOf(path)} ${catalog.regionOf(path)} ${address} ${lines}`);
    merged.finalPath[path] = id;
    merged.frames[id] ??= frames[index];
  }
  return merged;
}

interface Rows<Key extends string> {
  length: number;
  readonly columns: Readonly<Record<Key | "rank", Int32Array>> & {
    readonly count?: Float64Array;
    readonly seconds?: Float64Array;
    readonly kind?: Uint8Array;
  };
}

/**
 * Gives a table's rows their merged paths or stacks, in place. Rows of a rank that then agree are added up, and those
 * whose merged number is -1 go.
 */
export function renumberRows<Key extends string>(table: Rows<Key>, merged: Int32Array, column: Key): void {
  const { rank, kind, count, seconds } = table.columns;
  const ids: Int32Array = table.columns[column];
  if (merged.every((id, old) => id === old)) return;
  const latestRow = new Int32Array(merged.length).fill(-1);
  let kept = 0;
  for (let row = 0; row < table.length; row++) {
    const id = merged[ids[row]];
    if (id < 0) continue;
    const twin = latestRow[id];
    const adds = twin >= 0 && rank[twin] === rank[row] && kind?.[twin] === kind?.[row];
    const to = adds ? twin : kept++;
    latestRow[id] = to;
    ids[to] = id;
    if (to === row) continue;
    rank[to] = rank[row];
    if (count) count[to] = count[row] + (adds ? count[to] : 0);
    if (seconds) seconds[to] = seconds[row] + (adds ? seconds[to] : 0);
    if (kind) kind[to] = kind[row];
  }
  table.length = kept;
}
