/** Two runs side by side. */
import { listing } from "../analysis/breakdown.ts";
import { chainOf } from "../analysis/names.ts";
import type { Change, ComparedRun, CostChange, Diff, PathChange } from "../analysis/results.ts";
import {
  counted,
  formatBytes,
  formatCount,
  formatSeconds,
  formatShare,
  formatSigned,
  unknown,
} from "../model/units.ts";
import { joinSections, noteLines, paragraph, type Screen, type Tone } from "./screen.ts";
import { type Column, renderTable, shownOf, tableSection } from "./table.ts";

export function diffText(screen: Screen, diff: Diff, top: number): string {
  // Changes below a hundredth of the run are left uncoloured.
  const least = (diff.wallSeconds.before ?? 0) / 100;
  const where: Column<PathChange> = {
    title: "Where",
    text: ({ site }) => chainOf(site.frames, 2),
    align: "left",
    cut: "end",
    tone: () => "accent",
  };
  const section = <Row extends CostChange>(
    title: string,
    name: string,
    all: readonly Row[] | null,
    ...more: Column<Row>[]
  ): string[] => {
    if (!all || all.length === 0) return [];
    const shown = listing(all, top);
    const remarks = [...shownOf(shown), "per rank, largest change first"];
    return tableSection(screen, title, remarks, [...costColumns<Row>(name, least), ...more], shown.rows);
  };
  return joinSections([
    [...runLines(screen, "Before ", diff.before), ...runLines(screen, "After  ", diff.after)],
    paragraph(screen, diff.verdict, { tone: "strong" }),
    diff.notes.flatMap(({ message }) => noteLines(screen, message)),
    totalsSection(screen, diff, least),
    section("Functions", "Function", diff.functions),
    section("Call paths", "Function", diff.paths, where),
    section("Regions", "Region", diff.regions),
  ]);
}

function runLines(screen: Screen, lead: string, { label, run }: ComparedRun): string[] {
  const command = run.command === null ? "" : ` of ${run.command.slice(0, 200)}`;
  return paragraph(screen, `${label}: ${counted(run.ranks, "rank")}${command}`, { lead, leadTone: "strong" });
}

function timeColumns<Row>(seconds: (row: Row) => Change, least: number): Column<Row>[] {
  const tone = (row: Row): Tone | undefined => {
    const change = seconds(row).change ?? 0;
    return Math.abs(change) <= least ? undefined : change > 0 ? "bad" : "good";
  };
  return [
    { title: "Before", text: (row) => formatSeconds(seconds(row).before), optional: 1 },
    { title: "After", text: (row) => formatSeconds(seconds(row).after) },
    { title: "Change", text: (row) => formatSigned(seconds(row).change, formatSeconds), tone },
  ];
}

function totalsSection(screen: Screen, diff: Diff, least: number): string[] {
  const rows = Object.entries({
    "Wall time": diff.wallSeconds,
    "  computing": diff.computeSeconds,
    "  in MPI": diff.mpiSeconds,
    "    waiting": diff.waitSeconds,
  }).filter(([, { before, after }]) => before !== null || after !== null);
  type Row = (typeof rows)[number];
  const columns: Column<Row>[] = [
    { title: "", text: ([name]) => name, align: "left" },
    ...timeColumns(([, change]: Row) => change, least),
    { title: "", text: ([, { relative }]) => formatSigned(relative, formatShare) },
  ];
  return renderTable(screen, columns, rows);
}

/** Nothing where a figure stayed the same. */
function ifChanged({ change }: Change, format: (size: number) => string): string {
  return change === null ? unknown : Math.abs(change) < 1e-9 ? "" : formatSigned(change, format);
}

function costColumns<Row extends CostChange>(name: string, least: number): Column<Row>[] {
  const relative = ({ presence, seconds }: Row): string =>
    ({ both: formatSigned(seconds.relative, formatShare), added: "new", removed: "gone", unknown })[presence];
  return [
    { title: name, text: (row) => row.name, align: "left", cut: "start" },
    ...timeColumns((row: Row) => row.seconds, least),
    { title: "", text: relative },
    { title: "Waiting", text: (row) => ifChanged(row.waitSeconds, formatSeconds), optional: 2 },
    { title: "Calls", text: (row) => ifChanged(row.count, formatCount), optional: 3 },
    { title: "Bytes", text: (row) => ifChanged(row.bytes, formatBytes), optional: 4 },
  ];
}
