/** What runs between locations: messages and the critical path. */
import { firstAbove } from "../../../../analysis/views/locations.ts";
import { type Sheet, xOf } from "../../canvas/paint.ts";
import { lengthOf } from "../../canvas/viewport.ts";
import { locationLayout, locationTop, type TimelineData } from "./layout.ts";

const head = { length: 7, angle: 0.4 };
const reachPixels = 4;
/** Lines far longer than the canvas are slow to draw and land in the wrong place. */
const farPixels = 1e5;

function clampedX(sheet: Sheet, seconds: number): number {
  return Math.max(-farPixels, Math.min(farPixels, xOf(sheet, seconds)));
}

/** Where a message's arrow begins and ends, in pixels. */
function arrowOf(
  sheet: Sheet,
  { timeline }: TimelineData,
  row: number,
): [x0: number, y0: number, x1: number, y1: number] {
  const { fromLocation, toLocation, sent, received } = timeline.messages;
  const { callsTop, callsHeight } = locationLayout(sheet, timeline);
  const yOfLocation = (location: number): number =>
    locationTop(sheet, location) + callsTop + Math.max(callsHeight / 2, callsHeight - 16);
  return [
    clampedX(sheet, sent[row]),
    yOfLocation(fromLocation[row]),
    clampedX(sheet, received[row]),
    yOfLocation(toLocation[row]),
  ];
}

/** Of these messages, the one whose arrow passes nearest to a pixel, if any is within reach. */
export function arrowAt(
  sheet: Sheet,
  data: TimelineData,
  rows: readonly number[],
  x: number,
  y: number,
): number | undefined {
  const distances = rows.map((row) => {
    const [x0, y0, x1, y1] = arrowOf(sheet, data, row);
    const [dx, dy] = [x1 - x0, y1 - y0];
    const along = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy) || 0));
    return Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
  });
  return rows[distances.indexOf(Math.min(reachPixels, ...distances))];
}

export function drawMessages(sheet: Sheet, data: TimelineData, rows: readonly number[]): void {
  const { context } = sheet;
  context.strokeStyle = context.fillStyle = sheet.palette.ink;
  context.globalAlpha = rows.length > 100 ? 0.4 : 0.7;
  context.lineWidth = 1;
  for (const row of rows) {
    const [x0, y0, x1, y1] = arrowOf(sheet, data, row);
    const angle = Math.atan2(y1 - y0, x1 - x0);
    context.beginPath();
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
    context.stroke();
    context.beginPath();
    context.moveTo(x1, y1);
    for (const side of [angle - head.angle, angle + head.angle]) {
      context.lineTo(x1 - head.length * Math.cos(side), y1 - head.length * Math.sin(side));
    }
    context.fill();
  }
  context.globalAlpha = 1;
}

/** A line under the location that the path runs through. Its steps between locations are drawn where they are few. */
export function drawCriticalPath(sheet: Sheet, { timeline }: TimelineData): void {
  const { context } = sheet;
  const { location, start, end, length } = timeline.criticalPath;
  const { callsTop, callsHeight } = locationLayout(sheet, timeline);
  const thickness = callsHeight >= 15 ? 3 : 2;
  const secondsPerPixel = lengthOf(sheet.x) / sheet.width;
  const first = firstAbove(end, sheet.x.from, 0, length);
  const last = firstAbove(start, sheet.x.to, first, length);
  const levelOf = (row: number): number =>
    locationTop(sheet, location[row]) + callsTop + callsHeight + (thickness === 3 ? 1 : -1);
  context.fillStyle = context.strokeStyle = sheet.palette.critical;
  for (let row = first; row < last; row = firstAbove(end, start[row] + secondsPerPixel, row + 1, last)) {
    const left = Math.max(0, xOf(sheet, start[row]));
    context.fillRect(left, levelOf(row), Math.max(1, clampedX(sheet, end[row]) - left), thickness);
  }
  if (last - first > sheet.width / 16) return;
  context.lineWidth = 1;
  context.beginPath();
  for (let row = Math.max(1, first); row <= Math.min(length - 1, last); row++) {
    context.moveTo(clampedX(sheet, end[row - 1]), levelOf(row - 1) + thickness / 2);
    context.lineTo(clampedX(sheet, start[row]), levelOf(row) + thickness / 2);
  }
  context.stroke();
}
