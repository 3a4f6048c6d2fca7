/** The tables of MPI functions, call sites and call paths. */

import type { Listing } from "../analysis/breakdown.ts";
import { waitShareOf } from "../analysis/costs.ts";
import type { Cost, FunctionCost, PathCost, SiteCost, Spread } from "../analysis/results.ts";
import { sumOf } from "../model/lists.ts";
import { formatBytes, formatCount, formatSeconds, formatShare, unknown } from "../model/units.ts";
import type { Column, TableSpec } from "./table.ts";
import { nameColumn, numberColumn, placeColumn } from "./table.ts";
import type { TermName } from "./terms.ts";

/** `ranks` divides the totals where the spread over ranks is unknown. */
function timeColumns<Row extends Cost>(ranks: number): Column<Row>[] {
  const mean = ({ spread, totalSeconds }: Row): number => spread?.mean ?? (totalSeconds ?? Number.NaN) / ranks;
  return [
    numberColumn("Calls", (row) => row.count, formatCount, { term: "Calls", optional: 2 }),
    numberColumn("Time", mean, formatSeconds, { term: "Time per rank" }),
    numberColumn("Share", (row) => row.share, formatShare, { term: "Share", optional: 1 }),
    numberColumn("Waiting", waitShareOf, formatShare, { term: "Waiting" }),
    ...(ranks > 1 ? spreadColumns<Row>((row) => row.spread) : []),
  ];
}

/** The least and the most seconds that any rank spent. */
export function spreadColumns<Row>(spread: (row: Row) => Spread | null): Column<Row>[] {
  const width = (row: Row): number => (spread(row)?.max ?? 0) - (spread(row)?.min ?? 0);
  return [
    numberColumn("Least", (row) => spread(row)?.min, formatSeconds, { optional: 3 }),
    numberColumn("Most", (row) => spread(row)?.max, formatSeconds, { optional: 1 }),
    numberColumn(
      "On rank",
      (row) => spread(row)?.maxRank,
      (rank) => String(rank ?? unknown),
      { optional: 4 },
    ),
    { title: "Spread", term: "Spread", spread, value: width, text: () => "", pageOnly: true },
  ];
}

/** Messages and MPI-IO have columns of their own. */
function byteColumns<Row extends Cost>(usesFile: (row: Row) => boolean, pageOnly: boolean): Column<Row>[] {
  const column = (
    title: string,
    inFile: boolean,
    metric: "sentBytes" | "receivedBytes",
    term?: TermName,
  ): Column<Row> =>
    numberColumn(
      title,
      (row) => (usesFile(row) === inFile ? row[metric] : 0),
      (bytes) => (bytes === 0 ? "" : formatBytes(bytes)),
      { term, pageOnly, optional: metric === "sentBytes" ? 2 : 5 },
    );
  return [
    column("Sent", false, "sentBytes", "Sent"),
    column("Received", false, "receivedBytes", "Received"),
    column("Written", true, "sentBytes"),
    column("Read", true, "receivedBytes"),
  ];
}

function costTable<Row extends Cost>(title: string, rows: readonly Row[], columns: Column<Row>[]): TableSpec<Row> {
  const aboutPart = (shown: readonly Row[]): string => {
    const share = sumOf(shown, (cost) => cost.totalSeconds) / sumOf(rows, (cost) => cost.totalSeconds);
    return share >= 0 ? `, making up ${formatShare(share)} of all MPI time` : "";
  };
  return { title, remarks: ["times are per rank"], columns, rows, aboutPart };
}

export function functionTable(costs: readonly FunctionCost[], ranks: number): TableSpec<FunctionCost> {
  return costTable("Functions", costs, [
    nameColumn("Function", (row) => row.function, { selects: (row) => ({ function: row.function }) }),
    ...timeColumns(ranks),
    ...byteColumns<FunctionCost>((row) => row.kind === "file", false),
  ]);
}

/** Gives a test of whether a cost is that of an MPI-IO function. */
export function fileCallTest(functions: readonly FunctionCost[]): (cost: { readonly function: string }) => boolean {
  const fileCalls = new Set(functions.filter(({ kind }) => kind === "file").map((cost) => cost.function));
  return (cost) => fileCalls.has(cost.function);
}

/** `functions` tells which of the calls are MPI-IO. */
export function siteTable(
  costs: readonly SiteCost[],
  ranks: number,
  functions: readonly FunctionCost[],
): TableSpec<SiteCost> {
  return costTable("Call sites", costs, [
    nameColumn("Function", (row) => row.function, { term: "Call site" }),
    ...timeColumns(ranks),
    ...byteColumns<SiteCost>(fileCallTest(functions), true),
    placeColumn((row) => row, 1),
  ]);
}

export function pathTable(paths: Listing<PathCost>, ranks: number): TableSpec<PathCost> {
  const name = nameColumn<PathCost>("Function", (row) => row.function, { tone: () => "strong" });
  return { title: "Call paths", remarks: ["times are per rank"], columns: [name, ...timeColumns(ranks)], ...paths };
}
