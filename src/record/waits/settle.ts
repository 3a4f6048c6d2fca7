/** Adds the waiting in collectives, which is known last, to a profile's tables. */
import type { CallPath, Profile } from "../../model/profile.ts";
import type { CollectiveWaits } from "./collectives.ts";

/** Finds a rank's row for a key, in a table that keeps each rank's rows together. Ask for ranks in the table's order. */
class RowFinder {
  private readonly rowOfKey: Int32Array;
  private readonly ranks: Int32Array;
  private readonly keys: Int32Array;
  private rank = -1;
  /** The rows of `rank`. */
  private first = 0;
  private end = 0;

  constructor(ranks: Int32Array, keys: Int32Array, keyCount: number) {
    this.ranks = ranks;
    this.keys = keys;
    this.rowOfKey = new Int32Array(keyCount).fill(-1);
  }

  /** -1 if there is none. */
  find(rank: number, key: number): number {
    if (rank !== this.rank) this.turnTo(rank);
    const row = this.rowOfKey[key];
    return row >= this.first ? row : -1;
  }

  private turnTo(rank: number): void {
    const { ranks, keys, rowOfKey } = this;
    let row = this.end;
    while (row < ranks.length && ranks[row] !== rank) row++;
    this.first = row;
    for (; row < ranks.length && ranks[row] === rank; row++) rowOfKey[keys[row]] = row;
    this.end = row;
    this.rank = rank;
  }
}

/** Changes the tables in place, and gives the paths anew. */
export function settleWaits(profile: Profile, collectives: CollectiveWaits, finalPath: Int32Array): CallPath[] | null {
  const { ranks, calls, paths, pathRanks } = profile;
  if (!paths || !pathRanks) return null;
  const callRows = new RowFinder(calls.rank, calls.function, profile.functions.length);
  const pathRows = new RowFinder(pathRanks.rank, pathRanks.path, paths.length);
  const added = new Float64Array(paths.length);
  collectives.takeWaits((rank, cellPath, { count, seconds }) => {
    const path = finalPath[cellPath];
    if (path < 0) return;
    const callRow = callRows.find(rank, paths[path].function);
    const pathRow = pathRows.find(rank, path);
    if (callRow < 0 || pathRow < 0) return;
    calls.waitCount[callRow] += count;
    calls.waitSeconds[callRow] += seconds;
    pathRanks.waitSeconds[pathRow] += seconds;
    ranks.waitSeconds[rank] += seconds || 0;
    added[path] += seconds;
  });
  // Threads may wait at the same time, while a rank's time in MPI counts each moment once.
  for (let rank = 0; rank < ranks.length; rank++) {
    if (ranks.waitSeconds[rank] > ranks.mpiSeconds[rank]) ranks.waitSeconds[rank] = ranks.mpiSeconds[rank];
  }
  return paths.map((path, id) => (added[id] === 0 ? path : { ...path, waitSeconds: path.waitSeconds + added[id] }));
}
