import type { Chunks, ExportSource } from "../exporter.ts";
import { tableNames } from "../tables/columns.ts";
import { runRow, tableStream } from "../tables/rows.ts";
import { type Syntax, tableText } from "../tables/text.ts";
import { jsonFormat } from "./version.ts";

const syntax: Syntax = {
  lead: (name, place) => `${place === 0 ? "\n{" : ","}${JSON.stringify(name)}:`,
  rowEnd: "}",
  betweenRows: ",",
  unknown: "null",
  wholeMark: "",
  spell: (value) => JSON.stringify(value),
};

/** One object, with a line for each row so that grep and diff work on it. */
export async function* writeJson({ profile, watch }: ExportSource): Chunks {
  yield `${JSON.stringify(jsonFormat).slice(0, -1)},\n"run":${JSON.stringify(runRow(profile))}`;
  for (const name of tableNames) {
    const table = tableStream(profile, name);
    yield `,\n"${name}":${table ? "[" : "null"}`;
    if (!table) continue;
    yield* tableText(table, syntax, watch);
    yield "]";
  }
  yield "}\n";
}
