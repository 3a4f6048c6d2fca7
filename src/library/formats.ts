import { resolve } from "node:path";
import type { Writable } from "node:stream";
import { exportToPath, exportToStream } from "../formats/export.ts";
import type { ExportSource } from "../formats/exporter.ts";
import { type ExportFormat, exporters } from "../formats/exporters.ts";
import { RankscopeError } from "../model/error.ts";
import type { Watch } from "../model/progress.ts";
import type { Run } from "./open.ts";

export { type ExportFormat, exporters } from "../formats/exporters.ts";
export { type TableName, type TableRow, tableNames } from "../formats/tables/columns.ts";
export { tableRows } from "../formats/tables/rows.ts";

export interface ExportOptions extends Watch {
  /** Replaces a file that is already there. A folder that holds files is never replaced. */
  readonly replace?: boolean;
}

export interface ExportResult {
  /** What the format could not hold, or holds otherwise than its readers may think. */
  readonly warnings: readonly string[];
}

/** Writes a run in another format: to a stream, which is left open, or to a path, whole or not at all. */
export async function exportRun(
  run: Run,
  format: ExportFormat,
  destination: string | Writable,
  options: ExportOptions = {},
): Promise<ExportResult> {
  if (!Object.hasOwn(exporters, format)) {
    throw new RankscopeError(`There is no format "${format}".`, `Choose from ${Object.keys(exporters).join(", ")}.`);
  }
  const warnings = new Set<string>();
  const source: ExportSource = {
    profile: run.profile,
    detail: run.detail,
    moreTables: [],
    watch: options,
    warn: (message) => warnings.add(message),
  };
  if (typeof destination !== "string") await exportToStream(exporters[format], source, destination);
  else await exportToPath(exporters[format], source, resolve(destination), options.replace ?? false);
  return { warnings: [...warnings] };
}
