/** Aligned tables that fit the screen. */

import type { Column, TableSpec } from "../display/table.ts";
import { knownColumns, partShown } from "../display/table.ts";
import { largestOf } from "../model/lists.ts";
import { printable } from "../model/text.ts";
import { bar, clip, heading, pad, paint, type Screen, textWidth } from "./screen.ts";

export type { Column };

interface SizedColumn<Row> {
  readonly column: Column<Row>;
  readonly cells: readonly string[];
  width: number;
}

const gap = "  ";
/** Optional columns are dropped before any text is cut below `comfortableWidth`. No text is cut below `leastWidth`. */
const comfortableWidth = 28;
const leastWidth = 8;

const barWidth = 16;

/** The columns that the terminal shows, with bars turned into text. */
export function shownColumns<Row>({ columns }: TableSpec<Row>, rows: readonly Row[]): Column<Row>[] {
  return knownColumns(
    columns.filter(({ pageOnly }) => !pageOnly),
    rows,
  ).map((column) => {
    if (!column.bar) return column;
    const value = (row: Row): number => column.value?.(row) ?? 0;
    const most = largestOf(rows, value);
    return { ...column, text: (row) => bar(value(row) / most, barWidth), tone: () => "accent" };
  });
}

/** A table under its heading. `shown` is the number of leading rows to print, or the rows themselves. */
export function tableSection<Row>(
  screen: Screen,
  table: TableSpec<Row>,
  shown: number | readonly Row[] = table.rows,
): string[] {
  const rows = typeof shown === "number" ? table.rows.slice(0, shown) : shown;
  if (rows.length === 0) return heading(screen, table.title, "none");
  const remarks = [...partShown(table, rows), ...table.remarks].join("; ");
  return [...heading(screen, table.title, remarks), ...renderTable(screen, shownColumns(table, rows), rows)];
}

/** A line of titles and a line for each row. */
export function renderTable<Row>(screen: Screen, columns: readonly Column<Row>[], rows: readonly Row[]): string[] {
  const all = columns.map((column) => {
    const cells = [column.title, ...rows.map(column.text)].map(printable);
    return { column, cells, width: largestOf(cells, textWidth) };
  });
  const shown = screen.clips ? fit(all, screen.width) : all;
  return Array.from({ length: rows.length + 1 }, (_, line) => {
    const cells = shown.map(({ column, cells, width }, index) => {
      const align = column.align ?? "right";
      const text = clip(cells[line], width, column.cut);
      const padded = align === "left" && index === shown.length - 1 ? text : pad(text, width, align);
      return paint(screen, line === 0 ? "faint" : column.tone?.(rows[line - 1]), padded);
    });
    return cells.join(gap).trimEnd();
  });
}

function fit<Row>(all: SizedColumn<Row>[], width: number): SizedColumn<Row>[] {
  const shown = [...all];
  const total = (cutTo: number): number =>
    shown.reduce((sum, sized) => sum + gap.length + Math.min(sized.width, sized.column.cut ? cutTo : sized.width), 0) -
    gap.length;
  const spare = all.filter(({ column }) => column.optional);
  for (const sized of spare.sort((a, b) => (b.column.optional ?? 0) - (a.column.optional ?? 0))) {
    if (total(comfortableWidth) > width) shown.splice(shown.indexOf(sized), 1);
  }
  let cutTo = width;
  while (cutTo > leastWidth && total(cutTo) > width) cutTo--;
  for (const sized of shown) if (sized.column.cut) sized.width = Math.min(sized.width, cutTo);
  return shown;
}
