/** The tables of ranks and hosts. */

import type { Listing, RankRow } from "../analysis/breakdown.ts";
import type { HostRow, Outliers } from "../analysis/views/rank-times.ts";
import { mpiShareOf } from "../analysis/views/rank-times.ts";
import type { Profile } from "../model/profile.ts";
import { formatRanges } from "../model/ranges.ts";
import { formatBytes, formatCount, formatSeconds, formatShare } from "../model/units.ts";
import type { Column, TableSpec } from "./table.ts";
import { barColumn, nameColumn, numberColumn, rankColumn } from "./table.ts";

export function rankTable<Row extends RankRow>(ranks: Listing<Row>, more: Column<Row>[] = []): TableSpec<Row> {
  const cpuShare = (row: Row): number => (row.cpuSeconds ?? Number.NaN) / (row.wallSeconds ?? Number.NaN);
  const columns: Column<Row>[] = [
    rankColumn("Rank", (row) => row.rank, { term: "Rank" }),
    nameColumn("Host", (row) => row.host, { cut: "middle", optional: 1 }),
    nameColumn("CPUs", (row) => row.cpus, { optional: 5 }),
    numberColumn("Wall", (row) => row.wallSeconds, formatSeconds, { term: "Wall time", optional: 2 }),
    numberColumn("In MPI", (row) => row.mpiSeconds, formatSeconds, { term: "In MPI" }),
    numberColumn("Share", (row) => row.mpiShare, formatShare, { term: "MPI share", optional: 3 }),
    numberColumn("Waiting", (row) => row.waitSeconds, formatSeconds, { term: "Waiting" }),
    numberColumn("On CPU", cpuShare, formatShare, { optional: 6 }),
    numberColumn("Memory", (row) => row.peakBytes, formatBytes, { term: "Peak memory", optional: 7 }),
    numberColumn("Computing", (row) => row.computeSeconds, formatSeconds, { term: "Computing" }),
    barColumn("", (row) => [["computing", row.computeSeconds]]),
    ...more,
  ];
  return { title: "Ranks", remarks: [], columns, ...ranks, aboutPart: () => ": those that compute most and least" };
}

export function hostTable(rows: readonly HostRow[]): TableSpec<HostRow> {
  const columns: Column<HostRow>[] = [
    nameColumn("Host", (row) => row.name, { selects: ({ ranks }) => ({ ranks }) }),
    numberColumn("Computing", ({ mean }) => mean.computing, formatSeconds, { term: "Computing" }),
    numberColumn("In MPI", ({ mean }) => mean.mpi, formatSeconds, { term: "In MPI" }),
    numberColumn("Share", ({ mean }) => mpiShareOf(mean.computing, mean.mpi), formatShare, { term: "MPI share" }),
    numberColumn("Waiting", ({ mean }) => mean.waiting, formatSeconds, { term: "Waiting" }),
    numberColumn("Outliers", (row) => row.outliers, formatCount, { term: "Outlier" }),
    nameColumn("Ranks", ({ ranks }) => formatRanges(ranks), { value: ({ ranks }) => ranks[0] }),
  ];
  return { title: "Hosts", remarks: ["means over each host's ranks, busiest first"], columns, rows };
}

/** Says in what way a rank stands out, or gives "" if it does not. */
export function remarkOnRank(profile: Profile, outliers: Outliers, rank: number): string {
  if (!profile.ranks.recorded[rank]) return "not recorded";
  const excess = outliers.excess[rank];
  const doing = outliers.by === "computing" ? "computing" : "in MPI";
  const outlier = `${formatSeconds(Math.abs(excess))} ${excess > 0 ? "more" : "less"} ${doing} than the median`;
  const unfinished = profile.run.status === "incomplete" && !profile.ranks.finalized[rank];
  return [excess !== 0 && outlier, unfinished && "did not finish"].filter(Boolean).join("; ");
}
