/** The tables of runs on several rank counts. */

import type { CodeGrowth, Growth, Scaling, ScalingPoint } from "../analysis/compare/results.ts";
import type { MaybeNumber } from "../model/units.ts";
import { formatCount, formatRatio, formatSeconds, formatShare, formatSigned, unknown } from "../model/units.ts";
import { capitalised } from "../model/words.ts";
import { codeNameColumn, codePlaceColumn } from "./compute.ts";
import { timeBarColumn, wallColumn } from "./run.ts";
import type { Column, TableSpec } from "./table.ts";
import { nameColumn, numberColumn, placeColumn } from "./table.ts";

export function scalingTable({ mode, points }: Scaling): TableSpec<ScalingPoint> {
  const label = ({ label, repeats, run }: ScalingPoint): string =>
    label + (run.status === "complete" ? "" : ` (${run.status})`) + (repeats > 1 ? ` (median of ${repeats})` : "");
  const columns: Column<ScalingPoint>[] = [
    numberColumn("Ranks", (row) => row.ranks, formatCount),
    wallColumn(points[0]),
    numberColumn("Speed-up", (row) => row.speedup, formatRatio, { term: "Speed-up" }),
    numberColumn("Ideal", (row) => row.idealSpeedup, formatRatio, { optional: 6 }),
    numberColumn("Efficiency", (row) => row.scalingEfficiency, formatShare, {
      term: "Scaling efficiency",
      tone: () => "strong",
    }),
    timeBarColumn,
    numberColumn("Computing", (row) => row.time.computeSeconds, formatSeconds, { term: "Computing", optional: 1 }),
    numberColumn("In MPI", (row) => row.time.mpiSeconds, formatSeconds, { term: "In MPI", optional: 2 }),
    numberColumn("Waiting", (row) => row.time.waitSeconds, formatSeconds, { term: "Waiting", optional: 3 }),
    numberColumn("Balance", (row) => row.efficiency.loadBalance, formatShare, { term: "Load balance", optional: 4 }),
    nameColumn("Run", label, { cut: "start", optional: 5 }),
  ];
  const remark =
    mode === "weak"
      ? "the problem grows with the ranks"
      : "assumes that all runs solve the same problem; if not, use --weak";
  return { title: `${capitalised(mode)} scaling`, remarks: [remark], columns, rows: points, ordered: true };
}

function growthColumns<Row extends Growth | CodeGrowth>(points: Scaling["points"]): Column<Row>[] {
  const power = (exponent: MaybeNumber): string => (exponent == null ? unknown : `n^${exponent.toFixed(1)}`);
  return [
    ...points.map(({ ranks }, at) =>
      numberColumn<Row>(`On ${formatCount(ranks)}`, (row) => row.seconds[at], formatSeconds, {
        optional: at === points.length - 1 ? undefined : at + 2,
      }),
    ),
    numberColumn(
      "Excess",
      (row) => row.excessSeconds,
      (excess) => formatSigned(excess, formatSeconds),
      { term: "Excess" },
    ),
    numberColumn("Grows as", (row) => row.exponent, power, { term: "Growth", optional: 1 }),
  ];
}

/** `null` without samples. Functions whose excess sampling alone could give are left out. */
export function computeGrowthTable({ mode, points, compute }: Scaling): TableSpec<CodeGrowth> | null {
  return (
    compute && {
      title: `Computing that ${mode === "weak" ? "grows" : "does not shrink"}`,
      remarks: ["estimated time per rank; Excess is the time lost against perfect scaling"],
      columns: [codeNameColumn((row) => row), ...growthColumns<CodeGrowth>(points), codePlaceColumn((row) => row)],
      rows: compute.filter(({ excessSeconds, significant }) => significant && excessSeconds > 0),
    }
  );
}

/** `growths` are the scaling's functions or its call paths. Those that scale perfectly or better are left out. */
export function growthTable({ points }: Scaling, growths: readonly Growth[]): TableSpec<Growth> {
  const byPath = growths.some(({ site }) => site);
  const columns: Column<Growth>[] = [
    nameColumn("Function", (row) => row.function),
    ...growthColumns<Growth>(points),
    ...(byPath ? [placeColumn<Growth>((row) => row.site, 2)] : []),
  ];
  return {
    title: `${byPath ? "Call paths" : "Functions"} that grow fastest`,
    remarks: ["time per rank; Excess is the time lost against perfect scaling"],
    columns,
    rows: growths.filter(({ excessSeconds }) => excessSeconds > 0),
  };
}
