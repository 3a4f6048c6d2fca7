/** A call tree as a flame graph or as a table. The page of a run and that of a diff both use it. */

import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { CallNode } from "../../../analysis/call-tree.ts";
import { largerSeconds } from "../../../analysis/call-tree.ts";
import type { FlameBox, PlacedNode } from "../../../analysis/views/flame.ts";
import { comparedWidths, layOutFlame, matchingSeconds, treeRows } from "../../../analysis/views/flame.ts";
import type { Sides } from "../../../display/call-tree.ts";
import { callTreeTable, changeSegments, nodeSegments } from "../../../display/call-tree.ts";
import { cutMiddle } from "../../../display/shorten.ts";
import type { Segment } from "../../../display/table.ts";
import { largestOf, sumOf } from "../../../model/lists.ts";
import { formatSeconds, formatShare, formatSigned } from "../../../model/units.ts";
import { Key, percent, SegmentKeys, StackedBar, segmentFacts } from "./bars.tsx";
import { Card, Choice, useSearch } from "./card.tsx";
import { useKeptFocus } from "./hooks.ts";
import { DataTable } from "./table.tsx";
import type { Fact } from "./tip.tsx";
import { Facts, withTip } from "./tip.tsx";

const rowPixels = 22;
const leastWidth = 0.003;
const leastLabelledWidth = 0.025;
/** At first, the table opens the nodes that hold at least this share of the time. */
const openShare = 0.1;

interface TreeProps {
  readonly root: CallNode;
  /** Given if the tree is compared with its baseline. */
  readonly sides?: Sides;
  /** Is called when a node is clicked. The flame graph also zooms into it, unless it is a leaf. */
  onPick?(node: CallNode): void;
  /** The key of a function to mark. */
  readonly picked?: string;
}

function NodeFacts({ node, root, sides }: TreeProps & { node: CallNode }): JSX.Element {
  const times: Fact[] = sides
    ? [
        [sides.baseline, formatSeconds(node.baselineSeconds)],
        [sides.own, formatSeconds(node.seconds)],
        ["Difference", formatSigned(node.seconds - node.baselineSeconds, formatSeconds)],
      ]
    : [
        ["Time per rank", `${formatSeconds(node.seconds)}, ${formatShare(node.seconds / root.seconds)} of all shown`],
        ...segmentFacts(nodeSegments(node)),
      ];
  const { symbol = null, file = null, module = null } = node.frame ?? {};
  const names: (Fact | false)[] = [
    symbol !== null && symbol !== node.name && ["Symbol", cutMiddle(symbol, 200)],
    file !== null ? ["File", file] : module !== null && ["Module", module],
  ];
  return <Facts title={node.name} facts={[...times, ...names]} />;
}

/** The box that an arrow key leads to from box `at`. */
function neighbour(boxes: readonly FlameBox[], at: number, key: string): number {
  const { id, parent, depth } = boxes[at];
  if (key === "ArrowUp") return boxes.findIndex((box) => box.id === parent?.id);
  if (key === "ArrowDown") return boxes.findIndex((box) => box.parent?.id === id);
  if (key === "ArrowLeft") return boxes.findLastIndex((box, other) => other < at && box.depth === depth);
  return key === "ArrowRight" ? boxes.findIndex((box, other) => other > at && box.depth === depth) : -1;
}

type NodeTest = ((node: CallNode) => boolean) | null;

function FlameGraph(props: TreeProps & { waitingOnly: boolean; matches: NodeTest }): JSX.Element {
  const { root, sides, waitingOnly, matches, onPick, picked } = props;
  const [focusId, setFocusId] = useState("");
  const boxes = useMemo(() => {
    const weight = sides ? comparedWidths() : (node: CallNode) => (waitingOnly ? node.parts.waiting : node.seconds);
    return layOutFlame(root, focusId, weight, leastWidth);
  }, [root, focusId, waitingOnly]);
  const tabStop = boxes.find(({ id }) => id === focusId) ?? boxes[0];
  const segmentsOf = (node: CallNode): Segment[] =>
    sides ? changeSegments(node) : waitingOnly ? [["waiting", 1]] : nodeSegments(node);
  const onKeyDown = (event: KeyboardEvent, at: number): void => {
    const next = (event.currentTarget as Element).parentElement?.children[neighbour(boxes, at, event.key)];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  };
  return (
    <div
      class="flame"
      ref={useKeptFocus<HTMLDivElement>()}
      style={{ height: `${largestOf(boxes, (box) => box.depth + 1) * rowPixels}px` }}
    >
      {boxes.map(({ node, id, depth, from, width }, at) => (
        <button
          type="button"
          key={id}
          class={[node.isMpi && "call", matches && (matches(node) ? "match" : "faded")].filter(Boolean).join(" ")}
          tabIndex={id === tabStop.id ? 0 : -1}
          aria-label={node.name}
          style={{ top: `${depth * rowPixels}px`, left: percent(from), width: percent(width) }}
          aria-current={node.key === picked || undefined}
          onClick={() => {
            if (!onPick || node.children.length > 0) setFocusId(id);
            onPick?.(node);
          }}
          onKeyDown={(event) => onKeyDown(event, at)}
          {...withTip(() => <NodeFacts {...props} node={node} />)}
        >
          <span class="cut">{width >= leastLabelledWidth && node.name}</span>
          <StackedBar segments={segmentsOf(node)} whole={sumOf(segmentsOf(node), ([, amount]) => amount || 0)} />
        </button>
      ))}
    </div>
  );
}

/** During a search, the nodes that lead to a match are open. */
function TreeTable({ root, sides, matches, onPick }: TreeProps & { matches: NodeTest }): JSX.Element {
  const [toggled, setToggled] = useState<Readonly<Record<string, boolean>>>({});
  const leadsToMatch = (node: CallNode): boolean =>
    node.children.some((child) => matches?.(child) || leadsToMatch(child));
  const isOpen = ({ id, node }: PlacedNode): boolean =>
    toggled[id] ?? (matches ? leadsToMatch(node) : largerSeconds(node) >= openShare * largerSeconds(root));
  const name = (row: PlacedNode): JSX.Element => (
    <span class="branch" style={{ "--depth": row.depth }}>
      {row.node.children.length > 0 && (
        <button
          type="button"
          class="opens"
          aria-label={`What ${row.node.name} calls`}
          aria-expanded={isOpen(row)}
          onClick={() => setToggled({ ...toggled, [row.id]: !isOpen(row) })}
        />
      )}
      {onPick && row.parent ? (
        <button type="button" class="link" onClick={() => onPick(row.node)}>
          {row.node.name}
        </button>
      ) : (
        row.node.name
      )}
    </span>
  );
  return (
    <DataTable
      table={callTreeTable(treeRows(root, isOpen), sides)}
      cells={{ Function: name }}
      limit={200}
      marked={({ node }) => matches?.(node) ?? false}
    />
  );
}

interface CallTreeCardProps extends TreeProps {
  readonly title: string;
  readonly about: string;
  readonly tools?: ComponentChildren;
}

export function CallTreeCard({ title, about, tools, ...tree }: CallTreeCardProps): JSX.Element {
  const { root, sides } = tree;
  const shapes = ["Flame graph", ...(root.parts.waiting > 0 && !sides ? ["Waiting only"] : []), "Tree"];
  const [chosen, setShape] = useState("");
  const shape = shapes.includes(chosen) ? chosen : shapes[0];
  const [found, search] = useSearch(`Search ${title.toLowerCase()}`);
  const matches =
    found &&
    (({ name, frame }: CallNode): boolean => found([name, frame?.symbol, frame?.file, frame?.module].join(" ")));
  const choice = <Choice label="Show as" options={shapes} value={shape} onChange={setShape} />;
  return (
    <Card title={title} about={about} tools={[tools, choice, search]}>
      {largerSeconds(root) === 0 && <p class="empty">No time is recorded here.</p>}
      {shape === "Tree" ? (
        <TreeTable {...tree} matches={matches} />
      ) : (
        <FlameGraph {...tree} waitingOnly={shape === "Waiting only"} matches={matches} />
      )}
      <p class="legend">
        {sides ? (
          <>
            <Key colour="worse">more time than {sides.baseline.toLowerCase()}</Key>
            <Key colour="better">less time</Key>
          </>
        ) : (
          <SegmentKeys segments={nodeSegments(root)} />
        )}
        <span class="aside">
          {matches
            ? `${formatShare(matchingSeconds(root, matches) / root.seconds)} of the time matches`
            : shape !== "Tree" && "callers stand above what they call; click one to zoom in"}
        </span>
      </p>
    </Card>
  );
}
