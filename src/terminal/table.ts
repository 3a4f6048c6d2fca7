/** Aligned tables that fit the screen. */

import type { Listing } from "../analysis/breakdown.ts";
import { largestOf } from "../model/lists.ts";
import { printable } from "../model/text.ts";
import { formatCount, unknown } from "../model/units.ts";
import { clip, heading, pad, paint, type Screen, type Tone, textWidth } from "./screen.ts";

export interface Column<Row> {
  readonly title: string;
  /** Plain text, which the table makes printable. */
  readonly text: (row: Row) => string;
  /** Right by default, as suits figures. */
  readonly align?: "left" | "right";
  readonly tone?: (row: Row) => Tone | undefined;
  /** The side at which the text may be cut on a narrow screen. */
  readonly cut?: "start" | "end";
  /** The column may be left out on a narrow screen; the highest number goes first. */
  readonly optional?: number;
}

interface Laid<Row> {
  readonly column: Column<Row>;
  readonly cells: readonly string[];
  width: number;
}

const gap = "  ";
/** Optional columns go before text is cut below the first width; it is never cut below the second. */
const comfortableWidth = 28;
const leastWidth = 8;

/** The columns that say something about at least one row. */
export function knownColumns<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): Column<Row>[] {
  return columns.filter(({ text }) => rows.some((row) => ![unknown, ""].includes(text(row))));
}

/** `5 of 31`, or nothing where all are shown. */
export function shownOf({ rows, total }: Listing<unknown>): string[] {
  return rows.length < total ? [`${formatCount(rows.length)} of ${formatCount(total)}`] : [];
}

/** A heading with its remarks, over a table of the columns that say something. */
export function tableSection<Row>(
  screen: Screen,
  title: string,
  remarks: readonly string[],
  columns: readonly Column<Row>[],
  rows: readonly Row[],
): string[] {
  if (rows.length === 0) return heading(screen, title, "none");
  return [...heading(screen, title, remarks.join("; ")), ...renderTable(screen, knownColumns(columns, rows), rows)];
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

function fit<Row>(all: Laid<Row>[], width: number): Laid<Row>[] {
  const shown = [...all];
  const total = (cutTo: number): number =>
    shown.reduce((sum, laid) => sum + gap.length + Math.min(laid.width, laid.column.cut ? cutTo : laid.width), 0) -
    gap.length;
  const spare = all.filter(({ column }) => column.optional);
  for (const laid of spare.sort((a, b) => (b.column.optional ?? 0) - (a.column.optional ?? 0))) {
    if (total(comfortableWidth) > width) shown.splice(shown.indexOf(laid), 1);
  }
  let cutTo = width;
  while (cutTo > leastWidth && total(cutTo) > width) cutTo--;
  for (const laid of shown) if (laid.column.cut) laid.width = Math.min(laid.width, cutTo);
  return shown;
}
