import { traceTables } from "../events.ts";
import type { ExportSource } from "../exporter.ts";
import { runFields, tableNames } from "./columns.ts";
import { runRow, tableStream } from "./rows.ts";
import type { AnyTable } from "./stream.ts";

/** `run` as a table of one row, every table that the profile holds, and those of the trace if there is one. */
export function* allTables({ profile, playback }: ExportSource): Iterable<AnyTable> {
  yield { name: "run", fields: runFields, length: 1, rows: [runRow(profile)] };
  for (const name of tableNames) {
    const table = tableStream(profile, name);
    if (table) yield table;
  }
  if (playback) yield* traceTables(playback);
}
