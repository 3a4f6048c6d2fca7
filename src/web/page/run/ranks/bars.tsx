import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { meanTimes } from "../../../../analysis/views/rank-times.ts";
import { remarkOnRank } from "../../../../display/ranks.ts";
import { timeSegments } from "../../../../display/segments.ts";
import { counted } from "../../../../model/units.ts";
import { clipped, drawTimeAxis, fill, type Sheet, xOf } from "../../canvas/paint.ts";
import { Plane } from "../../canvas/plane.tsx";
import { drawHostRows, drawRankAxis, nameSpan, rankMargin, ranksAt } from "../../canvas/rank-axis.ts";
import { lengthOf, type Span } from "../../canvas/viewport.ts";
import { SegmentKeys, segmentFacts } from "../../parts/bars.tsx";
import { Term } from "../../parts/term.tsx";
import type { Fact } from "../../parts/tip.tsx";
import { Facts } from "../../parts/tip.tsx";
import type { ViewProps } from "../scope.ts";
import { binUnder, eachBin, finishRows, type RowsProps, selectSpan, useRows } from "./rows.ts";
import type { RankData } from "./times.ts";

/** How near to an outlier's mark the pointer must be. */
const markReachPixels = 12;

function outliersIn({ outliers, profile }: RankData, bin: Span): number[] {
  return ranksAt(profile.order, bin).filter((rank) => outliers.excess[rank] !== 0);
}

/** The positions that the pointer means: in the margin the nearest outlier within reach, and otherwise a whole bin. */
function spanUnder(rows: RowsProps, x: number, y: number): Span {
  const { order } = rows.data.profile;
  const reach = (markReachPixels * lengthOf(rows.camera.view.y)) / rows.height;
  const near = x < 0 ? outliersIn(rows.data, { from: Math.max(0, y - reach), to: y + reach + 1 }) : [];
  const [nearest] = near
    .map((rank) => order.positionOf[rank])
    .sort((a, b) => Math.abs(a + 0.5 - y) - Math.abs(b + 0.5 - y));
  return nearest === undefined ? binUnder(rows, y) : { from: nearest, to: nearest + 1 };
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
    if (middle >= 0 && middle <= sheet.height && outliersIn(rows.data, bin).length > 0) drawMark(sheet, middle);
  });
}

function BinFacts({ data, bin }: { data: RankData; bin: Span }): JSX.Element {
  const { profile, times, outliers } = data;
  const named = outliersIn(data, bin).sort((a, b) => Math.abs(outliers.excess[b]) - Math.abs(outliers.excess[a]));
  const outlierFact = (rank: number): Fact => {
    const from = profile.order.positionOf[rank];
    return ["Outlier", `${nameSpan(profile, { from, to: from + 1 })}: ${remarkOnRank(profile, outliers, rank)}`];
  };
  return (
    <Facts
      title={(lengthOf(bin) > 1 ? "Mean of " : "") + nameSpan(profile, bin)}
      facts={[
        ...segmentFacts(timeSegments(meanTimes(times, profile.order, bin.from, bin.to))),
        ...named.slice(0, 3).map(outlierFact),
        named.length > 3 && ["", `and ${counted(named.length - 3, "more outlier")}`],
      ]}
    />
  );
}

export function RankBars(rows: RowsProps): JSX.Element {
  const { data, camera, height } = rows;
  const most = useMemo(() => data.times.total.reduce((most, total) => Math.max(most, total || 0), 0), [data]);
  const keys = useMemo(() => timeSegments(meanTimes(data.times, data.profile.order, 0, data.chosen.length)), [data]);
  if (most === 0) return <p class="empty">No time is recorded for single ranks.</p>;
  return (
    <>
      <Plane
        label="Time per rank"
        camera={camera}
        margins={{ left: rankMargin(data.profile), top: 22 }}
        height={() => height}
        draw={(sheet) => draw({ ...sheet, x: { from: 0, to: most } }, rows)}
        describe={(x, y) => <BinFacts data={data} bin={spanUnder(rows, x, y)} />}
        pick={(x, y) => selectSpan(rows, spanUnder(rows, x, y))}
      />
      <p class="legend">
        <SegmentKeys segments={keys} />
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
