import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type FlameBox, type FlameNode, flameTree, layOutFlame } from "../../../../analysis/views/flame.ts";
import { mpiSegments } from "../../../../display/ranks.ts";
import { largestOf } from "../../../../model/lists.ts";
import type { Profile } from "../../../../model/profile.ts";
import { formatCount, formatSeconds, formatShare } from "../../../../model/units.ts";
import { go, hrefToggling } from "../../address.ts";
import { MpiKeys, percent, StackedBar } from "../../parts/bars.tsx";
import { Card, Choice } from "../../parts/card.tsx";
import { Facts, hideTip, withTip } from "../../parts/tip.tsx";

const rowPixels = 24;
const leastWidth = 0.003;
const leastLabelledWidth = 0.025;
const weights = { "All MPI time": "seconds", "Waiting only": "waitSeconds" } as const;

function NodeFacts({ node, root, ranks }: { node: FlameNode; root: FlameNode; ranks: number }): JSX.Element {
  return (
    <Facts
      title={node.name}
      facts={[
        ["Time per rank", formatSeconds(node.seconds / ranks)],
        ["Of all shown", formatShare(node.seconds / root.seconds)],
        node.waitSeconds >= 0 && ["Waiting in it", formatShare(node.waitSeconds / node.seconds)],
        ["Calls", formatCount(node.count)],
      ]}
    />
  );
}

/** The box that an arrow key leads to from box `at`. */
function neighbour(boxes: readonly FlameBox[], at: number, key: string): number {
  const { node, depth } = boxes[at];
  if (key === "ArrowUp") return boxes.findIndex((box) => box.node === node.parent);
  if (key === "ArrowDown") return boxes.findIndex((box) => box.node.parent === node);
  if (key === "ArrowLeft") return boxes.findLastIndex((box, other) => other < at && box.depth === depth);
  return key === "ArrowRight" ? boxes.findIndex((box, other) => other > at && box.depth === depth) : -1;
}

export function FlameGraph({ profile }: { profile: Profile }): JSX.Element {
  const root = useMemo(() => flameTree(profile), [profile]);
  const ranks = useMemo(() => profile.ranks.recorded.reduce((sum, recorded) => sum + recorded, 0), [profile]);
  const [zoomed, setZoomed] = useState<{ root: FlameNode; node: FlameNode }>();
  const [choice, setChoice] = useState<keyof typeof weights>("All MPI time");
  const weight = root.waitSeconds > 0 ? weights[choice] : "seconds";
  const focus = zoomed?.root === root && zoomed.node[weight] > 0 ? zoomed.node : root;
  const boxes = useMemo(() => layOutFlame(focus, weight, leastWidth), [focus, weight]);
  const depth = largestOf(boxes, (box) => box.depth);
  const activate = (node: FlameNode): void => {
    hideTip();
    if (node.isCall) go(hrefToggling({ function: node.name }));
    else setZoomed({ root, node });
  };
  const onKeyDown = (event: KeyboardEvent, at: number): void => {
    const next = (event.currentTarget as Element).parentElement?.children[neighbour(boxes, at, event.key)];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  };
  const options = root.waitSeconds > 0 ? (Object.keys(weights) as (keyof typeof weights)[]) : [];
  return (
    <Card
      title="Call paths"
      about="callers above what they call; click a caller to zoom in, or an MPI function to select it"
      tools={<Choice label="Width" options={options} value={choice} onChange={setChoice} />}
    >
      {boxes.length === 0 && <p class="empty">No time in MPI is recorded here.</p>}
      <div class="flame" style={{ height: `${boxes.length > 0 ? (depth + 1) * rowPixels : 0}px` }}>
        {boxes.map(({ node, depth, from, width }, at) => (
          <button
            type="button"
            key={`${depth} ${from}`}
            class={node.isCall ? "call" : undefined}
            tabIndex={node === focus ? 0 : -1}
            aria-label={node.name}
            style={{ top: `${depth * rowPixels}px`, left: percent(from), width: percent(width) }}
            onClick={() => activate(node)}
            onKeyDown={(event) => onKeyDown(event, at)}
            {...withTip(() => <NodeFacts node={node} root={root} ranks={ranks} />)}
          >
            <span class="cut">{width >= leastLabelledWidth && node.name}</span>
            <StackedBar segments={mpiSegments(node[weight], node.waitSeconds)} whole={node[weight]} />
          </button>
        ))}
      </div>
      <p class="legend">
        <MpiKeys withWaiting={root.waitSeconds >= 0} />
      </p>
    </Card>
  );
}
