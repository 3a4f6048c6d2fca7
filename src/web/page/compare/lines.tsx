/** A line chart with a marker at each value. */

import type { ComponentChildren, JSX } from "preact";
import { largestOf } from "../../../model/lists.ts";
import type { MaybeNumber } from "../../../model/units.ts";
import { shareAt, ticks } from "../canvas/viewport.ts";
import { Card } from "../parts/card.tsx";
import { useWidth } from "../parts/hooks.ts";
import { withTip } from "../parts/tip.tsx";

export interface Series {
  readonly name: string;
  /** One value for each point. An unknown one is not drawn. */
  readonly values: readonly MaybeNumber[];
  /** It is drawn as a dashed line without markers. */
  readonly isIdeal?: boolean;
}

/** Lines differ by the shape of their markers as well as by colour. */
export const lineStyles = [
  { colour: "var(--moving)", marker: "●" },
  { colour: "var(--waiting)", marker: "■" },
  { colour: "var(--file)", marker: "▲" },
  { colour: "var(--critical)", marker: "◆" },
];
const idealStyle = { colour: "var(--soft)", marker: "╌" };
const [left, inset, top, bottom] = [56, 24, 12, 160];

export interface Axis {
  readonly name: string;
  /** In ascending order of `position`. A tip puts a point's `phrase` after the line's name: `Ideal on 4 ranks`. */
  readonly points: readonly { readonly position: number; readonly label: string | null; readonly phrase: string }[];
}

interface LinesProps {
  readonly title: string;
  readonly about?: string;
  readonly axis: Axis;
  readonly series: readonly Series[];
  format(value: MaybeNumber): string;
  /** The grid lies at round numbers of this, such as 60 for seconds that are shown as minutes. */
  readonly unit?: number;
  /** Is shown above the chart. */
  readonly children?: ComponentChildren;
}

export function LinesCard({ title, about, axis, series, format, unit = 1, children }: LinesProps): JSX.Element {
  const { points } = axis;
  const [box, width] = useWidth();
  const shown = series
    .filter(({ values }) => values.some(Number.isFinite))
    .map((line, at) => ({ ...line, ...(line.isIdeal ? idealStyle : lineStyles[at]) }));
  const range = { from: points[0].position, to: points[points.length - 1].position };
  const most =
    largestOf(
      shown.flatMap(({ values }) => values),
      (value) => value,
    ) || 1;
  const xAt = (at: number): number =>
    left + inset + (shareAt(range, points[at].position) || 0) * (width - left - 2 * inset);
  const yAt = (value: MaybeNumber): number => bottom - ((bottom - top) * (value ?? 0)) / most;
  const grid = ticks({ from: 0, to: most / unit }, 5).values.map((value) => value * unit);
  return (
    <Card title={title} about={about}>
      {children}
      <div ref={box}>
        <svg class="lines" width="100%" viewBox={`0 0 ${width} ${bottom + 36}`} aria-label={title} text-anchor="middle">
          {grid.map((value) => (
            <g key={value}>
              <path d={`M${left} ${yAt(value)}H${width}`} stroke="var(--line)" />
              <text x={left - 6} y={yAt(value) + 4} text-anchor="end">
                {format(value)}
              </text>
            </g>
          ))}
          {points.map(({ position, label }, at) => (
            <text key={position} x={xAt(at)} y={bottom + 16}>
              {label}
            </text>
          ))}
          <text x={(left + width) / 2} y={bottom + 32}>
            {axis.name}
          </text>
          {shown.map(({ name, values, isIdeal, colour, marker }) => {
            const known = [...values.keys()].filter((at) => Number.isFinite(values[at]));
            const corners = known.map((at) => `${xAt(at)},${yAt(values[at])}`).join(" ");
            const tip = (at: number): string => `${name} ${points[at].phrase}: ${format(values[at])}`;
            return (
              <g key={name} fill={colour}>
                <polyline
                  points={corners}
                  fill="none"
                  pointer-events="none"
                  stroke={colour}
                  stroke-width={isIdeal ? 1 : 2}
                  stroke-dasharray={isIdeal ? "4" : "none"}
                />
                {!isIdeal &&
                  known.map((at) => (
                    <text key={at} class="marker" x={xAt(at)} y={yAt(values[at]) + 4} {...withTip(() => tip(at))}>
                      {marker}
                    </text>
                  ))}
              </g>
            );
          })}
        </svg>
      </div>
      <p class="legend">
        {shown.length === 0 && "These profiles hold no data for this chart."}
        {shown.map(({ name, colour, marker }, at) => (
          <span key={at}>
            <span style={{ color: colour }}>{marker}</span> {name}
          </span>
        ))}
      </p>
    </Card>
  );
}
