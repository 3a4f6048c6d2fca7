/** The rows of a table in order of a small whole key: those of key k are `rows[starts[k]]` up to `rows[starts[k + 1]]`. */
export interface Grouping {
  readonly starts: Int32Array;
  readonly rows: Int32Array;
}

/** Keeps the order of rows within a group, and leaves out those whose key is negative. */
export function groupRows(length: number, keys: number, keyOf: (row: number) => number): Grouping {
  const starts = new Int32Array(keys + 1);
  for (let row = 0; row < length; row++) {
    const key = keyOf(row);
    if (key >= 0) starts[key + 1]++;
  }
  for (let key = 0; key < keys; key++) starts[key + 1] += starts[key];
  const next = starts.slice();
  const rows = new Int32Array(starts[keys]);
  for (let row = 0; row < length; row++) {
    const key = keyOf(row);
    if (key >= 0) rows[next[key]++] = row;
  }
  return { starts, rows };
}

type Column = Float64Array | Int32Array | Uint8Array;

/** A table of the given rows, in their order. */
export function pickRows<T extends { readonly length: number }>(table: T, rows: Int32Array): T {
  const pick = (column: Column): Column => {
    const picked = new (column.constructor as new (length: number) => Column)(rows.length);
    for (let at = 0; at < rows.length; at++) picked[at] = column[rows[at]];
    return picked;
  };
  const columns = Object.entries(table).map(([name, column]) => [
    name,
    typeof column === "number" ? rows.length : pick(column),
  ]);
  return Object.fromEntries(columns);
}

export function keepRows<T extends { readonly length: number }>(table: T, keep: (row: number) => boolean): T {
  return pickRows(table, groupRows(table.length, 1, (row) => (keep(row) ? 0 : -1)).rows);
}
