/** Pairs the call paths of two runs, whose programs may have been edited and rebuilt in between. */

import { groupBy } from "../../model/lists.ts";
import type { Frame } from "../../model/profile.ts";
import { shortSymbol } from "../../model/symbol-names.ts";
import { baseName } from "../names.ts";
import type { PathCost } from "../results.ts";

/** Without the suffixes by which compilers name their copies of a function. */
function routineOf(frame: Frame | undefined): string {
  if (frame?.symbol) return shortSymbol(frame.symbol).replace(/\.(isra|constprop|part|cold|llvm|lto_priv)\b.*/, "");
  return frame?.file ? baseName(frame.file) : "";
}

function positionOf(frame: Frame | undefined): number {
  return frame?.line ?? frame?.offset ?? 0;
}

function routinesOf(path: PathCost): string {
  return [path.region, ...path.frames.map(routineOf)].join("\0");
}

/**
 * The keys by which paths of one MPI function are matched, most reliable first. Paths that share a key are paired in
 * source order, but only if both runs have equally many of them; the rest go on to the next key.
 *
 * Example: `halo` calls MPI_Send at lines 10 and 12, and an edit moves these calls to lines 12 and 14. Matching by line
 * would pair the old 12 with the new 12. Matching by routine first pairs 10 with 12 and 12 with 14, which is right.
 */
const matchKeys: readonly ((path: PathCost) => string)[] = [
  routinesOf,
  (path) => `${routinesOf(path)}\0${path.count}\0${path.sentBytes}\0${path.receivedBytes}`,
  (path) => `${routinesOf(path)}\0${path.frames.map(positionOf)}`,
  routinesOf,
  ({ frames: [frame] }) => `${baseName(frame?.file ?? "")}\0${positionOf(frame)}`,
  ({ frames: [frame] }) => routineOf(frame),
];

function inProgramOrder(a: PathCost, b: PathCost): number {
  for (let depth = 1; depth <= Math.min(a.frames.length, b.frames.length); depth++) {
    const order = positionOf(a.frames.at(-depth)) - positionOf(b.frames.at(-depth));
    if (order !== 0) return order;
  }
  return a.frames.length - b.frames.length;
}

function groupsOf(paths: Iterable<PathCost>, matchKey: (path: PathCost) => string): Map<string, PathCost[]> {
  return groupBy(paths, (path) => `${path.function}\0${matchKey(path)}`);
}

/** Maps each path of `later` to the matching path of `earlier`. Paths without a match are left out. */
export function matchPaths(earlier: readonly PathCost[], later: readonly PathCost[]): Map<PathCost, PathCost> {
  const pairs = new Map<PathCost, PathCost>();
  const [earlierLeft, laterLeft] = [new Set(earlier), new Set(later)];
  for (const matchKey of matchKeys) {
    const candidates = groupsOf(earlierLeft, matchKey);
    for (const [key, group] of groupsOf(laterLeft, matchKey)) {
      const alike = candidates.get(key);
      if (alike?.length !== group.length) continue;
      alike.sort(inProgramOrder);
      group.sort(inProgramOrder).forEach((path, index) => {
        pairs.set(path, alike[index]);
        laterLeft.delete(path);
        earlierLeft.delete(alike[index]);
      });
    }
  }
  return pairs;
}
