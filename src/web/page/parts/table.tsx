/** Shows a table that `src/display/` declares, with sorting, searching and links. */

import type { ComponentChildren, JSX } from "preact";
import { Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import { placeOf } from "../../../analysis/names.ts";
import type { Column, TableSpec } from "../../../display/table.ts";
import { knownColumns } from "../../../display/table.ts";
import { terms } from "../../../display/terms.ts";
import { largestOf } from "../../../model/lists.ts";
import type { Frame } from "../../../model/profile.ts";
import { formatCount } from "../../../model/units.ts";
import { hrefToggling } from "../address.ts";
import { SpreadBar, StackedBar } from "./bars.tsx";
import { Card, useSearch } from "./card.tsx";
import { useKeptFocus } from "./hooks.ts";
import { Place } from "./place.tsx";
import { withTip } from "./tip.tsx";

interface TableProps<Row> {
  readonly table: TableSpec<Row>;
  /** The number of rows that are shown until more are asked for. A marked row is always among them. */
  readonly limit?: number;
  /** Replaces the content of the cells in the columns with these titles. */
  readonly cells?: Readonly<Record<string, (row: Row) => ComponentChildren>>;
  marked?(row: Row): boolean;
  /** Is shown across the table under a marked row. */
  detail?(row: Row): ComponentChildren;
}

interface Order {
  readonly title: string;
  readonly descending: boolean;
}

const moreRows = 100;
const mostUnwrapped = 28;
const leastSearchedRows = 3;

/** Unknown values come last in either direction. */
function sorted<Row>(rows: readonly Row[], { text, value }: Column<Row>, descending: boolean): Row[] {
  const keyed = rows.map((row) => ({ row, key: value ? (value(row) ?? Number.NaN) : text(row) }));
  const direction = descending ? -1 : 1;
  keyed.sort(
    (a, b) => +Number.isNaN(a.key) - +Number.isNaN(b.key) || direction * (+(a.key > b.key) - +(a.key < b.key)),
  );
  return keyed.map(({ row }) => row);
}

function kindOf<Row>({ bar, spread, align }: Column<Row>): string {
  return bar || spread ? "bar" : align === "left" ? "text" : "number";
}

function Heading<Row>({
  column,
  order,
  onSort,
}: {
  column: Column<Row>;
  order?: Order;
  onSort?(order: Order): void;
}): JSX.Element {
  const { title, term } = column;
  const descending = title && order?.title === title ? order.descending : undefined;
  const next = { title, descending: descending === undefined ? kindOf(column) !== "text" : !descending };
  const direction = descending ? "descending" : "ascending";
  return (
    <th scope="col" class={kindOf(column)} aria-sort={descending === undefined ? undefined : direction}>
      {title && (
        <button
          type="button"
          class={term && "term"}
          onClick={() => onSort?.(next)}
          {...(term && withTip(() => terms[term]))}
        >
          {title}
        </button>
      )}
    </th>
  );
}

/** Gives the function that draws a column's cells. */
function cellMaker<Row>(column: Column<Row>, rows: readonly Row[]): (row: Row) => ComponentChildren {
  const { text, value, bar, spread, frames, selects } = column;
  const whole = bar || spread ? largestOf(rows, (row) => (spread ? spread(row)?.max : value?.(row))) : 0;
  if (bar) return (row) => <StackedBar segments={bar(row)} whole={whole} />;
  if (spread) return (row) => <SpreadBar spread={spread(row)} whole={whole} />;
  if (frames) return (row) => <Place text={text(row)} frames={frames(row)} />;
  return selects ? (row) => <a href={hrefToggling(selects(row))}>{text(row)}</a> : text;
}

/** Tells rows apart by their first cell, so that a row keeps its elements, and the focus, when other rows go. */
function rowKeys(names: readonly string[]): string[] {
  const seen = new Map<string, number>();
  return names.map((name) => `${seen.set(name, (seen.get(name) ?? 0) + 1).get(name)} ${name}`);
}

/** Says how much of a list is shown, if that is not all of it. */
export function More({ shown, of, onMore }: { shown: number; of: number; onMore(): void }): JSX.Element | null {
  if (shown >= of) return null;
  return (
    <p class="more">
      {formatCount(shown)} of {formatCount(of)}
      <button type="button" class="link" onClick={onMore}>
        Show more
      </button>
    </p>
  );
}

export function DataTable<Row>({ table, limit = 10, cells, marked, detail }: TableProps<Row>): JSX.Element {
  const { rows } = table;
  const [order, setOrder] = useState<Order>();
  const [extra, setExtra] = useState(0);
  const [first, ...others] = useMemo(() => knownColumns(table.columns, rows), [rows]);
  const ordered = useMemo(() => {
    const column = table.columns.find(({ title }) => title === order?.title);
    return column && order ? sorted(rows, column, order.descending) : rows;
  }, [rows, order]);
  const box = useKeptFocus<HTMLTableSectionElement>();
  if (!first) return <p class="empty">Nothing to show.</p>;
  const columns = [first, ...others.sort((a, b) => +!a.frames - +!b.frames)];
  const makers = columns.map((column) => cells?.[column.title] ?? cellMaker(column, rows));
  const firstMarked = marked ? ordered.findIndex(marked) : -1;
  const shown = ordered.filter((_, at) => at < limit + extra || at === firstMarked);
  // Names wrap and are never cut, but a column keeps enough width that short names stay on one line.
  const widths = columns.map((column) =>
    kindOf(column) === "text"
      ? Math.min(
          mostUnwrapped,
          largestOf(shown, (row) => column.text(row).length),
        )
      : 0,
  );
  const keys = rowKeys(shown.map(first.text));
  return (
    <>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              {columns.map((column, at) => (
                <Heading key={at} column={column} order={order} onSort={table.ordered ? undefined : setOrder} />
              ))}
            </tr>
          </thead>
          <tbody ref={box}>
            {shown.map((row, at) => (
              <Fragment key={keys[at]}>
                <tr class={marked?.(row) ? "marked" : undefined}>
                  {columns.map((column, index) => (
                    <td key={column.title || index} class={kindOf(column)} style={{ "--letters": widths[index] }}>
                      {makers[index](row)}
                    </td>
                  ))}
                </tr>
                {detail && marked?.(row) && (
                  <tr class="detail">
                    <td colSpan={columns.length}>{detail(row)}</td>
                  </tr>
                )}
              </Fragment>
            ))}
          </tbody>
        </table>
      </div>
      <More shown={shown.length} of={rows.length} onMore={() => setExtra(extra + moreRows)} />
    </>
  );
}

/** Frames as a search sees them: with whole symbols and file paths, which their cells leave out. */
export function searchedFrames(frames: readonly Frame[]): string {
  return frames.map((frame) => `${placeOf(frame)} ${frame.symbol ?? ""} ${frame.file ?? ""}`).join(" ");
}

/** The names and whole call paths in a row. */
function searchedText<Row>({ columns }: TableSpec<Row>, row: Row): string {
  const searched = columns.filter((column) => kindOf(column) === "text" || column.selects);
  return searched.map(({ text, frames }) => (frames ? searchedFrames(frames(row)) : text(row))).join(" ");
}

interface TableCardProps<Row> extends TableProps<Row> {
  /** Further text in which a search looks. */
  searchAlso?(row: Row): string;
  /** A remark that holds only on the page, such as one about the selection. */
  readonly about?: string | false;
  readonly tools?: ComponentChildren;
  /** Is shown under the table. */
  readonly children?: ComponentChildren;
}

/** A table in a card. Its search box filters the rows. */
export function TableCard<Row>({
  table,
  searchAlso,
  about,
  tools,
  children,
  ...props
}: TableCardProps<Row>): JSX.Element {
  const [found, box] = useSearch(`Search ${table.title.toLowerCase()}`);
  const rows = useMemo(
    () =>
      found ? table.rows.filter((row) => found(`${searchedText(table, row)} ${searchAlso?.(row) ?? ""}`)) : table.rows,
    [table.rows, found],
  );
  const search = (found || table.rows.length >= leastSearchedRows || searchAlso) && box;
  return (
    <Card title={table.title} about={[about, ...table.remarks].filter(Boolean).join("; ")} tools={[tools, search]}>
      <DataTable {...props} table={{ ...table, rows }} />
      {children}
    </Card>
  );
}
