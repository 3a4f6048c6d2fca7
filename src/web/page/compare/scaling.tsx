import { axisX, axisY, dot, gridY, line, type PlotOptions } from "@observablehq/plot";
import type { JSX } from "preact";
import { nameSite, placeOf } from "../../../analysis/names.ts";
import type { Growth, Scaling, ScalingPoint } from "../../../analysis/results.ts";
import { sumOf } from "../../../model/lists.ts";
import { counted, type Figure, formatCount, formatRatio, formatSeconds, formatShare } from "../../../model/units.ts";
import type { Stored } from "../../embed/stored.ts";
import { load, useLoaded } from "../blocks.ts";
import { Card, Notes } from "../parts/card.tsx";
import { Chart } from "../parts/chart.tsx";
import { Place } from "../parts/place.tsx";
import { Shell } from "../parts/shell.tsx";
import { type Column, DataTable, figureColumn, useSearch } from "../parts/table.tsx";
import { RunsCard } from "./runs.tsx";

interface Series {
  readonly name: string;
  readonly values: readonly Figure[];
  /** Drawn as a dashed line without points. */
  readonly isIdeal?: boolean;
}

/** Lines differ by the shape of their points as well as by colour. */
const styles = [
  { colour: "var(--moving)", symbol: "circle", glyph: "●" },
  { colour: "var(--waiting)", symbol: "square", glyph: "■" },
  { colour: "var(--file)", symbol: "triangle", glyph: "▲" },
  { colour: "var(--critical)", symbol: "diamond", glyph: "◆" },
] as const;
const idealStyle = { colour: "var(--soft)", symbol: "circle", glyph: "╌" } as const;

interface LinesProps {
  readonly title: string;
  readonly about?: string;
  readonly points: readonly ScalingPoint[];
  readonly series: readonly Series[];
  format(value: Figure): string;
}

function LinesCard({ title, about, points, series, format }: LinesProps): JSX.Element {
  const ranks = points.map((point) => point.ranks);
  const shown = series.filter(({ values }) => values.some(Number.isFinite));
  const styleOf = (at: number): typeof idealStyle | (typeof styles)[number] =>
    shown[at].isIdeal ? idealStyle : styles[at];
  const marks = shown.flatMap(({ name, values, isIdeal }, at) => {
    const { colour, symbol } = styleOf(at);
    const data = ranks.map((count, point) => [count, values[point]]).filter(([, value]) => Number.isFinite(value));
    const describe = ([count, value]: number[]): string => `${name} on ${counted(count, "rank")}: ${format(value)}`;
    return isIdeal
      ? [line(data, { stroke: colour, strokeWidth: 1, strokeDasharray: "4 4" })]
      : [line(data, { stroke: colour, strokeWidth: 2 }), dot(data, { fill: colour, symbol, r: 4, title: describe })];
  });
  const options: PlotOptions = {
    height: 196,
    marginLeft: 56,
    marginRight: 16,
    marginTop: 12,
    marginBottom: 36,
    x: { type: "log", inset: 24 },
    y: { zero: true, nice: true },
    marks: [
      gridY({ ticks: 5 }),
      axisY({ ticks: 5, tickSize: 0, label: null, tickFormat: format }),
      axisX(ranks, { tickSize: 0, label: "ranks", labelAnchor: "center", labelArrow: "none", text: formatCount }),
      ...marks,
    ],
  };
  return (
    <Card title={title} about={about}>
      {shown.length > 0 ? (
        <Chart label={title} options={options} />
      ) : (
        <p class="empty">These profiles do not hold it.</p>
      )}
      <p class="legend">
        {shown.map(({ name }, at) => (
          <span key={at} class="cut">
            <span style={{ color: styleOf(at).colour }}>{styleOf(at).glyph}</span> {name}
          </span>
        ))}
      </p>
    </Card>
  );
}

interface GrowthProps {
  readonly title: string;
  readonly rows: readonly Growth[];
  readonly points: readonly ScalingPoint[];
}

function GrowthTable({ title, rows, points }: GrowthProps): JSX.Element {
  const placesOf = ({ site }: Growth): string | undefined => site?.frames.map(placeOf).join(" ");
  const [found, search] = useSearch(
    `Search ${title.toLowerCase()}`,
    rows,
    (row) => `${row.function} ${placesOf(row) ?? ""}`,
  );
  const columns: Column<Growth>[] = [
    { title: "Function", kind: rows[0]?.site ? "name" : "text", value: (row) => row.function },
    {
      title: "Place",
      kind: "text",
      value: placesOf,
      cell: ({ site }) => site && <Place frames={site.frames} withCaller />,
    },
    ...points.map(({ ranks }, at) =>
      figureColumn<Growth>(counted(ranks, "rank"), ({ seconds }) => seconds[at], formatSeconds),
    ),
    figureColumn("Excess", ({ excessSeconds }) => excessSeconds, formatSeconds, "Excess"),
    figureColumn(
      "Growth",
      ({ exponent }) => exponent,
      (power) => power?.toFixed(2) ?? "?",
      "Growth",
    ),
  ];
  return (
    <Card title={title} about="time on the mean rank, largest excess first" tools={search}>
      <DataTable rows={found} columns={columns} limit={8} />
    </Card>
  );
}

function ScalingView({ scaling }: { scaling: Scaling }): JSX.Element {
  const { points, mode } = scaling;
  const series = (name: string, value: (point: ScalingPoint) => Figure, isIdeal = false): Series => ({
    name,
    values: points.map(value),
    isIdeal,
  });
  const base = points.find(({ idealSpeedup }) => idealSpeedup === 1)?.time.wallSeconds ?? Number.NaN;
  const growing = (scaling.paths ?? scaling.functions).slice(0, styles.length);
  const more: Column<ScalingPoint>[] = [
    figureColumn("Speed-up", ({ speedup }) => speedup, formatRatio, "Speed-up"),
    figureColumn("Scaling efficiency", ({ scalingEfficiency }) => scalingEfficiency, formatShare, "Scaling efficiency"),
  ];
  return (
    <>
      <p class="verdict">{scaling.verdict}</p>
      <Notes notes={scaling.notes} />
      <div class="halves">
        <LinesCard
          title="Time"
          points={points}
          format={formatSeconds}
          series={[
            series("Wall time", ({ time }) => time.wallSeconds),
            series("In MPI", ({ time }) => time.mpiSeconds),
            series("Ideal", ({ idealSpeedup }) => (mode === "strong" ? base / idealSpeedup : base), true),
          ]}
        />
        <LinesCard
          title="Speed-up"
          points={points}
          format={formatRatio}
          series={[
            series("Reached", ({ speedup }) => speedup),
            series("Ideal", ({ idealSpeedup }) => idealSpeedup, true),
          ]}
        />
        <LinesCard
          title="Efficiency"
          points={points}
          format={formatShare}
          series={[
            series("Scaling", ({ scalingEfficiency }) => scalingEfficiency),
            series("Load balance", ({ efficiency }) => efficiency.loadBalance),
            series("Communication", ({ efficiency }) => efficiency.communication),
          ]}
        />
        <LinesCard
          title="Calls that scale worst"
          about="on the mean rank"
          points={points}
          format={formatSeconds}
          series={growing.map((row) => ({ name: row.site ? nameSite(row.site) : row.function, values: row.seconds }))}
        />
      </div>
      <RunsCard runs={points} more={more} />
      {scaling.paths && <GrowthTable title="Call paths" rows={scaling.paths} points={points} />}
      <GrowthTable title="Functions" rows={scaling.functions} points={points} />
    </>
  );
}

export function ScalingPage({ stored }: { stored: Stored<Scaling> }): JSX.Element | null {
  const scaling = useLoaded(() => load(stored), []);
  if (!scaling) return null;
  const { points, mode } = scaling;
  const range = `${formatCount(points[0].ranks)} to ${counted(points[points.length - 1].ranks, "rank")}`;
  const runs = sumOf(points, ({ repeats }) => repeats);
  return (
    <Shell title={`${mode} scaling`} facts={[range, counted(runs, "run")]}>
      <ScalingView scaling={scaling} />
    </Shell>
  );
}
