import type { Chunks, ExportSource } from "../exporter.ts";
import { tableNames } from "../tables/columns.ts";
import { runRow, tableStream } from "../tables/rows.ts";
import { batchesOf } from "../tables/stream.ts";
import { jsonFormat } from "./version.ts";

const rowsPerChunk = 1024;

/** One object, with a line for each row so that grep and diff work on it. */
export async function* writeJson({ profile, watch }: ExportSource): Chunks {
  yield `${JSON.stringify(jsonFormat).slice(0, -1)},\n"run":${JSON.stringify(runRow(profile))}`;
  for (const name of tableNames) {
    const table = tableStream(profile, name);
    yield `,\n"${name}":${table ? "[" : "null"}`;
    if (!table) continue;
    let separator = "\n";
    for await (const rows of batchesOf(table, rowsPerChunk, watch)) {
      yield separator + rows.map((row) => JSON.stringify(row)).join(",\n");
      separator = ",\n";
    }
    yield "]";
  }
  yield "}\n";
}
