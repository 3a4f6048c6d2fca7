import { axisY, barX, type PlotOptions, ruleX, text } from "@observablehq/plot";
import type { JSX } from "preact";
import { nameSite, placeOf } from "../../../analysis/names.ts";
import type { CostChange, Diff, PathChange } from "../../../analysis/results.ts";
import { largestOf } from "../../../model/lists.ts";
import {
  counted,
  type Figure,
  formatBytes,
  formatCount,
  formatSeconds,
  formatShare,
  formatSigned,
} from "../../../model/units.ts";
import type { Stored } from "../../embed/stored.ts";
import { load, useLoaded } from "../blocks.ts";
import { Card, LeftOut, Notes } from "../parts/card.tsx";
import { Chart } from "../parts/chart.tsx";
import { Place } from "../parts/place.tsx";
import { Shell } from "../parts/shell.tsx";
import { type Column, DataTable, figureColumn, useSearch } from "../parts/table.tsx";
import { RunsCard } from "./runs.tsx";

interface Bar {
  readonly name: string;
  readonly change: number | null;
}

const barsShown = 5;
const mostNameLength = 42;
const signedSeconds = (change: Figure): string => formatSigned(change, formatSeconds);

function changeChart(all: readonly Bar[], marginLeft: number): PlotOptions {
  const bars = all.filter(({ change }) => change !== null).slice(0, barsShown);
  const [gain, loss] = [-1, 1].map((sign) => largestOf(bars, ({ change }) => sign * (change ?? 0)));
  // Room for the figure beyond the end of each bar.
  const room = 0.28 * (gain + loss) || 1;
  const y = (_: Bar, at: number): number => at;
  const figures = (
    keep: (change: number) => boolean,
    dx: number,
    textAnchor: "start" | "end",
  ): ReturnType<typeof text> =>
    text(bars, {
      filter: ({ change }) => keep(change),
      x: "change",
      y,
      text: ({ change }) => signedSeconds(change),
      dx,
      textAnchor,
    });
  const clip = (name: string): string =>
    name.length > mostNameLength ? `${name.slice(0, mostNameLength / 2 - 2)}…${name.slice(-mostNameLength / 2)}` : name;
  return {
    height: 28 * Math.max(1, bars.length),
    marginLeft,
    marginTop: 0,
    marginBottom: 0,
    x: { domain: [gain > 0 ? -gain - room : 0, loss + room], axis: null },
    y: { domain: [...bars.keys()], padding: 0.35 },
    marks: [
      axisY([...bars.keys()], {
        tickSize: 0,
        label: null,
        fill: "var(--ink)",
        tickFormat: (at) => clip(bars[at].name),
      }),
      barX(bars, { x: "change", y, fill: ({ change }) => (change > 0 ? "var(--critical)" : "var(--file)") }),
      ruleX([0], { stroke: "var(--rule)" }),
      figures((change) => change >= 0, 6, "start"),
      figures((change) => change < 0, -6, "end"),
    ],
  };
}

function ChangeTable<Row extends CostChange>(props: {
  title: string;
  rows: readonly Row[];
  lead: Column<Row>[];
}): JSX.Element {
  const { title, rows, lead } = props;
  const [found, search] = useSearch(`Search ${title.toLowerCase()}`, rows, (row) =>
    lead.map(({ value }) => value(row)).join(" "),
  );
  const relative = ({ presence, seconds }: Row): string =>
    presence === "both" ? formatSigned(seconds.relative, formatShare) : presence;
  const columns: Column<Row>[] = [
    ...lead,
    figureColumn("Before", ({ seconds }) => seconds.before, formatSeconds),
    figureColumn("After", ({ seconds }) => seconds.after, formatSeconds),
    figureColumn("Change", ({ seconds }) => seconds.change, signedSeconds),
    {
      title: "Relative",
      kind: "figure",
      value: ({ seconds }) => seconds.relative ?? Number.POSITIVE_INFINITY,
      cell: relative,
    },
    figureColumn("Δ waiting", ({ waitSeconds }) => waitSeconds.change, signedSeconds, "Waiting"),
    figureColumn(
      "Δ calls",
      ({ count }) => count.change,
      (change) => formatSigned(change, formatCount),
    ),
    figureColumn(
      "Δ bytes",
      ({ bytes }) => bytes.change,
      (change) => formatSigned(change, formatBytes),
    ),
  ];
  return (
    <Card title={title} about="on the mean rank, largest change first" tools={search}>
      <DataTable rows={found} columns={columns} limit={8} />
    </Card>
  );
}

const named = (title: string, kind: "text" | "name"): Column<CostChange> => ({
  title,
  kind,
  value: ({ name }) => name,
});
const pathColumns: Column<PathChange>[] = [
  named("Call", "name"),
  {
    title: "Place",
    term: "Call path",
    kind: "text",
    value: ({ site }) => site.frames.map(placeOf).join(" "),
    cell: ({ site }) => <Place frames={site.frames} withCaller />,
  },
];

function DiffView({ diff }: { diff: Diff }): JSX.Element {
  const totals = [
    { name: "Wall time", change: diff.wallSeconds.change },
    { name: "Computing", change: diff.computeSeconds.change },
    { name: "In MPI", change: diff.mpiSeconds.change },
    { name: "of which waiting", change: diff.waitSeconds.change },
  ];
  const calls =
    diff.paths?.map(({ site, seconds }) => ({ name: nameSite(site), change: seconds.change })) ??
    diff.functions.map(({ name, seconds }) => ({ name, change: seconds.change }));
  return (
    <>
      <p class="verdict">{diff.verdict}</p>
      <Notes notes={diff.notes} />
      <RunsCard runs={[diff.before, diff.after]} />
      <div class="halves">
        <Card title="What changed" about="to the right is slower">
          <Chart label="Change of each kind of time" options={changeChart(totals, 110)} />
        </Card>
        <Card title="Where it changed" about="on the mean rank">
          <Chart label="Change of time in the calls that changed most" options={changeChart(calls, 290)} />
        </Card>
      </div>
      {diff.paths ? (
        <ChangeTable title="Call paths" rows={diff.paths} lead={pathColumns} />
      ) : (
        <LeftOut title="No call paths.">They are not in both profiles.</LeftOut>
      )}
      <ChangeTable title="Functions" rows={diff.functions} lead={[named("Function", "text")]} />
      {!!diff.regions?.length && <ChangeTable title="Regions" rows={diff.regions} lead={[named("Region", "text")]} />}
    </>
  );
}

export function DiffPage({ stored }: { stored: Stored<Diff> }): JSX.Element | null {
  const diff = useLoaded(() => load(stored), []);
  if (!diff) return null;
  const { before, after } = diff;
  const sizes = new Set([before, after].map(({ run }) => counted(run.ranks, "rank")));
  return (
    <Shell title={`${before.label} → ${after.label}`} facts={[[...sizes].join(" → ")]}>
      <DiffView diff={diff} />
    </Shell>
  );
}
