import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Address } from "../address.ts";
import { amendAddress, currentAddress } from "../address.ts";
import { useThrottled } from "../parts/hooks.ts";
import { withTip } from "../parts/tip.tsx";
import type { View } from "./paint.ts";
import { type Axis, fit, lengthOf, pan, type Span, zoom } from "./viewport.ts";

/** The part of a plane that is in view. Each move says whether it changed anything. */
export interface Camera {
  readonly view: View;
  readonly canZoom: boolean;
  /** The anchor is in shares of the view. Where only one axis is zoomed at a time, left of the view means the rows. */
  zoom(factor: number, anchorX: number, anchorY: number): boolean;
  pan(shareX: number, shareY: number): boolean;
  reset(): boolean;
}

interface CameraOptions {
  readonly x: Axis;
  readonly y: Axis;
  readonly oneAxisAtATime?: boolean;
  /** Where to look first, and again whenever this changes. */
  readonly start?: Partial<View>;
  /** The fields of the address that keep each axis, so that Back, a reload or a sent link shows the same part. */
  readonly fields?: { readonly x?: keyof Address; readonly y?: keyof Address };
}

export function fixedAxis(length: number): Axis {
  return { whole: { from: 0, to: length }, least: length };
}

/** Browsers refuse to change the address much more often than this. */
const saveMilliseconds = 350;

function parseSpan(text: string | undefined): Span | undefined {
  const [from, to] = text?.split(",").map(Number) ?? [];
  return Number.isFinite(to - from) && from < to ? { from, to } : undefined;
}

export function useCamera({ x, y, oneAxisAtATime, start, fields = {} }: CameraOptions): Camera {
  const whole = { x: x.whole, y: y.whole };
  const onAxis = (axis: Axis, span = axis.whole): Span => fit(axis, span.from, lengthOf(span));
  const saved = (): (string | undefined)[] => [fields.x, fields.y].map((field) => field && currentAddress()[field]);
  const keyNow = (): string => JSON.stringify([whole, start, saved()]);
  const [savedX, savedY] = saved().map(parseSpan);
  const first = { x: onAxis(x, savedX ?? start?.x), y: onAxis(y, savedY ?? start?.y) };
  // Several moves may come between two renders, so each builds on the last and not on what was drawn.
  const latest = useRef({ key: keyNow(), view: first });
  if (latest.current.key !== keyNow()) latest.current = { key: keyNow(), view: first };
  const [, redraw] = useState(first);
  const save = useThrottled(saveMilliseconds, () => {
    const { key, view } = latest.current;
    if (key !== keyNow() || !(fields.x ?? fields.y)) return;
    const text = ({ from, to }: Span): string => [from, to].map((end) => +end.toPrecision(12)).join();
    amendAddress(
      Object.fromEntries(
        (["x", "y"] as const).flatMap((axis) => (fields[axis] ? [[fields[axis], text(view[axis])]] : [])),
      ),
    );
    latest.current.key = keyNow();
  });
  const move = (change: (view: View) => View): boolean => {
    const view = change(latest.current.view);
    if (JSON.stringify(view) === JSON.stringify(latest.current.view)) return false;
    latest.current.view = view;
    redraw(view);
    save();
    return true;
  };
  return {
    view: latest.current.view,
    canZoom: [x, y].some((axis) => axis.least < lengthOf(axis.whole)),
    zoom: (factor, anchorX, anchorY) =>
      move((view) => ({
        x: oneAxisAtATime && anchorX < 0 ? view.x : zoom(x, view.x, factor, Math.max(0, anchorX)),
        y: oneAxisAtATime && anchorX >= 0 ? view.y : zoom(y, view.y, factor, Math.max(0, anchorY)),
      })),
    pan: (shareX, shareY) => move((view) => ({ x: pan(x, view.x, shareX), y: pan(y, view.y, shareY) })),
    reset: () => move(() => whole),
  };
}

export const keyHelp =
  "Plus and minus zoom, the arrow keys move, and 0 shows all. Enter shows a cursor that the arrow keys move, Enter again selects, and Escape hides it.";

interface ZoomProps {
  readonly camera: Camera;
  /** Names the axis, where a view has buttons for each. */
  readonly of?: string;
  readonly anchorX?: number;
}

export function ZoomButtons({ camera, of, anchorX = 0.5 }: ZoomProps): JSX.Element | null {
  if (!camera.canZoom) return null;
  const help = `Scroll or pinch over the chart to zoom, and drag to move. ${keyHelp}`;
  return (
    <fieldset class="choice" aria-label={of ? `Zoom ${of}` : "Zoom"} {...withTip(() => help)}>
      {of && <span>{of}</span>}
      <button type="button" aria-label="Zoom out" onClick={() => camera.zoom(0.5, anchorX, 0.5)}>
        −
      </button>
      <button type="button" aria-label="Zoom in" onClick={() => camera.zoom(2, anchorX, 0.5)}>
        +
      </button>
      {anchorX >= 0 && (
        <button type="button" onClick={camera.reset}>
          All
        </button>
      )}
    </fieldset>
  );
}
