/** Pairs the call paths of two runs, whose programs may have been edited and rebuilt in between. */

import { groupBy } from "../model/lists.ts";
import type { Frame } from "../model/profile.ts";
import { baseName, shortSymbol } from "./names.ts";
import type { PathCost } from "./results.ts";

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
 * Ways in which two paths of one function may be the same, surest first. Line numbers are not the first, because an edit
 * moves one call onto the old line of another; the order of the calls in a routine survives it.
 */
const likenesses: readonly ((path: PathCost) => string)[] = [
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

function groupsOf(paths: Iterable<PathCost>, likeness: (path: PathCost) => string): Map<string, PathCost[]> {
  return groupBy(paths, (path) => `${path.function}\0${likeness(path)}`);
}

/** For each path of `later` that has one, its like in `earlier`. */
export function matchPaths(earlier: readonly PathCost[], later: readonly PathCost[]): Map<PathCost, PathCost> {
  const pairs = new Map<PathCost, PathCost>();
  const [earlierLeft, laterLeft] = [new Set(earlier), new Set(later)];
  for (const likeness of likenesses) {
    const candidates = groupsOf(earlierLeft, likeness);
    for (const [key, group] of groupsOf(laterLeft, likeness)) {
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
