/** The results of `diff` and `scaling` as text. `top` limits the rows of each table. */

import type { ComparedRun, Diff, Scaling } from "../analysis/compare/results.ts";
import { changeTables, computeChangeTable, totalChangeTable } from "../display/diff.ts";
import { computeGrowthTable, growthTable, scalingTable } from "../display/scaling.ts";
import { counted } from "../model/units.ts";
import type { Screen } from "./screen.ts";
import { joinSections, noteLines, paragraph } from "./screen.ts";
import { renderTable, shownColumns, tableSection } from "./table.ts";

function verdictSections(screen: Screen, { verdict, notes }: Diff | Scaling): string[][] {
  return [paragraph(screen, verdict, { tone: "strong" }), notes.flatMap(({ message }) => noteLines(screen, message))];
}

function runLines(screen: Screen, lead: string, { label, run }: ComparedRun): string[] {
  const command = run.command === null ? "" : ` of ${run.command.slice(0, 200)}`;
  return paragraph(screen, `${label}: ${counted(run.ranks, "rank")}${command}`, { lead, leadTone: "strong" });
}

export function diffText(screen: Screen, diff: Diff, top: number): string {
  const totals = totalChangeTable(diff);
  const compute = computeChangeTable(diff);
  return joinSections([
    [...runLines(screen, "Before ", diff.before), ...runLines(screen, "After  ", diff.after)],
    ...verdictSections(screen, diff),
    renderTable(screen, shownColumns(totals, totals.rows), totals.rows),
    compute?.rows.length ? tableSection(screen, compute, top) : [],
    ...changeTables(diff).map((table) => tableSection(screen, table, top)),
  ]);
}

export function scalingText(screen: Screen, scaling: Scaling, top: number): string {
  const growth = growthTable(scaling, scaling.paths ?? scaling.functions);
  const compute = computeGrowthTable(scaling);
  return joinSections([
    ...verdictSections(screen, scaling),
    tableSection(screen, scalingTable(scaling)),
    compute?.rows.length ? tableSection(screen, compute, top) : [],
    growth.rows.length > 0 ? tableSection(screen, growth, top) : [],
  ]);
}
