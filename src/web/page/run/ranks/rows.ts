/** What the charts that give each rank a row have in common. */
import { binAt, binsOver, type RankBins } from "../../../../analysis/views/rank-bins.ts";
import { go, hrefToggling } from "../../address.ts";
import { type Camera, fixedAxis, useCamera } from "../../canvas/camera.tsx";
import { fill, type Sheet, yOf } from "../../canvas/paint.ts";
import { anyChosen, rankAxis, ranksAt, spanOfRanks } from "../../canvas/rank-axis.ts";
import { lengthOf, type Span } from "../../canvas/viewport.ts";
import type { RankData } from "./times.ts";

export interface RowsProps {
  readonly data: RankData;
  readonly camera: Camera;
  readonly height: number;
}

const mostRowHeight = 28;
const leastBinHeight = 2;
const leastRows = 16;
export const dimmed = 0.65;

export function useRows(
  data: RankData,
  selected: readonly number[] | undefined,
  mostHeight: number,
  field?: "rows",
): RowsProps {
  const { order, run } = data.profile;
  const start = { y: spanOfRanks(order, selected, leastRows) };
  const camera = useCamera({ x: fixedAxis(1), y: rankAxis(run.ranks, leastRows), start, fields: { y: field } });
  return { data, camera, height: Math.min(mostHeight, Math.max(1, run.ranks) * mostRowHeight) };
}

export function binsOf({ camera, height }: RowsProps): RankBins {
  return binsOver(camera.view.y, height / leastBinHeight);
}

export function binUnder(rows: RowsProps, y: number): Span {
  return binAt(binsOf(rows), y, rows.data.profile.run.ranks);
}

/** Calls `draw` for each bin in view, with its top and height in pixels. */
export function eachBin(sheet: Sheet, rows: RowsProps, draw: (bin: Span, top: number, height: number) => void): void {
  const { first, size, count } = binsOf(rows);
  for (let at = 0; at < count; at++) {
    const bin = binUnder(rows, first + at * size);
    const top = Math.round(yOf(sheet, bin.from));
    if (lengthOf(bin) > 0) draw(bin, top, Math.max(1, Math.round(yOf(sheet, bin.to)) - top));
  }
}

/** Draws gaps between the rows, if they are tall enough, and fades those that are not selected. */
export function finishRows(sheet: Sheet, rows: RowsProps): void {
  const { chosen, profile } = rows.data;
  const pitch = sheet.height / lengthOf(sheet.y);
  const gap = pitch >= 20 ? 6 : pitch >= 10 ? 2 : pitch >= 5 ? 1 : 0;
  eachBin(sheet, rows, (bin, top, height) => {
    fill(sheet, sheet.palette.card, 0, top, sheet.width, Math.floor(gap / 2));
    fill(sheet, sheet.palette.card, 0, top + height - Math.ceil(gap / 2), sheet.width, Math.ceil(gap / 2));
    if (anyChosen(chosen, profile.order, bin)) return;
    sheet.context.globalAlpha = dimmed;
    fill(sheet, sheet.palette.card, 0, top, sheet.width, height);
    sheet.context.globalAlpha = 1;
  });
}

export function selectSpan(rows: RowsProps, span: Span): void {
  go(hrefToggling({ ranks: ranksAt(rows.data.profile.order, span) }));
}
