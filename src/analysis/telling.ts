/**
 * The telling frame of a call path or a sampled stack: the frame by which the program's owner knows that place.
 *
 * The innermost frame often tells little. It may have no name, lie deep in a library, or be a helper through which half
 * the program communicates. The telling frame is found from the profile's call paths alone, by three rules:
 *
 * 1. Look through frames without a name.
 * 2. Look through installed libraries, if the user's own frames are above them.
 * 3. For MPI calls, look through helpers: functions that many different functions call.
 *
 * Example, with the innermost frame first:
 *
 *     MPI_Allreduce ← lib+0x4a20 ← sum ← dot   ← cg
 *     MPI_Allreduce ← lib+0x4a20 ← sum ← norm  ← cg
 *     MPI_Allreduce ← lib+0x4a20 ← sum ← total ← output
 *
 * Rule 1 passes lib+0x4a20, and rule 3 passes `sum`, which has three callers. So there are three call sites: `dot`,
 * `norm` and `total`, each "via sum".
 */
import { memoised } from "../model/memo.ts";
import type { CallPath, Frame } from "../model/profile.ts";
import { frameKey, functionKey } from "./frame-keys.ts";
import { libraryOf, originOf } from "./origins.ts";

export interface Telling {
  readonly frame: Frame;
  /** The helper or library function that `frame` calls, and through which the time was spent. It may lack a name. */
  readonly via: Frame | null;
  /** The line that called `frame`'s function, where several lines use that function to reach a library. */
  readonly from: Frame | null;
}

type Paths = readonly Pick<CallPath, "frames">[];

/** A function with this many different callers is a helper. */
const manyCallers = 3;

export function isNamed(frame: Frame): boolean {
  return (frame.symbol !== null || frame.line !== null) && originOf(frame) !== "glue";
}

const isOwn = (frame: Frame): boolean => originOf(frame) === "own";
const isMain = ({ symbol }: Frame): boolean => symbol === "main" || symbol === "MAIN__";

/** What the call paths show of one function. Functions are held by their keys. */
interface Neighbours {
  readonly callers: Set<string>;
  readonly callees: Set<string>;
  readonly callingLines: Set<string>;
}

export class CallGraph {
  private readonly functions = new Map<string, Neighbours>();
  /** The programs and libraries from which MPI is called, directly or not. */
  private readonly parallelLibraries = new Set<string | null>();

  constructor(paths: Paths) {
    for (const { frames } of paths) {
      let callee: Frame | undefined;
      for (const frame of frames) {
        if (originOf(frame) === "installed") this.parallelLibraries.add(libraryOf(frame));
        if (!isNamed(frame)) continue;
        if (callee && functionKey(callee) !== functionKey(frame)) {
          this.around(callee).callers.add(functionKey(frame));
          this.around(callee).callingLines.add(frameKey(frame));
          this.around(frame).callees.add(functionKey(callee));
        }
        callee = frame;
      }
    }
  }

  /** The telling frame of an MPI call; `null` for a path without frames. */
  ofCall(frames: readonly Frame[]): Telling | null {
    const named = frames.filter(isNamed);
    if (named.length === 0) return frames.length > 0 ? { frame: frames[0], via: null, from: null } : null;
    const firstOwn = named.findIndex(isOwn);
    const start = Math.max(0, firstOwn);
    const at = start + this.helpersAtStartOf(named.slice(start));
    if (at > start) return { frame: named[at], via: named[at - 1], from: null };
    if (start === 0) return { frame: named[0], via: null, from: null };
    const via = named[this.helpersAtStartOf(named.slice(0, start))];
    return { frame: named[start], via, from: this.tellingCaller(named.slice(start)) };
  }

  /**
   * The telling frame of a sample. A library that never calls MPI, such as BLAS, is known by the function through which
   * it was entered. One that does, such as a solver framework, is known by its innermost function that has a name.
   * That function also stands for a library that it enters at an address without a name.
   */
  ofSample(frames: readonly Frame[]): Telling | null {
    const start = frames.findIndex((frame) => this.isInProgram(frame));
    if (start < 0) {
      // Where an interpreter works for itself, as in collecting garbage, its own names are all that there is.
      const frame = frames.findLast(isNamed) ?? frames.find(({ symbol }) => symbol !== null) ?? frames.at(0);
      return frame ? { frame, via: null, from: null } : null;
    }
    const inLibrary = frames.slice(0, start).filter((frame) => originOf(frame) !== "glue");
    const entry = inLibrary.findLast(isNamed) ?? inLibrary.at(-1) ?? null;
    // Stripped programs often keep the name of main, which says nothing about the functions under it.
    const stripped = isNamed(frames[start]) ? null : frames[start].module;
    const named = frames.filter(
      (frame) => isNamed(frame) && this.isInProgram(frame) && !(isMain(frame) && stripped && frame.module === stripped),
    );
    const firstOwn = named.findIndex(isOwn);
    if (named.length === 0) return { frame: frames[start], via: entry, from: null };
    const hasNamedEntry = entry !== null && entry === inLibrary.at(-1) && isNamed(entry);
    const via = firstOwn > 0 && !hasNamedEntry ? named[0] : entry;
    const rest = named.slice(Math.max(0, firstOwn));
    return { frame: rest[0], via, from: via && firstOwn >= 0 ? this.tellingCaller(rest) : null };
  }

  /** Whether a frame is the user's own, or in an installed program or library that leads to MPI calls. */
  isInProgram(frame: Frame): boolean {
    return isOwn(frame) || (originOf(frame) === "installed" && this.parallelLibraries.has(libraryOf(frame)));
  }

  private around(frame: Frame): Neighbours {
    const key = functionKey(frame);
    const found = this.functions.get(key) ?? { callers: new Set(), callees: new Set(), callingLines: new Set() };
    this.functions.set(key, found);
    return found;
  }

  /** How many of the leading frames are helpers. The last frame never is. */
  private helpersAtStartOf(named: readonly Frame[]): number {
    let helpers = 0;
    for (let at = 0; at < named.length - 1; at++) {
      const { callers } = this.around(named[at]);
      // A library's helper may have layers, each of which does nothing but call the next.
      const isLayer = !(isOwn(named[at]) && named[at].line !== null) && this.around(named[at + 1]).callees.size === 1;
      if (callers.size >= manyCallers) helpers = at + 1;
      else if (!isLayer) break;
    }
    return helpers;
  }

  private tellingCaller([frame, caller]: readonly Frame[]): Frame | null {
    return caller && caller.line !== null && this.around(frame).callingLines.size > 1 ? caller : null;
  }
}

const noPaths: Paths = [];
const graphOfPaths = memoised((paths: Paths) => new CallGraph(paths));

export function callGraphOf({ paths }: { readonly paths: Paths | null }): CallGraph {
  return graphOfPaths(paths ?? noPaths);
}
