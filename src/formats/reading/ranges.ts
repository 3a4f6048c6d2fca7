/** What values a table's columns can have. */
import type { Schema, Table } from "../../model/table.ts";
import { damaged, type Input } from "./input.ts";

interface Range {
  readonly least: number;
  readonly most: number;
  readonly whole: boolean;
}

function rangeOf(table: string, column: string, type: Schema[string], ranks: number): Range {
  if (column === "rank")
    return { least: table === "calls" || table === "sizes" ? -1 : 0, most: ranks - 1, whole: true };
  if (column === "peer") return { least: -1, most: ranks - 1, whole: true };
  if (type !== "number") return { least: -1, most: 2 ** 31, whole: true };
  if (table === "counters") return { least: -Number.MAX_VALUE, most: Number.MAX_VALUE, whole: false };
  return { least: 0, most: 2 ** 63, whole: !/seconds/i.test(column) };
}

/** Returns the table if a job of `ranks` ranks could have it, and throws otherwise. Any metric may be unknown. */
export function checked<S extends Schema>(
  input: Input,
  name: string,
  schema: S,
  table: Table<S>,
  ranks: number,
): Table<S> {
  for (const column of Object.keys(schema)) {
    const values: ArrayLike<number> = table[column];
    const { least, most, whole } = rangeOf(name, column, schema[column], ranks);
    for (let row = 0; row < values.length; row++) {
      const value = values[row];
      if (value < least || value > most || (whole && value - Math.floor(value) > 0)) {
        throw damaged(input, `${value} is not a possible value of "${column}" in its ${name}`);
      }
    }
  }
  return table;
}
