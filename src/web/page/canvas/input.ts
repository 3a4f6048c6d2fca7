/** Turns what the mouse, fingers and keyboard do on a chart into zooming, panning, tips and selections. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hideTip } from "../parts/tip.tsx";
import type { Camera } from "./camera.tsx";
import type { Span } from "./viewport.ts";
import { lengthOf, shareAt, valueAt } from "./viewport.ts";

/** A point of the data. It may lie in the margins, outside the view. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Surface {
  readonly camera: Camera;
  /** The data area, in the window's pixels. */
  area(): DOMRect;
  /** Shows the tip for a point of the data at a place in the window. */
  explain(point: Point, clientX: number, clientY: number): void;
  pick(point: Point): unknown;
}

const dragPixels = 4;
const tapPixels = 16;
const scrollPauseMilliseconds = 400;

let scrolledAt = Number.NEGATIVE_INFINITY;
addEventListener("scroll", (event) => {
  scrolledAt = event.timeStamp;
});

type Position = Pick<MouseEvent, "clientX" | "clientY">;

function distance(a: Position, b: Position): number {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}

type PointerHandlers = Record<`onPointer${"Down" | "Move" | "Up" | "Leave"}`, (event: PointerEvent) => void> & {
  onWheel(event: WheelEvent): void;
};

/** A mouse explains where it points and selects by a click. A finger explains by a tap and selects by a second tap. */
export function usePointers({ camera, area, explain, pick }: Surface): PointerHandlers {
  const state = useRef({ held: new Map<number, Position>(), moved: false, tapped: null as Position | null }).current;
  const sharesOf = ({ clientX, clientY }: Position): [number, number] => {
    const { left, top, width, height } = area();
    return [(clientX - left) / width, (clientY - top) / height];
  };
  const pointOf = (position: Position): Point => {
    const [x, y] = sharesOf(position);
    return { x: valueAt(camera.view.x, x), y: valueAt(camera.view.y, y) };
  };
  return {
    onWheel(event) {
      // A reader who scrolls the page past a chart does not mean to zoom it.
      if (event.timeStamp - scrolledAt < scrollPauseMilliseconds) return;
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      const changed =
        Math.abs(event.deltaX) > Math.abs(event.deltaY)
          ? camera.pan(event.deltaX / area().width, 0)
          : camera.zoom(2 ** (-pixels / (event.ctrlKey ? 60 : 240)), ...sharesOf(event));
      if (changed || event.ctrlKey) event.preventDefault();
      hideTip();
    },
    onPointerDown(event) {
      if (event.button !== 0) return;
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      state.moved = state.held.set(event.pointerId, event).size > 1;
    },
    onPointerMove(event) {
      const last = state.held.get(event.pointerId);
      if (!last) return explain(pointOf(event), event.clientX, event.clientY);
      state.moved ||= distance(last, event) > dragPixels;
      if (!state.moved) return;
      const other = [...state.held.values()].find((position) => position !== last);
      const [from, to] = [sharesOf(last), sharesOf(event)];
      // A pinch zooms about the finger that did not move.
      if (other) camera.zoom(distance(event, other) / distance(last, other) || 1, ...sharesOf(other));
      else camera.pan(from[0] - to[0], from[1] - to[1]);
      state.held.set(event.pointerId, event);
      hideTip();
    },
    onPointerUp(event) {
      if (!state.held.delete(event.pointerId) || state.moved) return;
      const selects = event.pointerType !== "touch" || (state.tapped && distance(state.tapped, event) < tapPixels);
      state.tapped = selects ? null : event;
      if (selects) pick(pointOf(event));
      else explain(pointOf(event), event.clientX, event.clientY);
    },
    onPointerLeave(event) {
      state.held.delete(event.pointerId);
      if (event.pointerType !== "touch") hideTip();
    },
  };
}

const panShare = 0.15;
/** The cursor crosses the view in at most this many steps. */
const cursorSteps = 64;

/** The middle of the row, or the column, that lies `direction` steps from `value`. */
function stepped(span: Span, value: number, direction: number): number {
  return Math.floor(value) + 0.5 + direction * Math.ceil(lengthOf(span) / cursorSteps);
}

/** The arrow keys pan the view or, after Enter, move a cursor whose tip reads out the chart. */
export function useKeys(
  { camera, area, explain, pick }: Surface,
  hasColumns: boolean,
): { cursor: Point | null; onKeyDown(event: KeyboardEvent): void; onBlur(): void } {
  const [cursor, setCursor] = useState<Point | null>(null);
  const { x, y } = camera.view;
  const inView = cursor && [shareAt(x, cursor.x), shareAt(y, cursor.y)].every((share) => share >= 0 && share <= 1);
  useLayoutEffect(() => {
    if (!cursor || !inView) return;
    const { left, top, width, height } = area();
    explain(cursor, left + shareAt(x, cursor.x) * width, top + shareAt(y, cursor.y) * height);
  }, [cursor, camera.view]);
  const leave = (): void => {
    // Without a cursor, the tip belongs to whatever a finger has just moved the focus to.
    if (cursor) hideTip();
    setCursor(null);
  };
  const moveCursor = (from: Point, right: number, down: number): void => {
    const next = {
      x: hasColumns ? stepped(x, from.x, right) : from.x + (right * lengthOf(x)) / cursorSteps,
      y: stepped(y, from.y, down),
    };
    const beyond = (span: Span, value: number): number => (value < span.from ? -1 : +(value > span.to)) * panShare;
    const [panX, panY] = [beyond(x, next.x), beyond(y, next.y)];
    if (!(panX || panY) || camera.pan(panX, panY)) setCursor(next);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [right, down] = [
      +(key === "ArrowRight") - +(key === "ArrowLeft"),
      +(key === "ArrowDown") - +(key === "ArrowUp"),
    ];
    const at = inView ? cursor : { x: valueAt(x, 0.5), y: valueAt(y, 0.5) };
    const factor = { "+": 2, "=": 2, "-": 0.5 }[key];
    if (factor) camera.zoom(factor, shareAt(x, at.x), shareAt(y, at.y));
    else if (key === "0") camera.reset();
    else if (key === "Escape") leave();
    else if (key === "Enter" && inView) pick(at);
    else if (key === "Enter" || (inView && (right || down))) moveCursor(at, right, down);
    else if (!camera.pan(right * panShare, down * panShare)) return;
    event.preventDefault();
  };
  return { cursor: inView ? cursor : null, onKeyDown, onBlur: leave };
}
