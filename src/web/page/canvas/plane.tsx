/** A canvas that zooms and pans by mouse, touch and keyboard, and explains what is under the pointer. */

import type { ComponentChildren, JSX } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { useWidth } from "../parts/hooks.ts";
import { hideTip, showTip } from "../parts/tip.tsx";
import { PaletteContext } from "../theme.ts";
import type { Camera } from "./camera.tsx";
import { keyHelp } from "./camera.tsx";
import type { Surface } from "./input.ts";
import { useKeys, usePointers } from "./input.ts";
import type { Sheet } from "./paint.ts";
import { shareAt } from "./viewport.ts";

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
  pick?(x: number, y: number, sheet: Sheet): void;
  /** The x axis counts columns, as the y axis counts rows, so the keyboard's cursor moves by whole columns. */
  readonly hasColumns?: boolean;
}

export function Plane(props: PlaneProps): JSX.Element {
  const { label, camera, margins, height: heightFor, draw, describe, pick } = props;
  const palette = useContext(PaletteContext);
  const [box, outerWidth] = useWidth();
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = useRef<Sheet>(null);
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

  const surface: Surface = {
    camera,
    area() {
      const { right = 0, bottom = 0 } = canvas.current?.getBoundingClientRect() ?? {};
      return new DOMRect(right - width, bottom - height, width, height);
    },
    explain(point, clientX, clientY) {
      const content = drawn.current && point.y >= camera.view.y.from && describe(point.x, point.y, drawn.current);
      if (content) showTip(content, clientX, clientY);
      else hideTip();
    },
    pick: ({ x, y }) => drawn.current && y >= camera.view.y.from && pick?.(x, y, drawn.current),
  };
  const pointers = usePointers(surface);
  const { cursor, ...keys } = useKeys(surface, props.hasColumns ?? false);

  return (
    <div class="plane" ref={box}>
      <canvas
        ref={canvas}
        tabIndex={0}
        aria-label={`${label}. ${keyHelp}`}
        width={Math.round(outerWidth * devicePixelRatio)}
        height={Math.round((height + margins.top) * devicePixelRatio)}
        style={{ width: `${outerWidth}px` }}
        {...pointers}
        {...keys}
      />
      {cursor && (
        <i
          class="cursor"
          style={{
            left: `${margins.left + shareAt(camera.view.x, cursor.x) * width}px`,
            top: `${margins.top + shareAt(camera.view.y, cursor.y) * height}px`,
          }}
        />
      )}
    </div>
  );
}
