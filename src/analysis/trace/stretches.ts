/** Numbers the stretches of code in a run, and ranks them by some cost. */
import { TripleIndex } from "../../model/triples.ts";
import { mostListed, type RankShare, type Stretch } from "./result.ts";

/** Ids below the number of paths are the time inside the call with that path. */
export class Stretches {
  private readonly paths: number;
  private readonly ids = new TripleIndex();
  private readonly between: Stretch[] = [];

  constructor(paths: number) {
    this.paths = paths;
  }

  idOf(after: number, before: number): number {
    const id = this.ids.idOf(after, before);
    if (id === this.between.length) this.between.push({ after, before, inMpi: false });
    return this.paths + id;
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

function largestFirst<T extends { readonly seconds: number }>(items: T[]): T[] {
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
