/** The calls and regions of each lane: one by one where they can be told apart, else as shares of each pixel. */
import { bandsOver } from "../../../../analysis/views/bands.ts";
import { addLaneShares, firstAbove } from "../../../../analysis/views/lanes.ts";
import { drawPixels, type Frame, fill, label, pixelOf, shortened, xOf } from "../../canvas/paint.ts";
import { lengthOf } from "../../canvas/viewport.ts";
import { functionOfPath, laneLayout, lanesInView, laneTop, type Scene } from "./scene.ts";

const leastLabelledHeight = 12;
const leastLabelledWidth = 34;
const leastSingleHeight = 5;
const mostSingleCalls = 8000;
const columnPixels = 2;
/** Lanes times columns of shares that one frame may cost. */
const mostShares = 1_500_000;

function drawBox(
  frame: Frame,
  colour: string,
  from: number,
  to: number,
  top: number,
  height: number,
): [number, number] {
  const [left, right] = [Math.max(-1, xOf(frame, from)), Math.min(frame.width + 1, xOf(frame, to))];
  const width = right - left;
  // Wide boxes keep a gap to their neighbours, and narrow ones stay visible.
  fill(frame, colour, left, top, width > 6 ? width - 1 : Math.max(0.75, width), height);
  return [left, width];
}

function drawName(frame: Frame, name: string, [left, width]: [number, number], middle: number, colour: string): void {
  if (width >= leastLabelledWidth) label(frame, shortened(frame, name, width - 8), left + 4, middle, "left", colour);
}

function callsInView(frame: Frame, { timeline: { calls } }: Scene, lane: number): [first: number, end: number] {
  const first = firstAbove(calls.end, frame.x.from, calls.starts[lane], calls.starts[lane + 1]);
  return [first, firstAbove(calls.start, frame.x.to, first, calls.starts[lane + 1])];
}

function drawSingleCalls(frame: Frame, scene: Scene, lane: number): void {
  const { palette } = frame;
  const { start, end, waitSeconds, path } = scene.timeline.calls;
  const { callsTop, callsHeight: height } = laneLayout(frame, scene.timeline);
  const top = laneTop(frame, lane) + callsTop;
  fill(frame, palette.computing, 0, top, frame.width, height);
  const [first, last] = callsInView(frame, scene, lane);
  for (let row = first; row < last; row++) {
    const isChosen = scene.chosenPaths[path[row]] !== 0;
    const box = drawBox(frame, isChosen ? palette.moving : palette.paused, start[row], end[row], top, height);
    const waited = isChosen ? Math.min(box[1], xOf(frame, start[row] + (waitSeconds[row] || 0)) - box[0]) : 0;
    if (waited > 0) fill(frame, palette.waiting, box[0], top, waited, height);
    if (height < leastLabelledHeight) continue;
    const colour = !isChosen
      ? palette.soft
      : waited > Math.min(box[1] / 2, 30)
        ? palette["on-waiting"]
        : palette["on-moving"];
    drawName(frame, functionOfPath(scene.profile, path[row]), box, top + Math.min(10, height / 2), colour);
  }
}

/** Each column of a lane is stacked from below: waiting, moving data, computing. */
function drawShares(frame: Frame, { timeline, sums }: Scene): void {
  const { callsTop, callsHeight } = laneLayout(frame, timeline);
  const bands = bandsOver(frame.y, frame.height / 2);
  const columns = Math.ceil(Math.min(frame.width / columnPixels, mostShares / lengthOf(frame.y)));
  const rows = Math.round(frame.height);
  const pixels = new Uint32Array(columns * rows);
  const [waiting, moving, computing] = [frame.palette.waiting, frame.palette.moving, frame.palette.computing].map(
    pixelOf,
  );
  const shares = { mpi: new Float64Array(columns), waiting: new Float64Array(columns) };
  for (let first = bands.first; first < frame.y.to; first += bands.size) {
    const lanes = Math.min(bands.size, timeline.lanes.length - first);
    shares.mpi.fill(0);
    shares.waiting.fill(0);
    for (let lane = first; lane < first + lanes; lane++) addLaneShares(timeline.calls, sums, lane, frame.x, shares);
    const top = laneTop(frame, first) + callsTop;
    const height = callsHeight >= 3 ? callsHeight : laneTop(frame, first + lanes) - top;
    for (let y = Math.max(0, top); y < Math.min(rows, top + height); y++) {
      const level = (lanes * (top + height - y - 0.5)) / height;
      for (let x = 0; x < columns; x++) {
        pixels[y * columns + x] = shares.waiting[x] > level ? waiting : shares.mpi[x] > level ? moving : computing;
      }
    }
  }
  drawPixels(frame, pixels, columns, frame);
}

/** Whether the view is close enough to show each call. */
function showsSingleCalls(frame: Frame, scene: Scene): boolean {
  if (laneLayout(frame, scene.timeline).callsHeight < leastSingleHeight) return false;
  const counts = lanesInView(frame, scene.timeline)
    .map((lane) => callsInView(frame, scene, lane))
    .map(([first, end]) => end - first);
  return Math.max(...counts) <= frame.width / 2 && counts.reduce((sum, count) => sum + count, 0) <= mostSingleCalls;
}

/** Time outside MPI is computing only while the rank runs and is traced. */
function clearUncovered(frame: Frame, { timeline }: Scene, lane: number): void {
  const [left, right] = [xOf(frame, timeline.lanes[lane].from), Math.max(0, xOf(frame, timeline.lanes[lane].to))];
  const top = laneTop(frame, lane);
  const height = laneTop(frame, lane + 1) - top;
  if (left > 0) fill(frame, frame.palette.card, 0, top, Math.min(left, frame.width), height);
  if (right < frame.width) fill(frame, frame.palette.card, right, top, frame.width - right, height);
}

export function drawCalls(frame: Frame, scene: Scene): void {
  const single = showsSingleCalls(frame, scene);
  if (!single) drawShares(frame, scene);
  for (const lane of lanesInView(frame, scene.timeline)) {
    if (single) drawSingleCalls(frame, scene, lane);
    clearUncovered(frame, scene, lane);
  }
}

export function drawRegions(frame: Frame, { timeline, profile }: Scene): void {
  const { regionHeight } = laneLayout(frame, timeline);
  const { starts, start, end, region } = timeline.regions;
  const secondsPerPixel = lengthOf(frame.x) / frame.width;
  for (const lane of regionHeight > 1 ? lanesInView(frame, timeline) : []) {
    for (let depth = 0; depth < timeline.regionDepths; depth++) {
      const top = laneTop(frame, lane) + depth * regionHeight;
      const [first, last] = starts.subarray(lane * timeline.regionDepths + depth);
      let row = firstAbove(end, frame.x.from, first, last);
      for (
        ;
        row < last && start[row] < frame.x.to;
        row = firstAbove(end, start[row] + secondsPerPixel, row + 1, last)
      ) {
        const box = drawBox(
          frame,
          frame.palette.region,
          start[row],
          Math.max(end[row], start[row] + secondsPerPixel),
          top,
          regionHeight - 1,
        );
        const name = profile.regionTree[region[row]]?.name ?? "";
        if (regionHeight >= leastLabelledHeight) drawName(frame, name, box, top + regionHeight / 2, frame.palette.ink);
      }
    }
  }
}
