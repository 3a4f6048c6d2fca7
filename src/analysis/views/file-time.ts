/** Time in MPI-IO for each rank and region, so that every chart can show it apart from moving data. */
import type { Profile } from "../../model/profile.ts";

/** A table of ranks or regions that may also say how much of `mpiSeconds` was MPI-IO, without its waiting. */
export type WithFileTime<Table> = Table & { readonly fileSeconds?: Float64Array };

/** Adds the column `fileSeconds` to the tables of ranks and regions, if the run used MPI-IO. */
export function withFileTime(profile: Profile): Profile {
  const { functions, calls, paths, pathRanks, ranks, regions, regionTree } = profile;
  if (!functions.some(({ kind }) => kind === "file")) return profile;
  const byRank = new Float64Array(ranks.length);
  calls.rank.forEach((rank, row) => {
    if (rank >= 0 && functions[calls.function[row]].kind === "file")
      byRank[rank] += calls.seconds[row] - (calls.waitSeconds[row] || 0);
  });
  const byRegion = new Map<number, number>();
  pathRanks?.path.forEach((id, row) => {
    const path = paths?.[id];
    if (!path || functions[path.function].kind !== "file") return;
    for (let region = path.region; region >= 0; region = regionTree[region].parent) {
      const key = region * ranks.length + pathRanks.rank[row];
      byRegion.set(key, (byRegion.get(key) ?? 0) + pathRanks.seconds[row] - (pathRanks.waitSeconds[row] || 0));
    }
  });
  // Threads that write at the same time must not take the sum above the time in MPI.
  const extended = <Table extends Pick<Profile["ranks"], "mpiSeconds" | "waitSeconds">>(
    table: Table,
    secondsAt: (row: number) => number,
  ): WithFileTime<Table> => ({
    ...table,
    fileSeconds: table.mpiSeconds.map((mpi, row) =>
      Math.max(0, Math.min(secondsAt(row), mpi - (table.waitSeconds[row] || 0))),
    ),
  });
  return {
    ...profile,
    ranks: extended(ranks, (rank) => byRank[rank]),
    regions:
      regions && extended(regions, (row) => byRegion.get(regions.region[row] * ranks.length + regions.rank[row]) ?? 0),
  };
}

/** For each region, the time in MPI-IO inside it, summed over ranks. */
export function fileTimeByRegion({ paths, functions, regionTree }: Profile): Float64Array {
  const sums = new Float64Array(regionTree.length);
  for (const path of paths?.filter((path) => functions[path.function].kind === "file") ?? []) {
    for (let region = path.region; region >= 0; region = regionTree[region].parent)
      sums[region] += path.seconds - (path.waitSeconds || 0);
  }
  return sums;
}
