import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { placeOf } from "../../../../analysis/names.ts";
import type { WaitEdge } from "../../../../analysis/stuck/report.ts";
import { type GraphPlace, layOutWaits } from "../../../../analysis/views/wait-graph.ts";
import { nameRanks } from "../../../../model/ranges.ts";
import { counted } from "../../../../model/units.ts";
import type { StuckView } from "../../../page-data.ts";
import { hrefToggling } from "../../address.ts";
import { More } from "../../parts/table.tsx";

const mostGroups = 30;
const node = { width: 236, height: 72, across: 64, down: 20 };
/** Space on either side for arrows within a column. */
const loopMargin = 52;
const mostRingRanks = 16;
const ranksAtOnce = 256;
const ring = { radius: 80, dot: 14 };

function cornerOf({ column, row }: GraphPlace): [x: number, y: number] {
  return [loopMargin + column * (node.width + node.across), row * (node.height + node.down)];
}

function curveOf({ from, to }: WaitEdge, places: readonly GraphPlace[]): string {
  const [[x0, top0], [x1, top1]] = [cornerOf(places[from]), cornerOf(places[to])];
  const [y0, y1] = [top0 + node.height / 2, top1 + node.height / 2];
  if (x0 === x1) {
    // Arrows up bow out further than arrows down, so that those of a pair lie side by side.
    const [offset, bow] = from === to ? [-16, 44] : y0 < y1 ? [18, 32] : [2, 62];
    // Arrows to the column before leave on the left, so further columns have theirs on the right.
    const [x, side] = places[from].column === 0 ? [x0, -1] : [x0 + node.width, 1];
    return `M${x} ${y0 + offset}C${x + side * bow} ${y0 + offset} ${x + side * bow} ${y1 - offset} ${x + 2 * side} ${y1 - offset}`;
  }
  const [start, end] = x0 > x1 ? [x0, x1 + node.width + 2] : [x0 + node.width, x1 - 2];
  const shift = x0 > x1 ? 0 : 16;
  return `M${start} ${y0 + shift}C${(start + end) / 2} ${y0 + shift} ${(start + end) / 2} ${y1 + shift} ${end} ${y1 + shift}`;
}

function ArrowHead({ id }: { id: string }): JSX.Element {
  return (
    <marker
      id={id}
      viewBox="0 0 10 10"
      refX="9"
      refY="5"
      markerWidth="9"
      markerHeight="9"
      markerUnits="userSpaceOnUse"
      orient="auto"
    >
      <path d="M0 1L10 5L0 9z" />
    </marker>
  );
}

export function WaitGraph({ stuck }: { stuck: StuckView }): JSX.Element {
  const places = layOutWaits(stuck, mostGroups);
  const width = Math.max(0, ...places.map((place) => cornerOf(place)[0])) + node.width + loopMargin;
  const height = Math.max(0, ...places.map((place) => cornerOf(place)[1])) + node.height;
  const edges = stuck.edges.filter(({ from, to }) => places[from] && places[to]);
  return (
    <div class="scrolls">
      <div class="graph" style={{ "--width": width, width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          <ArrowHead id="head" />
          <ArrowHead id="cycle-head" />
          {edges.map((edge) => (
            <path
              key={`${edge.from} ${edge.to}`}
              d={curveOf(edge, places)}
              class={`edge ${edge.needs} ${edge.inCycle ? "cycle" : ""}`}
            />
          ))}
        </svg>
        {places.map((place, at) => {
          const { ranks, culprit, title, frames } = stuck.groups[at];
          const [left, top] = cornerOf(place);
          return (
            <a
              key={at}
              href={hrefToggling({ ranks })}
              class={culprit ? "node culprit" : "node"}
              style={{ left: `${left}px`, top: `${top}px`, width: `${node.width}px`, height: `${node.height}px` }}
            >
              <b class="cut">{nameRanks(ranks)}</b>
              <span class="cut">{title}</span>
              <span class="cut soft">{frames.length > 0 && placeOf(frames[0])}</span>
            </a>
          );
        })}
      </div>
      {stuck.groups.length > mostGroups && (
        <p class="more">and {counted(stuck.groups.length - mostGroups, "more group")}, listed below</p>
      )}
    </div>
  );
}

/** A deadlock's cycle in order: as a ring, or as a list if it is too long for one. */
export function Cycle({ cycle }: Pick<StuckView, "cycle">): JSX.Element {
  const [shown, setShown] = useState(ranksAtOnce);
  if (cycle.length <= mostRingRanks) return <CycleRing cycle={cycle} />;
  const steps = [...cycle.slice(0, shown), ...(shown < cycle.length ? ["…"] : []), cycle[0]];
  return (
    <>
      <p class="cycle-list">{steps.join(" → ")}</p>
      <More shown={shown} of={cycle.length} onMore={() => setShown(4 * shown)} />
    </>
  );
}

function CycleRing({ cycle }: Pick<StuckView, "cycle">): JSX.Element {
  const radius = cycle.length > 8 ? 1.6 * ring.radius : cycle.length > 3 ? ring.radius : 0.7 * ring.radius;
  const middle = radius + ring.dot + 2;
  const pointAt = (step: number, turn = 0): [number, number] => {
    const angle = (2 * Math.PI * step) / cycle.length + turn;
    return [middle - radius * Math.cos(angle), middle - radius * Math.sin(angle)];
  };
  const clear = (ring.dot + 3) / radius;
  return (
    <svg
      class="ring"
      width={2 * middle}
      viewBox={`0 0 ${2 * middle} ${2 * middle}`}
      role="img"
      aria-label={`Each waits for the next: ${cycle.join(", ")}`}
    >
      {cycle.map((rank, at) => {
        const [x, y] = pointAt(at);
        return (
          <g key={rank}>
            <path
              class="edge cycle"
              d={`M${pointAt(at, clear)}A${radius} ${radius} 0 0 1 ${pointAt(at + 1, -clear)}`}
            />
            <circle cx={x} cy={y} r={ring.dot} />
            <text x={x} y={y} font-size={rank < 1000 ? 12 : 9}>
              {rank}
            </text>
          </g>
        );
      })}
    </svg>
  );
}
