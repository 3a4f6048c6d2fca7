import type { JSX } from "preact";
import type { Scaling, ScalingPoint } from "../../../analysis/compare/results.ts";
import { nameSite } from "../../../analysis/names.ts";
import { growthTable, scalingTable } from "../../../display/scaling.ts";
import { sumOf } from "../../../model/lists.ts";
import {
  counted,
  formatCount,
  formatRatio,
  formatSeconds,
  formatShare,
  type MaybeNumber,
} from "../../../model/units.ts";
import type { Stored } from "../../embed/stored.ts";
import { load, useLoaded } from "../blocks.ts";
import { TimeKeys } from "../parts/bars.tsx";
import { Notes } from "../parts/card.tsx";
import { Shell } from "../parts/shell.tsx";
import { TableCard } from "../parts/table.tsx";
import type { Series } from "./lines.tsx";
import { LinesCard, lineStyles } from "./lines.tsx";

function ScalingView({ scaling }: { scaling: Scaling }): JSX.Element {
  const { points, mode } = scaling;
  const series = (name: string, value: (point: ScalingPoint) => MaybeNumber, isIdeal = false): Series => ({
    name,
    values: points.map(value),
    isIdeal,
  });
  const base = points.find(({ idealSpeedup }) => idealSpeedup === 1)?.time.wallSeconds ?? Number.NaN;
  const growing = (scaling.paths ?? scaling.functions).slice(0, lineStyles.length);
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
      <TableCard table={scalingTable(scaling)} limit={points.length}>
        <TimeKeys runs={points} />
      </TableCard>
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
  const range = `${formatCount(points[0].ranks)} to ${counted(points[points.length - 1].ranks, "rank")}`;
  const runs = sumOf(points, ({ repeats }) => repeats);
  return (
    <Shell title={`${mode} scaling`} facts={[range, counted(runs, "run")]}>
      <ScalingView scaling={scaling} />
    </Shell>
  );
}
