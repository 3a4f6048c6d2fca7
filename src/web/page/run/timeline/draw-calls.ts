/** The calls and regions of each location: one by one where they can be told apart, else as shares of each pixel. */

import { addLocationShares, firstAbove } from "../../../../analysis/views/locations.ts";
import { binsOver } from "../../../../analysis/views/rank-bins.ts";
import { drawPixels, fill, label, pixelOf, type Sheet, shortened, xOf } from "../../canvas/paint.ts";
import { lengthOf } from "../../canvas/viewport.ts";
import { functionOfPath, locationLayout, locationsInView, locationTop, type TimelineData } from "./layout.ts";

const leastLabelledHeight = 12;
const leastLabelledWidth = 34;
const leastSingleHeight = 5;
const mostSingleCalls = 8000;
const columnPixels = 2;
/** Locations times columns of shares that one drawing may cost. */
const mostShares = 1_500_000;

function drawBox(
  sheet: Sheet,
  colour: string,
  from: number,
  to: number,
  top: number,
  height: number,
): [number, number] {
  const [left, right] = [Math.max(-1, xOf(sheet, from)), Math.min(sheet.width + 1, xOf(sheet, to))];
  const width = right - left;
  // Wide boxes keep a gap to their neighbours, and narrow ones stay visible.
  fill(sheet, colour, left, top, width > 6 ? width - 1 : Math.max(0.75, width), height);
  return [left, width];
}

function drawName(sheet: Sheet, name: string, [left, width]: [number, number], middle: number, colour: string): void {
  if (width < leastLabelledWidth) return;
  const text = sheet.context.measureText(name).width > width - 8 ? name.replace(/^MPI_/, "") : name;
  label(sheet, shortened(sheet, text, width - 8), left + 4, middle, "left", colour);
}

function callsInView(
  sheet: Sheet,
  { timeline: { calls } }: TimelineData,
  location: number,
): [first: number, end: number] {
  const first = firstAbove(calls.end, sheet.x.from, calls.starts[location], calls.starts[location + 1]);
  return [first, firstAbove(calls.start, sheet.x.to, first, calls.starts[location + 1])];
}

function drawSingleCalls(sheet: Sheet, data: TimelineData, location: number): void {
  const { palette } = sheet;
  const { start, end, waitSeconds, path } = data.timeline.calls;
  const { callsTop, callsHeight: height } = locationLayout(sheet, data.timeline);
  const top = locationTop(sheet, location) + callsTop;
  fill(sheet, palette.computing, 0, top, sheet.width, height);
  const [first, last] = callsInView(sheet, data, location);
  for (let row = first; row < last; row++) {
    const isChosen = data.chosenPaths[path[row]] !== 0;
    const box = drawBox(sheet, isChosen ? palette.moving : palette.paused, start[row], end[row], top, height);
    const waited = isChosen ? Math.min(box[1], xOf(sheet, start[row] + (waitSeconds[row] || 0)) - box[0]) : 0;
    if (waited > 0) fill(sheet, palette.waiting, box[0], top, waited, height);
    if (height < leastLabelledHeight) continue;
    const colour = !isChosen
      ? palette.soft
      : waited > Math.min(box[1] / 2, 30)
        ? palette["on-waiting"]
        : palette["on-moving"];
    drawName(sheet, functionOfPath(data.profile, path[row]), box, top + Math.min(10, height / 2), colour);
  }
}

/** Writes the costliest function into each compute burst that is wide enough. */
function nameBursts(sheet: Sheet, data: TimelineData, location: number): void {
  const { calls, locations } = data.timeline;
  const { callsTop, callsHeight } = locationLayout(sheet, data.timeline);
  if (callsHeight < leastLabelledHeight) return;
  const middle = locationTop(sheet, location) + callsTop + Math.min(10, callsHeight / 2);
  const [first, last] = callsInView(sheet, data, location);
  const step = (leastLabelledWidth * lengthOf(sheet.x)) / sheet.width;
  for (let next = first; next <= last; ) {
    const from = Math.max(sheet.x.from, next > calls.starts[location] ? calls.end[next - 1] : locations[location].from);
    const to = Math.min(sheet.x.to, next < calls.starts[location + 1] ? calls.start[next] : locations[location].to);
    const name = to - from >= step ? data.burstBefore(location, next).functions[0]?.name : undefined;
    const left = xOf(sheet, from);
    if (name) drawName(sheet, name, [left, xOf(sheet, to) - left], middle, sheet.palette.ink);
    // No burst that ends within one label's width from here can hold a label.
    next = firstAbove(calls.start, from + step, next + 1, Math.max(last, next + 1));
  }
}

/** Each column of a location is stacked from below: waiting, moving data, computing. */
function drawShares(sheet: Sheet, { timeline, sums }: TimelineData): void {
  const { callsTop, callsHeight } = locationLayout(sheet, timeline);
  const rankBins = binsOver(sheet.y, sheet.height / 2);
  const columns = Math.ceil(Math.min(sheet.width / columnPixels, mostShares / lengthOf(sheet.y)));
  const rows = Math.round(sheet.height);
  const pixels = new Uint32Array(columns * rows);
  const [waiting, moving, computing] = [sheet.palette.waiting, sheet.palette.moving, sheet.palette.computing].map(
    pixelOf,
  );
  const shares = { mpi: new Float64Array(columns), waiting: new Float64Array(columns) };
  for (let first = rankBins.first; first < sheet.y.to; first += rankBins.size) {
    const locations = Math.min(rankBins.size, timeline.locations.length - first);
    shares.mpi.fill(0);
    shares.waiting.fill(0);
    for (let location = first; location < first + locations; location++)
      addLocationShares(timeline.calls, sums, location, sheet.x, shares);
    const top = locationTop(sheet, first) + callsTop;
    const height = callsHeight >= 3 ? callsHeight : locationTop(sheet, first + locations) - top;
    for (let y = Math.max(0, top); y < Math.min(rows, top + height); y++) {
      const level = (locations * (top + height - y - 0.5)) / height;
      for (let x = 0; x < columns; x++) {
        pixels[y * columns + x] = shares.waiting[x] > level ? waiting : shares.mpi[x] > level ? moving : computing;
      }
    }
  }
  drawPixels(sheet, pixels, columns, sheet);
}

/** Whether the view is close enough to show each call. */
function showsSingleCalls(sheet: Sheet, data: TimelineData): boolean {
  if (locationLayout(sheet, data.timeline).callsHeight < leastSingleHeight) return false;
  const counts = locationsInView(sheet, data.timeline)
    .map((location) => callsInView(sheet, data, location))
    .map(([first, end]) => end - first);
  return Math.max(...counts) <= sheet.width / 2 && counts.reduce((sum, count) => sum + count, 0) <= mostSingleCalls;
}

/** Time outside MPI is computing only while the rank runs and is traced. */
function clearUncovered(sheet: Sheet, { timeline }: TimelineData, location: number): void {
  const [left, right] = [
    xOf(sheet, timeline.locations[location].from),
    Math.max(0, xOf(sheet, timeline.locations[location].to)),
  ];
  const top = locationTop(sheet, location);
  const height = locationTop(sheet, location + 1) - top;
  if (left > 0) fill(sheet, sheet.palette.card, 0, top, Math.min(left, sheet.width), height);
  if (right < sheet.width) fill(sheet, sheet.palette.card, right, top, sheet.width - right, height);
}

export function drawCalls(sheet: Sheet, data: TimelineData): void {
  const single = showsSingleCalls(sheet, data);
  if (!single) drawShares(sheet, data);
  for (const location of locationsInView(sheet, data.timeline)) {
    if (single) drawSingleCalls(sheet, data, location);
    nameBursts(sheet, data, location);
    clearUncovered(sheet, data, location);
  }
}

export function drawRegions(sheet: Sheet, { timeline, profile }: TimelineData): void {
  const { regionHeight } = locationLayout(sheet, timeline);
  const { starts, start, end, region } = timeline.regions;
  const secondsPerPixel = lengthOf(sheet.x) / sheet.width;
  for (const location of regionHeight > 1 ? locationsInView(sheet, timeline) : []) {
    for (let depth = 0; depth < timeline.regionDepths; depth++) {
      const top = locationTop(sheet, location) + depth * regionHeight;
      const [first, last] = starts.subarray(location * timeline.regionDepths + depth);
      let row = firstAbove(end, sheet.x.from, first, last);
      for (
        ;
        row < last && start[row] < sheet.x.to;
        row = firstAbove(end, start[row] + secondsPerPixel, row + 1, last)
      ) {
        const box = drawBox(
          sheet,
          sheet.palette.region,
          start[row],
          Math.max(end[row], start[row] + secondsPerPixel),
          top,
          regionHeight - 1,
        );
        const name = profile.regionTree[region[row]]?.name ?? "";
        if (regionHeight >= leastLabelledHeight) drawName(sheet, name, box, top + regionHeight / 2, sheet.palette.ink);
      }
    }
  }
}
