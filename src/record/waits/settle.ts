/** Adds the waiting in collectives, which is known last, to a profile's tables. */
import type { CallPath, Profile } from "../../model/profile.ts";
import type { CollectiveWaits } from "./collectives.ts";

/** Finds a rank's row for a key, in a table that keeps each rank's rows together. */
class RowFinder {
  private readonly firstRow: Int32Array;
  private readonly rowOfKey: Int32Array;
  private readonly ranks: Int32Array;
  private readonly keys: Int32Array;
  private rank = -1;

  constructor(ranks: Int32Array, keys: Int32Array, rankCount: number, keyCount: number) {
    this.ranks = ranks;
    this.keys = keys;
    this.firstRow = new Int32Array(rankCount).fill(ranks.length);
    this.rowOfKey = new Int32Array(keyCount).fill(-1);
    for (let row = ranks.length - 1; row >= 0; row--) this.firstRow[ranks[row]] = row;
  }

  /** -1 if there is none. Fast while `rank` stays the same. */
  find(rank: number, key: number): number {
    const { ranks, keys, rowOfKey } = this;
    if (rank !== this.rank) {
      for (let row = this.firstRow[rank]; row < ranks.length && ranks[row] === rank; row++) rowOfKey[keys[row]] = row;
      this.rank = rank;
    }
    const row = rowOfKey[key];
    return row >= 0 && ranks[row] === rank ? row : -1;
  }
}

/** Changes the tables in place, and gives the paths anew. */
export function settleWaits(profile: Profile, collectives: CollectiveWaits, finalPath: Int32Array): CallPath[] | null {
  const { ranks, calls, paths, pathRanks } = profile;
  if (!paths || !pathRanks) return null;
  const callRows = new RowFinder(calls.rank, calls.function, ranks.length, profile.functions.length);
  const pathRows = new RowFinder(pathRanks.rank, pathRanks.path, ranks.length, paths.length);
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
