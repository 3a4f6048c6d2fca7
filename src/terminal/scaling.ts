/** Runs over rank counts. */
import { listing } from "../analysis/breakdown.ts";
import { chainOf } from "../analysis/names.ts";
import type { Growth, Scaling, ScalingPoint } from "../analysis/results.ts";
import { formatCount, formatRatio, formatSeconds, formatShare, formatSigned, unknown } from "../model/units.ts";
import { joinSections, noteLines, paragraph, type Screen } from "./screen.ts";
import { type Column, shownOf, tableSection } from "./table.ts";

export function scalingText(screen: Screen, scaling: Scaling, top: number): string {
  return joinSections([
    paragraph(screen, scaling.verdict, { tone: "strong" }),
    scaling.notes.flatMap(({ message }) => noteLines(screen, message)),
    pointSection(screen, scaling),
    growthSection(screen, scaling, top),
  ]);
}

function pointSection(screen: Screen, { mode, points }: Scaling): string[] {
  const label = ({ label, repeats }: ScalingPoint): string => (repeats > 1 ? `${label} (median of ${repeats})` : label);
  const columns: Column<ScalingPoint>[] = [
    { title: "Ranks", text: (point) => formatCount(point.ranks) },
    { title: "Wall", text: (point) => formatSeconds(point.time.wallSeconds) },
    { title: "Speed-up", text: (point) => formatRatio(point.speedup) },
    { title: "Ideal", text: (point) => formatRatio(point.idealSpeedup), optional: 6 },
    { title: "Efficiency", text: (point) => formatShare(point.scalingEfficiency), tone: () => "strong" },
    { title: "Computing", text: (point) => formatSeconds(point.time.computeSeconds), optional: 1 },
    { title: "In MPI", text: (point) => formatSeconds(point.time.mpiSeconds), optional: 2 },
    { title: "Waiting", text: (point) => formatSeconds(point.time.waitSeconds), optional: 3 },
    { title: "Balance", text: (point) => formatShare(point.efficiency.loadBalance), optional: 4 },
    { title: "Run", text: label, align: "left", cut: "start", optional: 5 },
  ];
  const [title, remark] =
    mode === "weak"
      ? ["Weak scaling", "the problem grows with the ranks"]
      : ["Strong scaling", "the same problem on each rank count; else use --weak"];
  return tableSection(screen, title, [remark], columns, points);
}

function growthSection(screen: Screen, { points, paths, functions }: Scaling, top: number): string[] {
  const growing = listing(
    (paths ?? functions).filter(({ excessSeconds }) => excessSeconds > 0),
    top,
  );
  if (growing.total === 0) return [];
  const columns: Column<Growth>[] = [
    { title: "Function", text: (row) => row.function, align: "left", cut: "end" },
    ...points.map(({ ranks }, at) => ({
      title: `On ${formatCount(ranks)}`,
      text: (row: Growth) => formatSeconds(row.seconds[at]),
      optional: at === points.length - 1 ? undefined : at + 2,
    })),
    { title: "Excess", text: (row) => formatSigned(row.excessSeconds, formatSeconds) },
    {
      title: "Grows as",
      text: ({ exponent }) => (exponent === null ? unknown : `n^${exponent.toFixed(1)}`),
      optional: 1,
    },
    {
      title: "Where",
      text: ({ site }) => (site ? chainOf(site.frames, 2) : ""),
      align: "left",
      cut: "end",
      tone: () => "accent",
    },
  ];
  const remarks = [...shownOf(growing), "time per rank, and its excess over perfect scaling"];
  return tableSection(
    screen,
    `${paths ? "Call paths" : "Functions"} that grow fastest`,
    remarks,
    columns,
    growing.rows,
  );
}
