import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { meanTimes } from "../../../../analysis/views/rank-times.ts";
import { timeSegments } from "../../../../display/ranks.ts";
import { counted, formatSeconds } from "../../../../model/units.ts";
import { clipped, drawTimeAxis, fill, type Sheet, xOf } from "../../canvas/paint.ts";
import { Plane } from "../../canvas/plane.tsx";
import { drawHostRows, drawRankAxis, nameSpan, rankMargin, ranksAt } from "../../canvas/rank-axis.ts";
import { lengthOf, type Span } from "../../canvas/viewport.ts";
import { MpiKeys, TermKey } from "../../parts/bars.tsx";
import { Term } from "../../parts/term.tsx";
import { Facts } from "../../parts/tip.tsx";
import type { ViewProps } from "../scope.ts";
import { binUnder, eachBin, finishRows, type RowsProps, selectBin, useRows } from "./rows.ts";
import type { RankData } from "./times.ts";

function outliersIn({ outliers, profile }: RankData, bin: Span): number {
  return ranksAt(profile.order, bin).filter((rank) => outliers.excess[rank] !== 0).length;
}

function drawMark({ context, palette }: Sheet, y: number): void {
  context.fillStyle = palette.critical;
  context.beginPath();
  context.moveTo(-9, y - 4);
  context.lineTo(-2, y);
  context.lineTo(-9, y + 4);
  context.fill();
}

function draw(sheet: Sheet, rows: RowsProps): void {
  const { times, profile } = rows.data;
  drawTimeAxis(sheet);
  drawRankAxis(sheet, profile.order, profile.hosts);
  clipped(sheet, () => {
    eachBin(sheet, rows, (bin, top, height) => {
      let seconds = 0;
      for (const [colour, amount] of timeSegments(meanTimes(times, profile.order, bin.from, bin.to))) {
        if (!amount || amount < 0) continue;
        const left = Math.round(xOf(sheet, seconds));
        seconds += amount;
        fill(sheet, sheet.palette[colour], left, top, Math.round(xOf(sheet, seconds)) - left, height);
      }
    });
    finishRows(sheet, rows);
    drawHostRows(sheet, profile.order, sheet.palette.card);
  });
  eachBin(sheet, rows, (bin, top, height) => {
    const middle = top + height / 2;
    if (middle >= 0 && middle <= sheet.height && outliersIn(rows.data, bin) > 0) drawMark(sheet, middle);
  });
}

function BinFacts({ data, bin }: { data: RankData; bin: Span }): JSX.Element {
  const { computing, mpi, waiting } = meanTimes(data.times, data.profile.order, bin.from, bin.to);
  const outliers = outliersIn(data, bin);
  const title = (lengthOf(bin) > 1 ? "Mean of " : "") + nameSpan(data.profile, bin);
  const median = `the median is ${formatSeconds(data.outliers.median)}`;
  return (
    <Facts
      title={title}
      facts={[
        computing >= 0 && ["Computing", formatSeconds(computing)],
        waiting >= 0 ? ["Moving data", formatSeconds(mpi - waiting)] : ["In MPI", formatSeconds(mpi)],
        waiting >= 0 && ["Waiting", formatSeconds(waiting)],
        outliers > 0 && [counted(outliers, "outlier"), median],
      ]}
    />
  );
}

export function RankBars(rows: RowsProps): JSX.Element {
  const { data, camera, height } = rows;
  const most = useMemo(() => data.times.total.reduce((most, total) => Math.max(most, total || 0), 0), [data]);
  if (most === 0) return <p class="empty">No time is recorded for single ranks.</p>;
  const has = (column: Float64Array): boolean => column.some((seconds) => seconds >= 0);
  return (
    <>
      <Plane
        label="Time per rank"
        camera={camera}
        margins={{ left: rankMargin(data.profile), top: 22 }}
        height={() => height}
        draw={(sheet) => draw({ ...sheet, x: { from: 0, to: most } }, rows)}
        describe={(_, y) => <BinFacts data={data} bin={binUnder(rows, y)} />}
        pick={(_, y) => selectBin(rows, y)}
      />
      <p class="legend">
        {has(data.times.computing) && <TermKey colour="computing" term="Computing" />}
        <MpiKeys withWaiting={has(data.times.waiting)} />
        {data.outliers.excess.some(Boolean) && (
          <span class="key outlier">
            <Term name="Outlier" />
          </span>
        )}
      </p>
    </>
  );
}

/** The bars where no heat map shares their rows. */
export function RankBarsAlone(props: ViewProps & { data: RankData; mostHeight: number }): JSX.Element {
  return <RankBars {...useRows(props.data, props.scope.selection.ranks, props.mostHeight)} />;
}
