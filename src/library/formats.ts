import { resolve } from "node:path";
import type { Writable } from "node:stream";
import { ResolvedWindow } from "../analysis/trace/window.ts";
import { checkDestination, exportTo } from "../formats/export.ts";
import { type Exporter, type ExportSource, noTrace } from "../formats/exporter.ts";
import { type ExportFormat, exporters } from "../formats/exporters.ts";
import { RankscopeError } from "../model/error.ts";
import type { Playback } from "../model/playback.ts";
import type { Watch } from "../model/progress.ts";
import type { TraceWindow } from "../model/trace.ts";
import { findRun, onlyJob } from "../record/find/folder.ts";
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

function isNarrowed(window: TraceWindow = {}): boolean {
  return Object.values(window).some((bound) => bound !== undefined);
}

function exporterOf(format: ExportFormat, window?: TraceWindow): Exporter {
  if (!Object.hasOwn(exporters, format)) {
    throw new RankscopeError(`There is no format "${format}".`, `Choose from ${Object.keys(exporters).join(", ")}.`);
  }
  if (isNarrowed(window) && !exporters[format].trace) {
    throw new RankscopeError(
      `--from, --until and --ranks select a part of a trace, but the ${format} format holds no trace.`,
    );
  }
  return exporters[format];
}

function playbackFor(run: Run, exporter: Exporter, window: TraceWindow = {}): Playback | null {
  if (isNarrowed(window) && !run.trace) throw noTrace(run.profile);
  return run.trace && exporter.trace ? new ResolvedWindow(run.trace, window) : null;
}

function resolved(destination: string | Writable): string | Writable {
  return typeof destination === "string" ? resolve(destination) : destination;
}

/** Throws what `exportRun` would for the run at `path`, as far as that can be told before the long work of `open`. */
export async function checkExport(
  path: string,
  format: ExportFormat,
  destination: string | Writable,
  options: ExportOptions = {},
): Promise<void> {
  const exporter = exporterOf(format, options.window);
  await checkDestination(exporter, resolved(destination), options.replace ?? false);
  const run = exporter.checkSize && (await findRun(path));
  if (!run) return;
  const { surveyJob } = await import("../record/host/survey.ts");
  exporter.checkSize?.((await surveyJob(onlyJob(run), options)).ranks);
}

/** Writes a run in another format: to a stream, which is left open, or to a path, whole or not at all. */
export async function exportRun(
  run: Run,
  format: ExportFormat,
  destination: string | Writable,
  options: ExportOptions = {},
): Promise<ExportResult> {
  const exporter = exporterOf(format, options.window);
  const { notes, ranks } = run.profile;
  const ofMissingRanks = notes.filter((note) => note.ranks?.some((rank) => !ranks.recorded[rank]));
  const ofTrace = exporter.trace ? notes.filter(({ kind }) => kind.startsWith("trace-")) : [];
  const warnings = new Set([...ofMissingRanks, ...ofTrace].map(({ message }) => message));
  const source: ExportSource = {
    profile: run.profile,
    detail: run.detail,
    playback: playbackFor(run, exporter, options.window),
    watch: options,
    warn: (message) => warnings.add(message),
  };
  await exportTo(exporter, source, resolved(destination), options.replace ?? false);
  return { warnings: [...warnings] };
}
