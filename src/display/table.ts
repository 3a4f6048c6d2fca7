/**
 * How a table is declared. The terminal (`tableSection`) and the page (`TableCard`) both show such a declaration, so its
 * titles, texts and remarks are written once. Each ignores the hints that only the other can use.
 */

import type { TimeKind } from "../analysis/call-tree.ts";
import { chainOfSite, placeOfSite } from "../analysis/names.ts";
import type { Site, Spread } from "../analysis/results.ts";
import { sumOf } from "../model/lists.ts";
import type { Frame } from "../model/profile.ts";
import type { MaybeNumber } from "../model/units.ts";
import { formatCount, unknown } from "../model/units.ts";
import type { TermName } from "./terms.ts";

/** What a piece of text means, by which the terminal colours it. */
export type Emphasis = "strong" | "faint" | "good" | "bad" | "warning" | "accent";

/** The kinds of time that bars show. `clear` is an empty part of a bar, and `worse` and `better` are changes. */
export type Colour = TimeKind | "overhead" | "paused" | "clear" | "worse" | "better";

export type Segment = readonly [colour: Colour, amount: MaybeNumber];

/** What a click on a name selects in the page. `region` indexes the region tree. */
export interface Target {
  readonly ranks?: readonly number[];
  readonly function?: string;
  readonly region?: number;
}

export interface Column<Row> {
  readonly title: string;
  /** The cell as plain text. A column is left out if all its cells are empty or unknown. */
  readonly text: (row: Row) => string;
  /** What the page sorts by, if that is not the text. */
  readonly value?: (row: Row) => MaybeNumber;
  /** The glossary entry that explains the title. */
  readonly term?: TermName;
  /** Right by default, as suits numbers. */
  readonly align?: "left" | "right";
  readonly tone?: (row: Row) => Emphasis | undefined;
  /** The side at which the terminal may cut the text when the screen is narrow. */
  readonly cut?: "start" | "middle" | "end";
  /** A narrow terminal may leave the column out. The highest number goes first. */
  readonly optional?: number;
  /** The terminal has no space for the column at any width. */
  readonly pageOnly?: boolean;
  readonly selects?: (row: Row) => Target;
  /** The cell is a place in the program, innermost frame first. The page shows it beside the first column. */
  readonly frames?: (row: Row) => readonly Frame[];
  /** The cell is a bar of these parts, or a range over ranks, drawn to the scale of the column's largest. */
  readonly bar?: (row: Row) => readonly Segment[];
  readonly spread?: (row: Row) => Spread | null;
}

export interface TableSpec<Row> {
  readonly title: string;
  /** Phrases beside the title that say how to read the table. */
  readonly remarks: readonly string[];
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  /** The number of rows that exist, if `rows` holds only some of them. */
  readonly total?: number;
  /** The order of the rows has a meaning, as in a tree, so the page does not offer to sort them. */
  readonly ordered?: boolean;
  /** Words that follow "5 of 31" when only these rows are shown. */
  readonly aboutPart?: (shown: readonly Row[]) => string;
}

type Hints<Row> = Partial<Column<Row>>;

export function numberColumn<Row>(
  title: string,
  value: (row: Row) => MaybeNumber,
  format: (value: MaybeNumber) => string,
  hints: Hints<Row> = {},
): Column<Row> {
  return { title, value, text: (row) => format(value(row)), ...hints };
}

export function nameColumn<Row>(title: string, name: (row: Row) => string | null, hints: Hints<Row> = {}): Column<Row> {
  return { title, text: (row) => name(row) ?? unknown, align: "left", cut: "end", ...hints };
}

/** A rank, which a click selects. */
export function rankColumn<Row>(title: string, rank: (row: Row) => number, hints: Hints<Row> = {}): Column<Row> {
  return numberColumn(title, rank, String, { selects: (row) => ({ ranks: [rank(row)] }), ...hints });
}

/** A call site, with `depth` frames in its text. */
export function placeColumn<Row>(siteOf: (row: Row) => Site | null, depth: number): Column<Row> {
  const text = (row: Row): string | null => {
    const site = siteOf(row);
    return site && (depth === 1 ? placeOfSite(site) : chainOfSite(site, depth));
  };
  return nameColumn("Where", text, { frames: (row) => siteOf(row)?.frames ?? [], tone: () => "accent" });
}

export function barColumn<Row>(
  title: string,
  bar: (row: Row) => readonly Segment[],
  hints: Hints<Row> = {},
): Column<Row> {
  const value = (row: Row): number => sumOf(bar(row), ([, amount]) => amount || 0);
  return { title, bar, value, text: () => "", align: "left", optional: 4, ...hints };
}

/** The columns that say something about at least one row. */
export function knownColumns<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): Column<Row>[] {
  const says = ({ text, bar, spread, value }: Column<Row>, row: Row): boolean =>
    bar || spread ? Boolean(value?.(row)) : ![unknown, ""].includes(text(row));
  return columns.filter((column) => rows.some((row) => says(column, row)));
}

/** `5 of 31` and what the table adds to that, or nothing if all rows are shown. */
export function partShown<Row>(table: TableSpec<Row>, shown: readonly Row[]): string[] {
  const { total = table.rows.length, aboutPart } = table;
  return shown.length < total
    ? [`${formatCount(shown.length)} of ${formatCount(total)}${aboutPart?.(shown) ?? ""}`]
    : [];
}
