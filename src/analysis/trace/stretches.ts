/** Numbers the stretches of code in a run, and ranks them by some cost. */
import { mostListed, type RankShare, type Stretch } from "./result.ts";

/** Ids below the number of paths are the time inside the call with that path. */
export class Stretches {
  private readonly paths: number;
  private readonly ids = new Map<number, number>();
  private readonly between: Stretch[] = [];
  /** For each path (plus 1), the one that last came before it and the id of that stretch: loops repeat themselves. */
  private readonly recent: Int32Array;

  constructor(paths: number) {
    this.paths = paths;
    this.recent = new Int32Array(2 * (paths + 1)).fill(-2);
  }

  idOf(after: number, before: number): number {
    const slot = 2 * (before + 1);
    if (this.recent[slot] === after) return this.recent[slot + 1];
    const key = (after + 1) * (this.paths + 1) + before + 1;
    let id = this.ids.get(key);
    if (id === undefined) {
      id = this.paths + this.between.push({ after, before, inMpi: false }) - 1;
      this.ids.set(key, id);
    }
    this.recent[slot] = after;
    this.recent[slot + 1] = id;
    return id;
  }

  describe(id: number): Stretch {
    return id < this.paths ? { after: id, before: id, inMpi: true } : this.between[id - this.paths];
  }
}

export interface Cost {
  readonly stretch: number;
  readonly rank: number;
  readonly seconds: number;
}

export function largestFirst<T extends { readonly seconds: number }>(items: T[]): T[] {
  return items.sort((a, b) => b.seconds - a.seconds).slice(0, mostListed);
}

export function byRank(costs: Iterable<Cost>): RankShare[] {
  const sums = new Map<number, number>();
  for (const { rank, seconds } of costs) sums.set(rank, (sums.get(rank) ?? 0) + seconds);
  return largestFirst([...sums].map(([rank, seconds]) => ({ rank, seconds })));
}

/** The costliest stretches, each with the costs that add up to it. */
export function byStretch<C extends Cost>(costs: Iterable<C>): { stretch: number; seconds: number; costs: C[] }[] {
  const groups = new Map<number, { stretch: number; seconds: number; costs: C[] }>();
  for (const cost of costs) {
    const group = groups.get(cost.stretch) ?? { stretch: cost.stretch, seconds: 0, costs: [] };
    groups.set(cost.stretch, group);
    group.seconds += cost.seconds;
    group.costs.push(cost);
  }
  return largestFirst([...groups.values()].filter((group) => group.seconds > 0));
}
