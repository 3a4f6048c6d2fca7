/** A canvas that zooms and pans by wheel, drag and keyboard, and explains what is under the pointer. */
import type { ComponentChildren, JSX } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { hideTip, showTip } from "../parts/tip.tsx";
import { useWidth } from "../parts/width.ts";
import { PaletteContext } from "../theme.ts";
import type { Camera } from "./camera.tsx";
import type { Sheet } from "./paint.ts";
import { valueAt } from "./viewport.ts";

export interface Margins {
  readonly left: number;
  readonly top: number;
}

interface PlaneProps {
  readonly label: string;
  readonly camera: Camera;
  readonly margins: Margins;
  /** Of the data area, given its width. */
  height(width: number): number;
  draw(sheet: Sheet): void;
  /** Takes a point of the data; it may lie in the margins. */
  describe(x: number, y: number, sheet: Sheet): ComponentChildren;
  pick?(x: number, y: number): void;
}

const keyStep = 0.15;
const dragPixels = 4;
const scrollPauseMilliseconds = 400;

let scrolledAt = Number.NEGATIVE_INFINITY;
addEventListener("scroll", (event) => {
  scrolledAt = event.timeStamp;
  hideTip();
});

function actOnKey(camera: Camera, key: string): boolean {
  if (key === "+" || key === "=") return camera.zoom(2, 0.5, 0.5);
  if (key === "-") return camera.zoom(0.5, 0.5, 0.5);
  if (key === "0") return camera.reset();
  const along = (less: string, more: string): number => keyStep * (+(key === more) - +(key === less));
  return camera.pan(along("ArrowLeft", "ArrowRight"), along("ArrowUp", "ArrowDown"));
}

export function Plane({ label, camera, margins, height: heightFor, draw, describe, pick }: PlaneProps): JSX.Element {
  const palette = useContext(PaletteContext);
  const [box, outerWidth] = useWidth();
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = useRef<Sheet>(null);
  const drag = useRef<{ x: number; y: number; moved: boolean }>(null);
  const width = Math.max(0, outerWidth - margins.left);
  const height = heightFor(width);

  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || width === 0) return;
    const scale = devicePixelRatio;
    context.reset();
    context.setTransform(scale, 0, 0, scale, margins.left * scale, margins.top * scale);
    context.font = palette.font;
    context.textBaseline = "middle";
    drawn.current = { context, palette, width, height, ...camera.view };
    draw(drawn.current);
  });

  const sharesOf = (event: MouseEvent): [number, number] => [
    (event.offsetX - margins.left) / width,
    (event.offsetY - margins.top) / height,
  ];
  const pointOf = (event: MouseEvent): [number, number] => {
    const [x, y] = sharesOf(event);
    return [valueAt(camera.view.x, x), valueAt(camera.view.y, y)];
  };
  const onWheel = (event: WheelEvent): void => {
    // A reader who scrolls the page past a chart does not mean to zoom it.
    if (event.timeStamp - scrolledAt < scrollPauseMilliseconds) return;
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    const changed =
      Math.abs(event.deltaX) > Math.abs(event.deltaY)
        ? camera.pan(event.deltaX / width, 0)
        : camera.zoom(2 ** (-pixels / (event.ctrlKey ? 60 : 240)), ...sharesOf(event));
    if (changed || event.ctrlKey) event.preventDefault();
    hideTip();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    hideTip();
    if (actOnKey(camera, event.key)) event.preventDefault();
    if (event.key !== "Enter" || !drawn.current || !canvas.current) return;
    const { right, bottom } = canvas.current.getBoundingClientRect();
    const content = describe(valueAt(camera.view.x, 0.5), valueAt(camera.view.y, 0.5), drawn.current);
    if (content) showTip(content, right - width / 2, bottom - height / 2);
  };
  const onPointerMove = (event: PointerEvent): void => {
    const held = drag.current;
    if (held && (held.moved || Math.hypot(event.clientX - held.x, event.clientY - held.y) > dragPixels)) {
      camera.pan((held.x - event.clientX) / width, (held.y - event.clientY) / height);
      drag.current = { x: event.clientX, y: event.clientY, moved: true };
    }
    const content =
      !held && drawn.current && event.offsetY >= margins.top && describe(...pointOf(event), drawn.current);
    if (content) showTip(content, event.clientX, event.clientY);
    else hideTip();
  };

  return (
    <div class="plane" ref={box}>
      <canvas
        ref={canvas}
        tabIndex={0}
        aria-label={`${label}. Plus and minus zoom, the arrow keys move, 0 shows all, and Enter describes the middle.`}
        width={Math.round(outerWidth * devicePixelRatio)}
        height={Math.round((height + margins.top) * devicePixelRatio)}
        style={{ width: `${outerWidth}px`, height: `${height + margins.top}px` }}
        onWheel={onWheel}
        onKeyDown={onKeyDown}
        onBlur={hideTip}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          drag.current = event.button === 0 ? { x: event.clientX, y: event.clientY, moved: false } : null;
        }}
        onPointerMove={onPointerMove}
        onPointerUp={(event) => {
          if (drag.current?.moved === false && event.offsetY >= margins.top) pick?.(...pointOf(event));
          drag.current = null;
        }}
        onPointerLeave={() => {
          drag.current = null;
          hideTip();
        }}
      />
    </div>
  );
}
