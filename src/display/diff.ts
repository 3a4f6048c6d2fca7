/** The tables of a comparison of two runs. */

import { changeOf } from "../analysis/compare/diff.ts";
import type { Change, CodeChange, ComparedRun, CostChange, Diff, PathChange } from "../analysis/compare/results.ts";
import { largestOf } from "../model/lists.ts";
import type { MaybeNumber } from "../model/units.ts";
import { formatBytes, formatCount, formatSeconds, formatShare, formatSigned, unknown } from "../model/units.ts";
import { capitalised } from "../model/words.ts";
import { codeNameColumn, codePlaceColumn } from "./compute.ts";
import { efficiencyFactors, timeBarColumn, wallColumn, wallName } from "./run.ts";
import type { Column, Emphasis, Segment, TableSpec } from "./table.ts";
import { barColumn, nameColumn, numberColumn, placeColumn } from "./table.ts";

/** A bar runs to the right for a loss and to the left for a gain. Changes below 1% of the run are not coloured. */
function timeColumns<Row extends { readonly seconds: Change }>(
  diff: Diff,
  rows: readonly Row[],
  relative: (row: Row) => string,
): Column<Row>[] {
  const change = (row: Row): number => row.seconds.change ?? 0;
  const least = (diff.wallSeconds.before ?? 0) / 100;
  const tone = (row: Row): Emphasis | undefined =>
    Math.abs(change(row)) <= least ? undefined : change(row) > 0 ? "bad" : "good";
  const largestGain = largestOf(rows, (row) => -change(row));
  const bar = (row: Row): Segment[] => [
    ["clear", largestGain + Math.min(0, change(row))],
    [change(row) > 0 ? "worse" : "better", Math.abs(change(row))],
  ];
  return [
    numberColumn("Before", (row) => row.seconds.before, formatSeconds, { optional: 1 }),
    numberColumn("After", (row) => row.seconds.after, formatSeconds),
    numberColumn(
      "Change",
      (row) => row.seconds.change,
      (seconds) => formatSigned(seconds, formatSeconds),
      { tone },
    ),
    { title: "", text: relative },
    barColumn("Faster, slower", bar, { pageOnly: true }),
  ];
}

/** The parts of the time outside MPI that get a row of their own if they take 1% of the run. */
const besideComputing = {
  blocked: "blockedSeconds",
  "waiting for the GPU": "gpuSeconds",
  "waiting for threads": "idleSeconds",
  "queued for a CPU": "queuedSeconds",
  "profiler overhead": "probeSeconds",
} as const;

export function totalChangeTable(diff: Diff): TableSpec<{ readonly name: string; readonly seconds: Change }> {
  const [before, after] = [diff.before.time, diff.after.time];
  const besides = Object.entries(besideComputing)
    .map(([name, part]) => ({ name: `    ${name}`, seconds: changeOf(before[part], after[part]) }))
    .filter(
      ({ seconds }) => Math.max(seconds.before ?? 0, seconds.after ?? 0) >= 0.01 * (before.wallSeconds ?? Number.NaN),
    );
  const rows = [
    { name: capitalised(wallName(diff.after)), seconds: diff.wallSeconds },
    { name: besides.length > 0 ? "  outside MPI" : "  computing", seconds: diff.computeSeconds },
    ...besides,
    { name: "  in MPI", seconds: diff.mpiSeconds },
    { name: "    waiting", seconds: diff.waitSeconds },
  ].filter(({ seconds }) => seconds.before !== null || seconds.after !== null);
  const times = timeColumns(diff, rows, ({ seconds }) => formatSigned(seconds.relative, formatShare));
  return {
    title: "What changed",
    remarks: [],
    columns: [nameColumn("", (row) => row.name), ...times],
    rows,
    ordered: true,
  };
}

/** The cell is empty where the metric stayed the same. */
function changeColumn(
  title: string,
  metric: "waitSeconds" | "count" | "bytes",
  format: (size: number) => string,
  optional: number,
): Column<CostChange> {
  const text = (change: MaybeNumber): string => (Math.abs(change ?? 1) < 1e-9 ? "" : formatSigned(change, format));
  return numberColumn(title, (row) => row[metric].change, text, { optional });
}

function changeTable(
  diff: Diff,
  title: string,
  name: string,
  rows: readonly CostChange[],
  ...more: Column<CostChange>[]
): TableSpec<CostChange> {
  const relative = ({ presence, seconds }: CostChange): string =>
    ({ both: formatSigned(seconds.relative, formatShare), added: "new", removed: "gone", unknown })[presence];
  const columns: Column<CostChange>[] = [
    nameColumn(name, (row) => row.name, { cut: "start" }),
    ...timeColumns(diff, rows, relative),
    changeColumn("Waiting", "waitSeconds", formatSeconds, 2),
    changeColumn("Calls", "count", formatCount, 3),
    changeColumn("Bytes", "bytes", formatBytes, 4),
    ...more,
  ];
  return { title, remarks: ["per rank, largest change first"], columns, rows };
}

/** `null` unless both runs have samples. Changes that sampling alone could give are left out. */
export function computeChangeTable(diff: Diff): TableSpec<CodeChange> | null {
  if (!diff.compute) return null;
  const rows = diff.compute.filter(({ significant }) => significant);
  const relative = ({ seconds: { before, after, relative } }: CodeChange): string =>
    before === 0 ? "new" : after === 0 ? "gone" : formatSigned(relative, formatShare);
  const columns = [
    codeNameColumn<CodeChange>((row) => row),
    ...timeColumns(diff, rows, relative),
    codePlaceColumn<CodeChange>((row) => row),
  ];
  return {
    title: "Changes outside MPI",
    remarks: ["estimated per rank; only changes larger than the sampling error"],
    columns,
    rows,
  };
}

/** The changes by function, call path and region, as far as the runs hold them. */
export function changeTables(diff: Diff): TableSpec<CostChange>[] {
  const where = placeColumn<CostChange>((row) => (row as PathChange).site, 2);
  return [
    changeTable(diff, "Functions", "Function", diff.functions),
    changeTable(diff, "Call paths", "Function", diff.paths ?? [], where),
    changeTable(diff, "Regions", "Region", diff.regions ?? []),
  ].filter(({ rows }) => rows.length > 0);
}

export function comparedRunTable({ before, after }: Diff): TableSpec<ComparedRun> {
  const columns: Column<ComparedRun>[] = [
    nameColumn("Run", (row) => row.label, { cut: "start" }),
    numberColumn("Ranks", (row) => row.run.ranks, formatCount),
    wallColumn(after),
    timeBarColumn,
    ...efficiencyFactors
      .filter(({ depth }) => depth < 2)
      .map(({ key, term }) => numberColumn<ComparedRun>(term, (row) => row.efficiency[key], formatShare, { term })),
  ];
  return { title: "Runs", remarks: [], columns, rows: [before, after], ordered: true };
}
