/** The tables that need more in the terminal than a heading and their leading rows. */

import type { FileReport } from "../analysis/files.ts";
import { placeOf } from "../analysis/names.ts";
import type { PathCost, RegionCost, RegionReport, Report } from "../analysis/results.ts";
import { functionTable, siteTable } from "../display/costs.ts";
import { fileTable } from "../display/files.ts";
import { counterTable, regionTable } from "../display/regions.ts";
import type { TableSpec } from "../display/table.ts";
import { partOfRun } from "../model/regions.ts";
import type { Screen } from "./screen.ts";
import { paragraph } from "./screen.ts";
import { tableSection } from "./table.ts";

export function functionSection(screen: Screen, { functions, run }: Report, top: number): string[] {
  if (functions.length === 0)
    return paragraph(
      screen,
      `No MPI calls were recorded ${partOfRun(run) === null ? "between Init and Finalize" : "in this part of the run"}.`,
    );
  return tableSection(screen, functionTable(functions, run.ranks), top);
}

export function siteSection(screen: Screen, { sites, functions, run }: Report, top: number): string[] {
  return sites?.length ? tableSection(screen, siteTable(sites, run.ranks, functions), top) : [];
}

export function fileSection(screen: Screen, files: FileReport, top: number): string[] {
  return files.total > 0 ? tableSection(screen, fileTable(files), top) : [];
}

/** Each path's row has its frames under it, innermost first. */
export function pathSection(screen: Screen, table: TableSpec<PathCost>): string[] {
  const lines = tableSection(screen, table);
  const rowLines = lines.splice(lines.length - table.rows.length);
  const under = ({ frames, region }: PathCost): string[] => [
    ...frames.flatMap((frame) => paragraph(screen, placeOf(frame), { lead: "  ← ", tone: "accent" })),
    ...(region === null ? [] : paragraph(screen, region, { lead: "  in region ", leadTone: "faint" })),
  ];
  return [...lines, ...table.rows.flatMap((path, index) => [rowLines[index], ...under(path)])];
}

/** At most `top` regions and as many counters. A program that marks nothing gets no lines. */
export function regionSection(screen: Screen, { tree, counters }: RegionReport, top: number): string[] {
  // A region takes at least as long as any region inside it, so the longest ones still form a tree.
  const total = ({ seconds, ranks }: RegionCost): number => seconds.mean * ranks;
  const longest = new Set(tree.toSorted((a, b) => total(b) - total(a)).slice(0, top));
  return [
    ...(tree.length > 0
      ? tableSection(
          screen,
          regionTable(tree),
          tree.filter((cost) => longest.has(cost)),
        )
      : []),
    ...(tree.length > 0 && counters.length > 0 ? [""] : []),
    ...(counters.length > 0 ? tableSection(screen, counterTable(counters), top) : []),
  ];
}
