/** A rank's team is the set of its threads that share in its work. */
import type { Samples } from "../../model/samples.ts";
import type { RankTimes } from "../times.ts";

export interface Teams {
  /** For each rank, the threads in its team; 0 for a rank without samples. */
  readonly sizes: Int32Array;
  /** The rows of the `threads` table that belong to a team. */
  readonly rows: readonly number[];
}

/** A thread that works for less of its rank's time outside MPI is a helper, such as one of an unused pool. */
const leastWorkShare = 0.02;

export function teamsOf({ threads, stackRanks }: Samples, { useful }: RankTimes): Teams {
  const sizes = new Int32Array(useful.length);
  const rows: number[] = [];
  for (let row = 0; row < threads.length; row++) {
    const rank = threads.rank[row];
    const busy = threads.workSeconds[row] + (threads.idleSeconds[row] || 0);
    if (threads.thread[row] !== 0 && !(busy > leastWorkShare * useful[rank])) continue;
    sizes[rank]++;
    rows.push(row);
  }
  // A source may hold stacks but nothing about threads.
  if (threads.length === 0) for (const rank of stackRanks.rank) sizes[rank] = 1;
  return { sizes, rows };
}
