/** A thread's own timers as regions, and its call paths that end in MPI as paths. */
import type { Frame } from "../../model/profile.ts";
import type { Draft } from "../reading/draft.ts";
import { type MpiTime, microseconds } from "./calls.ts";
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

/** Microseconds that a region spent in MPI: in Init and Finalize, in all other calls, and in those that it made itself. */
interface MpiInRegion {
  lifecycle: number;
  all: number;
  direct: number;
}

const noMpi: Readonly<MpiInRegion> = { lifecycle: 0, all: 0, direct: 0 };

/** The least time that a timer must have spent in Init and Finalize for the rest of it to fit into the wall time. */
function leastLifecycle({ inclusive }: TimerLine, top: TimerLine, time: MpiTime): number {
  const [init, finalize] = [time.init || 0, time.finalize || 0];
  const choices = [0, Math.min(init, finalize), Math.max(init, finalize)];
  return choices.find((part) => top.inclusive - inclusive + part >= init + finalize) ?? init + finalize;
}

/** TAU cuts call paths to their last two timers unless told otherwise, and those cannot be joined into a tree. */
export function hasWholePaths(timers: readonly TimerLine[], top: Timer): boolean {
  const paths = timers.filter(({ timer }) => timer.isPath && !timer.insideMpi && timer.kind !== "repeat");
  const isTop = ({ timer: { elements } }: TimerLine): boolean =>
    elements[0].kind === "root" || elements[0].name === top.elements[0].name;
  return paths.length > 0 && paths.every(isTop);
}

/** A profile holds each time twice, by timer and by call path. This picks the paths if they are whole, else the timers. */
export function countsOnce(line: TimerLine, top: TimerLine, isTree: boolean): boolean {
  const { isPath, insideMpi } = line.timer;
  return isTree ? (isPath && !insideMpi) || line === top : !isPath;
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

  /**
   * Adds a thread's regions and call paths. `top` is the timer around all others.
   *
   * A TAU timer includes any MPI_Init and MPI_Finalize inside it. These lie outside a rank's wall time, so they are taken
   * out: a `main` of 4 s around an Init of 2 s and a Finalize of 1 s becomes a region of 1 s.
   */
  add({ rank, timers }: Thread, top: TimerLine, time: MpiTime, isTree: boolean): void {
    const mpi = this.addPaths(rank, timers, isTree);
    for (const line of timers) {
      const { timer, calls, childCalls, inclusive, exclusive } = line;
      if (timer.kind !== "user" || !countsOnce(line, top, isTree)) continue;
      const { region } = this.placeOf(timer, isTree);
      const unseen = childCalls === 0 ? 0 : Number.NaN;
      const inside = mpi.size > 0 ? (mpi.get(region) ?? noMpi) : null;
      const lifecycle = Math.max(inside?.lifecycle ?? 0, leastLifecycle(line, top, time));
      this.flattened ||= !isTree && childCalls > 0;
      this.draft.regions.add({
        rank,
        region,
        count: calls,
        seconds: Math.max(0, inclusive - lifecycle) / microseconds,
        // TAU's exclusive time leaves out MPI calls too, where ours leaves out only the regions inside.
        exclusiveSeconds: (exclusive + (inside?.direct ?? unseen)) / microseconds,
        mpiSeconds: (inside && isTree ? inside.all : unseen) / microseconds,
      });
    }
  }

  /** Adds the call paths that end in MPI, and gives their time by region. */
  private addPaths(rank: number, timers: readonly TimerLine[], isTree: boolean): Map<number, MpiInRegion> {
    const mpi = new Map<number, MpiInRegion>();
    for (const { timer, calls: count, inclusive } of timers) {
      if (!timer.callee || !timer.isPath || timer.insideMpi) continue;
      const { path, region, around } = this.placeOf(timer, isTree);
      this.draft.addPathRank(path, rank, count, inclusive / microseconds);
      for (const outer of region < 0 ? [region] : around) {
        const sums = mpi.get(outer) ?? { ...noMpi };
        mpi.set(outer, sums);
        if (timer.callee.kind === "lifecycle") sums.lifecycle += inclusive;
        else sums.all += inclusive;
        if (timer.callee.kind !== "lifecycle" && outer === region) sums.direct += inclusive;
      }
    }
    return mpi;
  }

  placeOf(timer: Timer, isTree: boolean): Place {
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
