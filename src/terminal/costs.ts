/** Tables of functions, call sites and call paths. */
import type { Listing } from "../analysis/breakdown.ts";
import { waitShareOf } from "../analysis/costs.ts";
import { placeOf } from "../analysis/names.ts";
import type { Cost, FunctionCost, PathCost, SiteCost } from "../analysis/results.ts";
import { sumOf } from "../model/lists.ts";
import { formatBytes, formatCount, formatSeconds, formatShare, unknown } from "../model/units.ts";
import { heading, paragraph, type Screen } from "./screen.ts";
import { type Column, knownColumns, renderTable, shownOf, tableSection } from "./table.ts";

/** `ranks` divides the totals where the spread over ranks is unknown. */
function costColumns<Row extends Cost>(ranks: number): Column<Row>[] {
  const mean = ({ spread, totalSeconds }: Row): number => spread?.mean ?? (totalSeconds ?? Number.NaN) / ranks;
  const overRanks: Column<Row>[] = [
    { title: "Least", text: (row) => formatSeconds(row.spread?.min), optional: 3 },
    { title: "Most", text: (row) => formatSeconds(row.spread?.max), optional: 1 },
    { title: "On rank", text: (row) => String(row.spread?.maxRank ?? unknown), optional: 4 },
  ];
  return [
    { title: "Calls", text: (row) => formatCount(row.count), optional: 2 },
    { title: "Time", text: (row) => formatSeconds(mean(row)) },
    { title: "Share", text: (row) => formatShare(row.share), optional: 1 },
    { title: "Waiting", text: (row) => formatShare(waitShareOf(row)) },
    ...(ranks > 1 ? overRanks : []),
  ];
}

function remarkOn(all: readonly Cost[], shown: readonly Cost[]): string[] {
  const share = sumOf(shown, (cost) => cost.totalSeconds) / sumOf(all, (cost) => cost.totalSeconds);
  const covered = share >= 0 ? `, making up ${formatShare(share)} of all MPI time` : "";
  return [...shownOf({ rows: shown, total: all.length }).map((text) => text + covered), "times are per rank"];
}

export function functionSection(screen: Screen, costs: readonly FunctionCost[], ranks: number, top: number): string[] {
  if (costs.length === 0) return paragraph(screen, "No MPI calls were recorded between Init and Finalize.");
  const shown = costs.slice(0, top);
  const moved = (row: FunctionCost, bytes: number | null, inFile: boolean): string =>
    bytes === 0 || (row.kind === "file") !== inFile ? "" : formatBytes(bytes);
  const columns: Column<FunctionCost>[] = [
    { title: "Function", text: (row) => row.function, align: "left", cut: "end" },
    ...costColumns(ranks),
    { title: "Sent", text: (row) => moved(row, row.sentBytes, false), optional: 2 },
    { title: "Received", text: (row) => moved(row, row.receivedBytes, false), optional: 5 },
    { title: "Written", text: (row) => moved(row, row.sentBytes, true), optional: 2 },
    { title: "Read", text: (row) => moved(row, row.receivedBytes, true), optional: 5 },
  ];
  return tableSection(screen, "Functions", remarkOn(costs, shown), columns, shown);
}

export function siteSection(screen: Screen, costs: readonly SiteCost[], ranks: number, top: number): string[] {
  if (costs.length === 0) return [];
  const shown = costs.slice(0, top);
  const columns: Column<SiteCost>[] = [
    { title: "Function", text: (row) => row.function, align: "left", cut: "end" },
    ...costColumns(ranks),
    { title: "Where", text: (row) => placeOf(row.frames[0]), align: "left", cut: "end", tone: () => "accent" },
  ];
  return tableSection(screen, "Call sites", remarkOn(costs, shown), columns, shown);
}

/** Each path's row has its frames under it, innermost first. */
export function pathSection(screen: Screen, paths: Listing<PathCost>, ranks: number): string[] {
  const columns: Column<PathCost>[] = [
    { title: "Function", text: (row) => row.function, align: "left", cut: "end", tone: () => "strong" },
    ...costColumns(ranks),
  ];
  const [titles, ...lines] = renderTable(screen, knownColumns(columns, paths.rows), paths.rows);
  const under = ({ frames, region }: PathCost): string[] => [
    ...frames.flatMap((frame) => paragraph(screen, placeOf(frame), { lead: "  ← ", tone: "accent" })),
    ...(region === null ? [] : paragraph(screen, region, { lead: "  in region ", leadTone: "faint" })),
  ];
  return [
    ...heading(screen, "Call paths", [...shownOf(paths), "times are per rank"].join("; ")),
    titles,
    ...paths.rows.flatMap((path, index) => [lines[index], ...under(path)]),
  ];
}
