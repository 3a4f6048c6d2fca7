import { type ComponentChildren, Fragment, type JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Figure, formatCount } from "../../../model/units.ts";
import { type TermName, terms } from "../terms.ts";
import { withTip } from "./tip.tsx";

export interface Column<Row> {
  readonly title: string;
  readonly term?: TermName;
  /** `text` columns share the width that the others leave, and cut what does not fit. */
  readonly kind: "text" | "name" | "figure" | "bar";
  /** What the column sorts by. A column in which every value is unknown is left out. */
  value(row: Row): Figure | string;
  cell?(row: Row): ComponentChildren;
}

export function figureColumn<Row>(
  title: string,
  value: (row: Row) => Figure,
  format: (value: Figure) => string,
  term?: TermName,
): Column<Row> {
  return { title, term, kind: "figure", value, cell: (row) => format(value(row)) };
}

interface TableProps<Row> {
  readonly rows: readonly Row[];
  readonly columns: readonly Column<Row>[];
  /** Rows shown until more are asked for. A marked row is always among them. */
  readonly limit?: number;
  /** For a tree, whose order is its meaning. */
  readonly unsorted?: boolean;
  marked?(row: Row): boolean;
  /** Shown across the table under a marked row. */
  detail?(row: Row): ComponentChildren;
}

interface Order {
  readonly title: string;
  readonly descending: boolean;
}

const moreRows = 100;

function isUnknown(value: Figure | string): boolean {
  return value === null || value === undefined || Number.isNaN(value);
}

function sorted<Row>(rows: readonly Row[], column: Column<Row>, descending: boolean): Row[] {
  const keyed = rows.map((row) => ({ row, key: column.value(row) as number | string }));
  const direction = descending ? -1 : 1;
  keyed.sort(
    (a, b) => +isUnknown(a.key) - +isUnknown(b.key) || direction * (a.key < b.key ? -1 : a.key > b.key ? 1 : 0),
  );
  return keyed.map(({ row }) => row);
}

function Heading<Row>(props: { column: Column<Row>; order?: Order; onSort?(order: Order): void }): JSX.Element {
  const { title, term, kind } = props.column;
  const descending = props.order?.title === title ? props.order.descending : undefined;
  const next = { title, descending: descending === undefined ? kind === "figure" || kind === "bar" : !descending };
  const direction = descending ? "descending" : "ascending";
  return (
    <th scope="col" class={kind} aria-sort={descending === undefined ? undefined : direction}>
      <button
        type="button"
        class={term && "term"}
        onClick={() => props.onSort?.(next)}
        {...(term && withTip(() => terms[term]))}
      >
        {title}
      </button>
    </th>
  );
}

/** Says how much of a list is shown, if not all. */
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

export function DataTable<Row>({ rows, columns, limit = 12, unsorted, marked, detail }: TableProps<Row>): JSX.Element {
  const [order, setOrder] = useState<Order>();
  const [extra, setExtra] = useState(0);
  const present = columns.filter((column) => rows.some((row) => !isUnknown(column.value(row))));
  const ordered = useMemo(() => {
    const column = columns.find(({ title }) => title === order?.title);
    return column && order ? sorted(rows, column, order.descending) : rows;
  }, [rows, order]);
  if (rows.length === 0) return <p class="empty">Nothing matches.</p>;
  const firstMarked = marked ? ordered.findIndex(marked) : -1;
  const shown = ordered.filter((_, at) => at < limit + extra || at === firstMarked);
  return (
    <>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              {present.map((column) => (
                <Heading key={column.title} column={column} order={order} onSort={unsorted ? undefined : setOrder} />
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row, at) => (
              <Fragment key={at}>
                <tr class={marked?.(row) ? "marked" : undefined}>
                  {present.map(({ title, kind, value, cell = value }) => (
                    <td key={title} class={kind}>
                      {cell(row)}
                    </td>
                  ))}
                </tr>
                {detail && marked?.(row) && (
                  <tr class="detail">
                    <td colSpan={present.length}>{detail(row)}</td>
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

/** The rows whose text holds every word typed into the box that comes with them. */
export function useSearch<Row>(
  label: string,
  rows: readonly Row[],
  textOf: (row: Row) => string,
): [found: readonly Row[], box: JSX.Element] {
  const [query, setQuery] = useState("");
  const found = useMemo(() => {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (text: string): boolean => words.every((word) => text.includes(word));
    return words.length === 0 ? rows : rows.filter((row) => matches(textOf(row).toLowerCase()));
  }, [rows, query]);
  const box = (
    <input
      type="search"
      placeholder={label}
      aria-label={label}
      value={query}
      onInput={(event) => setQuery(event.currentTarget.value)}
    />
  );
  return [found, box];
}
