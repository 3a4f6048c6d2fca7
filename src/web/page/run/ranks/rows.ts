/** What the charts that give each rank a row have in common. */
import { type Bands, bandAt, bandsOver } from "../../../../analysis/views/bands.ts";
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
const leastBandHeight = 2;
const leastRows = 16;
export const dimmed = 0.65;

export function useRows(data: RankData, selected: readonly number[] | undefined, mostHeight: number): RowsProps {
  const { order, run } = data.profile;
  const start = { y: spanOfRanks(order, selected, leastRows) };
  const camera = useCamera({ x: fixedAxis(1), y: rankAxis(run.ranks, leastRows), start });
  return { data, camera, height: Math.min(mostHeight, Math.max(1, run.ranks) * mostRowHeight) };
}

export function bandsOf({ camera, height }: RowsProps): Bands {
  return bandsOver(camera.view.y, height / leastBandHeight);
}

export function bandUnder(rows: RowsProps, y: number): Span {
  return bandAt(bandsOf(rows), y, rows.data.profile.run.ranks);
}

/** Calls `draw` for each band in view, with its top and height in pixels. */
export function eachBand(sheet: Sheet, rows: RowsProps, draw: (band: Span, top: number, height: number) => void): void {
  const { first, size, count } = bandsOf(rows);
  for (let at = 0; at < count; at++) {
    const band = bandUnder(rows, first + at * size);
    const top = Math.round(yOf(sheet, band.from));
    if (lengthOf(band) > 0) draw(band, top, Math.max(1, Math.round(yOf(sheet, band.to)) - top));
  }
}

/** Parts the rows, where they are tall enough, and fades those that are not selected. */
export function finishRows(sheet: Sheet, rows: RowsProps): void {
  const { chosen, profile } = rows.data;
  const pitch = sheet.height / lengthOf(sheet.y);
  const gap = pitch >= 20 ? 6 : pitch >= 10 ? 2 : pitch >= 5 ? 1 : 0;
  eachBand(sheet, rows, (band, top, height) => {
    fill(sheet, sheet.palette.card, 0, top, sheet.width, Math.floor(gap / 2));
    fill(sheet, sheet.palette.card, 0, top + height - Math.ceil(gap / 2), sheet.width, Math.ceil(gap / 2));
    if (anyChosen(chosen, profile.order, band)) return;
    sheet.context.globalAlpha = dimmed;
    fill(sheet, sheet.palette.card, 0, top, sheet.width, height);
    sheet.context.globalAlpha = 1;
  });
}

export function selectBand(rows: RowsProps, y: number): void {
  go(hrefToggling({ ranks: ranksAt(rows.data.profile.order, bandUnder(rows, y)) }));
}
