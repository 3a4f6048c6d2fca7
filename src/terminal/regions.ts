/** The region tree and the counters. */
import type { CounterSummary, RegionCost, RegionReport } from "../analysis/regions.ts";
import { counted, formatBytes, formatCount, formatSeconds, formatShare, unknown } from "../model/units.ts";
import { paragraph, type Screen } from "./screen.ts";
import { type Column, tableSection } from "./table.ts";

/** Deeper regions are indented no further, so that their names keep some room. */
const mostIndents = 12;

/** At most `mostRows` regions and as many counters; no lines for a program that marks nothing. */
export function regionSection(screen: Screen, report: RegionReport, mostRows: number): string[] {
  const regions = treeLines(screen, report.tree, mostRows);
  const counters = counterLines(screen, report.counters, mostRows);
  return [...regions, ...(regions.length > 0 && counters.length > 0 ? [""] : []), ...counters];
}

/** A region takes at least as long as any inside it, so the longest ones form a tree. */
function longest(tree: readonly RegionCost[], mostRows: number): RegionCost[] {
  const total = ({ seconds, ranks }: RegionCost): number => seconds.mean * ranks;
  const kept = new Set(tree.toSorted((a, b) => total(b) - total(a)).slice(0, mostRows));
  return tree.filter((cost) => kept.has(cost));
}

function valuesText({ values }: RegionCost): string {
  return values
    .map(({ name, maximised, value }) => `${maximised ? "max " : ""}${name}=${formatCount(value)}`)
    .join("  ");
}

function leftOut(screen: Screen, count: number, noun: string): string[] {
  return count > 0 ? paragraph(screen, `and ${counted(count, noun)}`, { tone: "faint" }) : [];
}

function treeLines(screen: Screen, tree: readonly RegionCost[], mostRows: number): string[] {
  if (tree.length === 0) return [];
  const rows = longest(tree, mostRows);
  const name = (row: RegionCost): string => "  ".repeat(Math.min(row.depth, mostIndents)) + row.name;
  const ranksDiffer = rows.some((row) => row.ranks !== rows[0].ranks);
  const columns: Column<RegionCost>[] = [
    { title: "Region", text: name, align: "left", cut: "end" },
    { title: "Ranks", text: (row) => (ranksDiffer ? formatCount(row.ranks) : "") },
    { title: "Count", text: (row) => formatCount(row.count), optional: 2 },
    { title: "Time", text: (row) => formatSeconds(row.seconds.mean) },
    { title: "Share", text: (row) => formatShare(row.share), optional: 6 },
    { title: "Exclusive", text: (row) => formatSeconds(row.exclusiveSeconds), optional: 3 },
    { title: "In MPI", text: (row) => formatSeconds(row.mpiSeconds) },
    { title: "Waiting", text: (row) => formatSeconds(row.waitSeconds), optional: 1 },
    { title: "Sent", text: (row) => formatBytes(row.totalSentBytes), optional: 4 },
    { title: "Efficiency", text: (row) => formatShare(row.efficiency.parallel), optional: 2 },
    { title: "Values", text: valuesText, align: "left", cut: "end", optional: 5 },
  ];
  const remarks = ["counts and times for the mean rank that entered each", "bytes and values over all ranks"];
  return [
    ...tableSection(screen, "Regions", remarks, columns, rows),
    ...leftOut(screen, tree.length - rows.length, "shorter region"),
  ];
}

const counterColumns: readonly Column<CounterSummary>[] = [
  { title: "Counter", text: (row) => row.name, align: "left", cut: "end" },
  { title: "Ranks", text: (row) => formatCount(row.ranks), optional: 1 },
  { title: "Total", text: (row) => formatCount(row.total) },
  { title: "Least on a rank", text: (row) => formatCount(row.spread.min), optional: 3 },
  { title: "Most", text: (row) => formatCount(row.spread.max), optional: 3 },
  { title: "Highest level", text: (row) => formatCount(row.max) },
  { title: "On rank", text: (row) => (row.max === null ? unknown : `${row.maxRank}`), optional: 2 },
];

function counterLines(screen: Screen, counters: readonly CounterSummary[], mostRows: number): string[] {
  if (counters.length === 0) return [];
  return [
    ...tableSection(screen, "Counters", [], counterColumns, counters.slice(0, mostRows)),
    ...leftOut(screen, counters.length - mostRows, "more counter"),
  ];
}
