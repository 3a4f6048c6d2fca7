/** A thread's own timers as regions, and its call paths that end in MPI as paths. */
import type { Frame } from "../../model/profile.ts";
import type { Draft } from "../reading/draft.ts";
import { microseconds } from "./calls.ts";
import type { Element } from "./names.ts";
import type { Thread, Timer, TimerLine } from "./thread.ts";

interface Place {
  /** The timer's own region, or the innermost one around it; -1 for none. */
  readonly region: number;
  /** The regions from `region` outwards. */
  readonly around: readonly number[];
  /** -1 unless the timer is a call path that ends in MPI. */
  readonly path: number;
}

/** TAU cuts call paths to their last two timers unless told otherwise, and those cannot be joined into a tree. */
function hasWholePaths(timers: readonly TimerLine[], top: Timer): boolean {
  const paths = timers.filter(({ timer }) => timer.isPath && !timer.insideMpi && timer.kind !== "repeat");
  const isTop = ({ timer: { elements } }: TimerLine): boolean =>
    elements[0].kind === "root" || elements[0].name === top.elements[0].name;
  return paths.length > 0 && paths.every(isTop);
}

/** Innermost first. TAU's own timers mostly stand for functions, and are all that it knows of the stack. */
function framesOf({ elements }: Timer, hasStacks: boolean): Frame[] {
  const callers = elements.slice(0, -1).reverse();
  const isFrame = ({ kind }: Element, depth: number): boolean =>
    hasStacks ? kind === "frame" : kind !== "root" || depth === 0;
  return callers.filter(isFrame).map(({ frame }) => frame);
}

export class Places {
  /** The files are rankscope's, whose call paths have true frames after their regions. */
  hasStacks = false;
  /** Some thread's regions had to be put side by side. */
  flattened = false;
  private readonly known = { tree: new Map<Timer, Place>(), flat: new Map<Timer, Place>() };
  private readonly draft: Draft;

  constructor(draft: Draft) {
    this.draft = draft;
  }

  /** `top` is the timer around all others. */
  add({ rank, timers }: Thread, top: Timer): void {
    const isTree = hasWholePaths(timers, top);
    const mpi = this.addPaths(rank, timers, isTree);
    for (const { timer, calls, childCalls, inclusive, exclusive } of timers) {
      const isRegion = isTree ? (timer.isPath && !timer.insideMpi) || timer === top : !timer.isPath;
      if (timer.kind !== "user" || !isRegion) continue;
      const { region } = this.placeOf(timer, isTree);
      const unseen = childCalls === 0 ? 0 : Number.NaN;
      this.flattened ||= !isTree && childCalls > 0;
      this.draft.regions.add({
        rank,
        region,
        count: calls,
        seconds: inclusive / microseconds,
        // TAU's exclusive time leaves out MPI calls too, where ours leaves out only the regions inside.
        exclusiveSeconds: (exclusive + (mpi ? (mpi.directly.get(region) ?? 0) : unseen)) / microseconds,
        mpiSeconds: (mpi && isTree ? (mpi.within.get(region) ?? 0) : unseen) / microseconds,
      });
    }
  }

  /** Gives the MPI time by region, or `null` if the thread has no paths to MPI. */
  private addPaths(
    rank: number,
    timers: readonly TimerLine[],
    isTree: boolean,
  ): Record<"directly" | "within", Map<number, number>> | null {
    let mpi: ReturnType<Places["addPaths"]> = null;
    for (const { timer, calls: count, inclusive } of timers) {
      if (!timer.callee || !timer.isPath || timer.insideMpi) continue;
      const { path, region, around } = this.placeOf(timer, isTree);
      const seconds = inclusive / microseconds;
      this.draft.addPathRank(path, rank, count, seconds);
      mpi ??= { directly: new Map(), within: new Map() };
      mpi.directly.set(region, (mpi.directly.get(region) ?? 0) + inclusive);
      if (timer.callee.kind === "lifecycle") continue;
      for (const outer of around) mpi.within.set(outer, (mpi.within.get(outer) ?? 0) + inclusive);
    }
    return mpi;
  }

  private placeOf(timer: Timer, isTree: boolean): Place {
    const known = isTree ? this.known.tree : this.known.flat;
    let place = known.get(timer);
    if (!place) {
      const users = timer.elements.filter(({ kind }) => kind === "user").slice(isTree ? 0 : -1);
      const around: number[] = [];
      for (const { name } of users) around.unshift(this.draft.regionId(around[0] ?? -1, name));
      const region = around[0] ?? -1;
      const frames = framesOf(timer, this.hasStacks);
      place = { region, around, path: timer.callee ? this.draft.pathId(timer.callee.id, frames, region) : -1 };
      if (timer.callee) this.draft.addToPath(place.path, timer.callee.unmeasured);
      known.set(timer, place);
    }
    return place;
  }
}
