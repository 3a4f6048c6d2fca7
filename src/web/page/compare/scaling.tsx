import type { JSX } from "preact";
import type { Scaling, ScalingPoint } from "../../../analysis/compare/results.ts";
import { nameSite } from "../../../analysis/names.ts";
import { regionFact, wallName } from "../../../display/run.ts";
import { computeGrowthTable, growthTable, scalingTable } from "../../../display/scaling.ts";
import { sumOf } from "../../../model/lists.ts";
import {
  counted,
  formatCount,
  formatRatio,
  formatSeconds,
  formatShare,
  type MaybeNumber,
} from "../../../model/units.ts";
import { capitalised } from "../../../model/words.ts";
import type { Stored } from "../../embed/stored.ts";
import { load, useLoaded } from "../blocks.ts";
import { TimeKeys } from "../parts/bars.tsx";
import { Notes } from "../parts/card.tsx";
import { Shell } from "../parts/shell.tsx";
import { TableCard } from "../parts/table.tsx";
import type { Series } from "./lines.tsx";
import { LinesCard, lineStyles } from "./lines.tsx";

/** An unfinished run did only part of the work, so the charts leave it out. */
function isComplete({ run }: ScalingPoint): boolean {
  return run.status === "complete";
}

function ScalingView({ scaling }: { scaling: Scaling }): JSX.Element {
  const { points, mode } = scaling;
  const series = (name: string, value: (point: ScalingPoint) => MaybeNumber, isIdeal = false): Series => ({
    name,
    values: points.map((point) => (isIdeal || isComplete(point) ? value(point) : null)),
    isIdeal,
  });
  const axis = {
    name: "ranks",
    points: points.map(({ ranks }) => ({
      position: Math.log(ranks),
      label: formatCount(ranks),
      phrase: `on ${counted(ranks, "rank")}`,
    })),
  };
  const base = points.find(isComplete)?.time.wallSeconds ?? Number.NaN;
  const compute = computeGrowthTable(scaling);
  const growing = (scaling.paths ?? scaling.functions).slice(0, lineStyles.length);
  return (
    <>
      <p class="verdict">{scaling.verdict}</p>
      <Notes notes={scaling.notes} />
      <div class="halves">
        <LinesCard
          title="Time"
          axis={axis}
          format={formatSeconds}
          series={[
            series(capitalised(wallName(points[0])), ({ time }) => time.wallSeconds),
            series("In MPI", ({ time }) => time.mpiSeconds),
            series("Ideal", ({ idealSpeedup }) => (mode === "strong" ? base / idealSpeedup : base), true),
          ]}
        />
        <LinesCard
          title="Speed-up"
          axis={axis}
          format={formatRatio}
          series={[
            series("Measured", ({ speedup }) => speedup),
            series("Ideal", ({ idealSpeedup }) => idealSpeedup, true),
          ]}
        />
        <LinesCard
          title="Efficiency"
          axis={axis}
          format={formatShare}
          series={[
            series("Scaling", ({ scalingEfficiency }) => scalingEfficiency),
            series("Load balance", ({ efficiency }) => efficiency.loadBalance),
            series("Communication", ({ efficiency }) => efficiency.communication),
          ]}
        />
        <LinesCard
          title="Calls that scale worst"
          about="time per rank"
          axis={axis}
          format={formatSeconds}
          series={growing.map((row) => ({
            name: row.site ? nameSite(row.site) : row.function,
            values: row.seconds.map((seconds, at) => (isComplete(points[at]) ? seconds : null)),
          }))}
        />
      </div>
      <TableCard table={scalingTable(scaling)} limit={points.length}>
        <TimeKeys runs={points} />
      </TableCard>
      {compute && <TableCard table={compute} limit={8} />}
      {[scaling.paths ?? [], scaling.functions]
        .map((growths) => growthTable(scaling, growths))
        .map((table) => table.rows.length > 0 && <TableCard key={table.title} table={table} limit={8} />)}
    </>
  );
}

export function ScalingPage({ stored }: { stored: Stored<Scaling> }): JSX.Element | null {
  const scaling = useLoaded(() => load(stored), []);
  if (!scaling) return null;
  const { points, mode } = scaling;
  const range =
    (points.length > 1 ? `${formatCount(points[0].ranks)} to ` : "") + counted(points[points.length - 1].ranks, "rank");
  const runs = sumOf(points, ({ repeats }) => repeats);
  return (
    <Shell title={`${mode} scaling`} facts={[range, regionFact(points[0]), counted(runs, "run")]}>
      <ScalingView scaling={scaling} />
    </Shell>
  );
}
