import { resolve } from "node:path";
import type { Writable } from "node:stream";
import { Selection } from "../analysis/trace/window.ts";
import { exportToPath, exportToStream } from "../formats/export.ts";
import { type ExportSource, noTrace } from "../formats/exporter.ts";
import { type ExportFormat, exporters } from "../formats/exporters.ts";
import { RankscopeError } from "../model/error.ts";
import type { Playback } from "../model/playback.ts";
import type { Watch } from "../model/progress.ts";
import type { TraceWindow } from "../model/trace.ts";
import type { Run } from "./open.ts";

export { parseWindow } from "../analysis/trace/window.ts";
export { type ExportFormat, exporters } from "../formats/exporters.ts";
export { type TableName, type TableRow, tableNames } from "../formats/tables/columns.ts";
export { tableRows } from "../formats/tables/rows.ts";

export interface ExportOptions extends Watch {
  /** Replaces a file that is already there. A folder that holds files is never replaced. */
  readonly replace?: boolean;
  /** The part of the trace to write, for formats that hold one. The profile's tables are always those of the whole run. */
  readonly window?: TraceWindow;
}

export interface ExportResult {
  /** What the run or its trace lacks, and what the format could not hold, or holds otherwise than its readers may think. */
  readonly warnings: readonly string[];
}

function playbackFor(run: Run, format: ExportFormat, window: TraceWindow = {}): Playback | null {
  const narrowed = Object.values(window).some((bound) => bound !== undefined);
  if (narrowed && !exporters[format].trace) {
    throw new RankscopeError(`A window chooses a part of a trace, and the ${format} format holds none.`);
  }
  if (narrowed && !run.trace) throw noTrace(run.profile);
  return run.trace && exporters[format].trace ? new Selection(run.trace, window) : null;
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
  const { notes, ranks } = run.profile;
  const ofMissingRanks = notes.filter((note) => note.ranks?.some((rank) => !ranks.recorded[rank]));
  const ofTrace = exporters[format].trace ? notes.filter(({ kind }) => kind.startsWith("trace-")) : [];
  const warnings = new Set([...ofMissingRanks, ...ofTrace].map(({ message }) => message));
  const source: ExportSource = {
    profile: run.profile,
    detail: run.detail,
    playback: playbackFor(run, format, options.window),
    watch: options,
    warn: (message) => warnings.add(message),
  };
  if (typeof destination !== "string") await exportToStream(exporters[format], source, destination);
  else await exportToPath(exporters[format], source, resolve(destination), options.replace ?? false);
  return { warnings: [...warnings] };
}
