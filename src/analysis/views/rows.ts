/** Tables made of some rows of another. */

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
  const rows = new Int32Array(table.length);
  let kept = 0;
  for (let row = 0; row < table.length; row++) if (keep(row)) rows[kept++] = row;
  return pickRows(table, rows.subarray(0, kept));
}
