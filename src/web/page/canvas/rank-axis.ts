/** Rank numbers, host names and host boundaries along an axis of ranks. */

import type { HostBlock, RankOrder } from "../../../analysis/views/rank-order.ts";
import { cutAlike } from "../../../display/shorten.ts";
import { nameRanks } from "../../../model/ranges.ts";
import { fill, label, rowHeight, type Sheet, xOf, yOf } from "./paint.ts";
import { type Axis, type Span, ticks } from "./viewport.ts";

export interface Placement {
  readonly order: RankOrder;
  readonly hosts: readonly string[];
}

const labelHeight = 16;
const hostNameWidth = 76;
const mostHostLetters = 12;
const hostLabels = new WeakMap<readonly string[], string[]>();
const digitWidth = 7;
/** Boundaries any closer would hide what lies between them. */
const leastHostPixels = 7;

/** Zooms in until `least` ranks fill the view. */
export function rankAxis(ranks: number, least: number): Axis {
  return { whole: { from: 0, to: Math.max(1, ranks) }, least: Math.min(Math.max(1, ranks), least) };
}

/** The positions that take in these ranks, with some of their neighbours. */
export function spanOfRanks(
  { positionOf }: RankOrder,
  ranks: readonly number[] | undefined,
  least: number,
): Span | undefined {
  if (!ranks) return undefined;
  const from = ranks.reduce((lowest, rank) => Math.min(lowest, positionOf[rank]), positionOf.length);
  const to = ranks.reduce((highest, rank) => Math.max(highest, positionOf[rank] + 1), 0);
  const margin = Math.ceil(Math.max(0, least - (to - from)) / 2);
  return { from: from - margin, to: to + margin };
}

export function numberWidth(ranks: number): number {
  return 16 + digitWidth * `${ranks}`.length;
}

/** The left margin that `drawRankAxis` needs. */
export function rankMargin({ order }: Placement): number {
  return numberWidth(order.rankAt.length) + (order.blocks.length > 1 ? hostNameWidth + 12 : 0);
}

function blocksIn({ blocks }: RankOrder, span: Span): HostBlock[] {
  return blocks.length < 2 ? [] : blocks.filter(({ from, to }) => to > span.from && from < span.to);
}

/** The positions in view at which a host begins, if they are far enough apart on an axis of `pixels`. */
function boundariesIn(order: RankOrder, span: Span, pixels: number): number[] {
  const blocks = blocksIn(order, span);
  return blocks.length * leastHostPixels > pixels ? [] : blocks.slice(1).map(({ from }) => from);
}

export function positionsToLabel(span: Span, most: number): number[] {
  return ticks({ from: span.from - 0.5, to: span.to - 0.5 }, most, 1).values;
}

/** Rank numbers in the left margin, and with `hosts` their names further left. */
export function drawRankAxis(sheet: Sheet, order: RankOrder, hosts?: readonly string[]): void {
  const spacing = rowHeight(sheet) >= labelHeight ? labelHeight : 2 * labelHeight;
  for (const position of positionsToLabel(sheet.y, sheet.height / spacing)) {
    const y = Math.max(5, Math.min(sheet.height - 5, yOf(sheet, position + 0.5)));
    label(sheet, `${order.rankAt[position]}`, -14, y, "right");
  }
  if (!hosts) return;
  const x = -numberWidth(order.rankAt.length) - 4;
  const labels = hostLabels.get(hosts) ?? cutAlike(hosts, mostHostLetters);
  hostLabels.set(hosts, labels);
  let free = 0;
  for (const { host, from, to } of blocksIn(order, sheet.y)) {
    const [top, bottom] = [Math.max(0, yOf(sheet, from)), Math.min(sheet.height, yOf(sheet, to))];
    const middle = (top + bottom) / 2;
    const isNamed = middle - 5 >= free && middle + 5 <= sheet.height;
    if (isNamed || bottom - top >= leastHostPixels / 2)
      fill(sheet, sheet.palette.rule, x, top, 1, Math.max(1, bottom - top - 2));
    if (!isNamed) continue;
    label(sheet, labels[host] ?? "unknown", x - 6, middle, "right");
    free = middle + (bottom - top >= labelHeight ? 0 : 1.5 * labelHeight);
  }
}

/** Rank numbers above the data area. */
export function drawRankColumns(sheet: Sheet, order: RankOrder): void {
  for (const position of positionsToLabel(sheet.x, sheet.width / (numberWidth(order.rankAt.length) + 8))) {
    const text = `${order.rankAt[position]}`;
    const x = Math.min(xOf(sheet, position + 0.5), sheet.width - (digitWidth * text.length) / 2);
    label(sheet, text, x, -10, "center");
  }
}

export function drawHostRows(sheet: Sheet, order: RankOrder, colour: string): void {
  for (const at of boundariesIn(order, sheet.y, sheet.height))
    fill(sheet, colour, 0, Math.round(yOf(sheet, at)), sheet.width, 1);
}

export function drawHostColumns(sheet: Sheet, order: RankOrder, colour: string): void {
  for (const at of boundariesIn(order, sheet.x, sheet.width))
    fill(sheet, colour, Math.round(xOf(sheet, at)), 0, 1, sheet.height);
}

/** Whether a chosen rank lies in the span. */
export function anyChosen(chosen: Uint8Array, { rankAt }: RankOrder, { from, to }: Span): boolean {
  for (let position = from; position < to; position++) if (chosen[rankAt[position]]) return true;
  return false;
}

export function ranksAt({ rankAt }: RankOrder, { from, to }: Span): number[] {
  return [...rankAt.subarray(from, to)];
}

/** `ranks 0-3 on node7`. */
export function nameSpan({ order, hosts }: Placement, span: Span): string {
  const block = order.blocks.find(({ from, to }) => from <= span.from && span.to <= to);
  const host = block && order.blocks.length > 1 ? hosts[block.host] : undefined;
  return nameRanks(ranksAt(order, span)) + (host === undefined ? "" : ` on ${host}`);
}
