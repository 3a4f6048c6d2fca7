/** The results of `history` and `query` as text. */
import type { History, Regression } from "../analysis/history/results.ts";
import { jobSizeTable, mpiUseTable, noRegressions, programTable, stakeTable } from "../display/history.ts";
import type { Column } from "../display/table.ts";
import { printable, shellWord } from "../model/text.ts";
import { counted } from "../model/units.ts";
import { heading, joinSections, paint, paragraph, type Screen } from "./screen.ts";
import { renderTable, tableSection } from "./table.ts";

function regressionLines(screen: Screen, { message, previousRun, run }: Regression, index: number): string[] {
  const lead = `${index + 1}. `;
  const command = printable(`rankscope diff ${shellWord(previousRun)} ${shellWord(run)}`);
  // A store that leaves out users has only the last name of each path.
  const next = run.startsWith("/") ? paint(screen, "accent", command) : printable(`The first slower run is ${run}.`);
  return [...paragraph(screen, message, { lead }), " ".repeat(lead.length) + next];
}

function regressionSection(screen: Screen, regressions: readonly Regression[], top: number): string[] {
  if (regressions.length === 0) return paragraph(screen, noRegressions);
  const part = regressions.length > top ? `${top} of ${counted(regressions.length, "slowdown")}; ` : "";
  return [
    ...heading(screen, "Slowdowns", `${part}costliest first`),
    ...regressions.slice(0, top).flatMap((regression, index) => regressionLines(screen, regression, index)),
  ];
}

/** `top` limits the rows of each table. */
export function historyText(screen: Screen, history: History, top: number): string {
  const verdict = paragraph(screen, history.verdict, { tone: "strong" });
  if (history.jobs === 0) return joinSections([verdict]);
  const stakes = stakeTable(history);
  return joinSections([
    verdict,
    regressionSection(screen, history.regressions, top),
    tableSection(screen, programTable(history), top),
    stakes.rows.length > 0 ? tableSection(screen, stakes, top) : [],
    tableSection(screen, mpiUseTable(history), top),
    history.sizes.length > 1 ? tableSection(screen, jobSizeTable(history)) : [],
  ]);
}

function cellOf(value: unknown): string {
  if (value === null) return "NULL";
  if (typeof value === "object") return JSON.stringify(value);
  return typeof value === "number" && !Number.isInteger(value) && Math.abs(value) < 1e6
    ? `${Number(value.toPrecision(6))}`
    : `${value}`;
}

/** Every row and column, however wide: the user's SQL has chosen them. */
export function rowsText(screen: Screen, rows: readonly Readonly<Record<string, unknown>>[]): string {
  if (rows.length === 0) return "No rows.\n";
  const columns = Object.keys(rows[0]).map(
    (title): Column<(typeof rows)[number]> => ({
      title,
      text: (row) => cellOf(row[title]),
      align: rows.some((row) => typeof row[title] === "number") ? "right" : "left",
    }),
  );
  return joinSections([renderTable({ ...screen, clips: false }, columns, rows)]);
}
