/** The tables of the program's own regions and counters. */

import type { CounterSummary, RegionCost } from "../analysis/results.ts";
import { formatBytes, formatCount, formatSeconds, formatShare, unknown } from "../model/units.ts";
import { mpiSegments } from "./segments.ts";
import type { Column, Segment, TableSpec } from "./table.ts";
import { barColumn, nameColumn, numberColumn } from "./table.ts";

/** Deeper regions are indented no further, so that their names stay visible. */
const mostIndents = 12;

function valuesText({ values }: RegionCost): string {
  return values
    .map(({ name, maximised, value }) => `${maximised ? "max " : ""}${name}=${formatCount(value)}`)
    .join("  ");
}

/** `fileSeconds` holds each region's time in MPI-IO, summed over ranks. Only the bar uses it. */
export function regionTable(tree: readonly RegionCost[], fileSeconds?: Float64Array): TableSpec<RegionCost> {
  const regionSegments = ({ region, ranks, seconds, mpiSeconds, waitSeconds }: RegionCost): Segment[] => [
    ["computing", seconds.mean - (mpiSeconds ?? 0)],
    ...mpiSegments(mpiSeconds, waitSeconds, (fileSeconds?.[region] ?? 0) / ranks),
  ];
  const name = (row: RegionCost): string => "  ".repeat(Math.min(row.depth, mostIndents)) + row.name;
  const ranksDiffer = tree.some((row) => row.ranks !== tree[0].ranks);
  const columns: Column<RegionCost>[] = [
    nameColumn("Region", name, { term: "Region", cut: "middle", selects: ({ region }) => ({ region }) }),
    numberColumn("Ranks", (row) => (ranksDiffer ? row.ranks : null), formatCount),
    numberColumn("Count", (row) => row.count, formatCount, { optional: 2 }),
    numberColumn("Time", (row) => row.seconds.mean, formatSeconds),
    barColumn("Spent on", regionSegments, { pageOnly: true }),
    numberColumn("Share", (row) => row.share, formatShare, { term: "Share", optional: 6 }),
    numberColumn("Exclusive", (row) => row.exclusiveSeconds, formatSeconds, { term: "Exclusive", optional: 3 }),
    numberColumn("In MPI", (row) => row.mpiSeconds, formatSeconds, { term: "In MPI" }),
    numberColumn("Waiting", (row) => row.waitSeconds, formatSeconds, { term: "Waiting", optional: 1 }),
    numberColumn("Sent", (row) => row.totalSentBytes, formatBytes, { term: "Sent", optional: 4 }),
    numberColumn("Balance", (row) => row.efficiency.loadBalance, formatShare, { term: "Load balance", pageOnly: true }),
    numberColumn("Efficiency", (row) => row.efficiency.parallel, formatShare, {
      term: "Parallel efficiency",
      optional: 2,
    }),
    nameColumn("Values", valuesText, { optional: 5 }),
  ];
  const remarks = ["counts and times are per rank that entered the region", "bytes and values cover all ranks"];
  return { title: "Regions", remarks, columns, rows: tree, ordered: true };
}

export function counterTable(rows: readonly CounterSummary[]): TableSpec<CounterSummary> {
  const columns: Column<CounterSummary>[] = [
    nameColumn("Counter", (row) => row.name, { term: "Counter", cut: "middle" }),
    numberColumn("Ranks", (row) => row.ranks, formatCount, { optional: 1 }),
    numberColumn("Total", (row) => row.total, formatCount),
    numberColumn("Least on a rank", (row) => row.spread.min, formatCount, { optional: 3 }),
    numberColumn("Most", (row) => row.spread.max, formatCount, { optional: 3 }),
    numberColumn("Highest level", (row) => row.max, formatCount),
    numberColumn(
      "On rank",
      (row) => row.maxRank,
      (rank) => (rank === -1 ? unknown : `${rank}`),
      { optional: 2 },
    ),
  ];
  return { title: "Counters", remarks: [], columns, rows };
}
