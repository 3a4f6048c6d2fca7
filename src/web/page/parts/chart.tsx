import { type PlotOptions, plot } from "@observablehq/plot";
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useWidth } from "./width.ts";

/** A plot that fills the width of its place. */
export function Chart({ label, options }: { label: string; options: PlotOptions }): JSX.Element {
  const [box, width] = useWidth();
  useLayoutEffect(() => {
    if (width === 0) return;
    const figure = plot({ width, ariaLabel: label, ...options });
    // The page's security policy admits no style sheet but its own.
    figure.querySelector("style")?.remove();
    box.current?.replaceChildren(figure);
  }, [width, options]);
  return <div class="chart" ref={box} style={{ height: `${options.height}px` }} />;
}
