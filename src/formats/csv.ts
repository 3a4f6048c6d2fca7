/** The tables as CSV files. Lists and records become JSON in their cell, and an unknown value an empty cell. */
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import type { Watch } from "../model/progress.ts";
import { writeChunks } from "../system/output.ts";
import type { Chunks, ExportSource } from "./exporter.ts";
import { allTables } from "./tables/all.ts";
import { isNested } from "./tables/fields.ts";
import type { AnyTable } from "./tables/stream.ts";
import { type Syntax, tableText } from "./tables/text.ts";

/** Quotes as needed, and puts an apostrophe before what a spreadsheet would run as a formula. */
function textCell(text: string): string {
  return stringify([[text]], { escape_formulas: true, quoted_match: /^$|[\r\n]/, eof: false });
}

/** JSON starts with a bracket, and so is no formula. The library doubles quotes a character at a time, which is slow for stacks. */
function jsonCell(json: string): string {
  return json.includes('"') ? `"${json.replaceAll('"', '""')}"` : textCell(json);
}

const syntax: Syntax = {
  lead: (_, place) => (place === 0 ? "" : ","),
  rowEnd: "\n",
  betweenRows: "",
  unknown: "",
  // Readers guess a column's type from its first rows, and would take a run of `0` for a column of integers.
  wholeMark: ".0",
  spell: (value, field) => {
    if (isNested(field)) return jsonCell(JSON.stringify(value));
    return typeof value === "string" ? textCell(value) : String(value);
  },
};

async function* csvOf(table: AnyTable, watch: Watch): Chunks {
  yield stringify([Object.keys(table.fields)]);
  yield* tableText(table, syntax, watch);
}

export async function writeCsv(source: ExportSource, folder: string): Promise<void> {
  for (const table of allTables(source))
    await writeChunks(join(folder, `${table.name}.csv`), csvOf(table, source.watch));
}
