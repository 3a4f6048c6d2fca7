/** The tables as CSV files. Lists and records become JSON in their cell, and an unknown value an empty cell. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import type { Watch } from "../model/progress.ts";
import type { Chunks, ExportSource } from "./exporter.ts";
import { allTables } from "./tables/all.ts";
import { type Field, isNested } from "./tables/fields.ts";
import { type AnyTable, batchesOf } from "./tables/stream.ts";

const rowsPerChunk = 1024;

/** Quotes as needed, and puts an apostrophe before what a spreadsheet would run as a formula. */
function textCell(text: string): string {
  return stringify([[text]], { escape_formulas: true, quoted_match: /^$|[\r\n]/, eof: false });
}

/** Readers guess a column's type from its first rows, and would take a run of `0` for a column of integers. */
function fractionCell(value: unknown): string {
  return Number.isSafeInteger(value) ? `${value}.0` : String(value);
}

/** Numbers need no quoting and a column's few texts repeat, so the general writer sees each text only once. */
function cellWriter(field: Field): (value: unknown) => string {
  if (isNested(field)) return (value) => textCell(JSON.stringify(value));
  if (field.shape.kind === "number") return fractionCell;
  if (field.shape.kind !== "text") return String;
  const cells = new Map<unknown, string>();
  return (value) => {
    let cell = cells.get(value);
    if (cell === undefined) {
      cell = textCell(value as string);
      cells.set(value, cell);
    }
    return cell;
  };
}

async function* csvOf(table: AnyTable, watch: Watch): Chunks {
  const columns = Object.entries(table.fields).map(([name, field]) => ({ name, cell: cellWriter(field) }));
  yield stringify([Object.keys(table.fields)]);
  for await (const rows of batchesOf(table, rowsPerChunk, watch)) {
    const lines = rows.map((row) =>
      columns.map(({ name, cell }) => (row[name] === null ? "" : cell(row[name]))).join(),
    );
    yield `${lines.join("\n")}\n`;
  }
}

export async function writeCsv(source: ExportSource, folder: string): Promise<void> {
  for (const table of allTables(source)) await writeFile(join(folder, `${table.name}.csv`), csvOf(table, source.watch));
}
