/** How a call tree is shown: the parts of a node's bar, and the tree as a table. */
import type { TimeTotal } from "../analysis/call-tree.ts";
import { selfSeconds, timeKinds } from "../analysis/call-tree.ts";
import type { PlacedNode } from "../analysis/views/flame.ts";
import { waitingUnlessInDoubt } from "../analysis/waiting/unknown.ts";
import type { MaybeNumber } from "../model/units.ts";
import { formatSeconds, formatShare, formatSigned } from "../model/units.ts";
import type { Column, Segment, TableSpec } from "./table.ts";
import { barColumn, nameColumn, numberColumn } from "./table.ts";

/** The kinds of time in a node. Its waiting is unknown if that of too many of its calls is. */
export function nodeSegments({ parts, unsplitSeconds, seconds }: TimeTotal): Segment[] {
  const waiting = waitingUnlessInDoubt(parts.waiting, unsplitSeconds, seconds);
  const shown = { ...parts, waiting, moving: parts.moving + (Number.isNaN(waiting) ? parts.waiting : 0) };
  return timeKinds.map((kind) => [kind, shown[kind]]);
}

/** The time that a node has in common with the baseline, and then its gain or loss. */
export function changeSegments({ seconds, baselineSeconds }: TimeTotal): Segment[] {
  return [
    ["computing", Math.min(seconds, baselineSeconds)],
    [seconds > baselineSeconds ? "worse" : "better", Math.abs(seconds - baselineSeconds)],
  ];
}

/** What a tree and its baseline stand for, such as `After` and `Before`. */
export interface Sides {
  readonly own: string;
  readonly baseline: string;
}

/** `rows` start with the root. With `sides`, the table compares each node with its baseline. */
export function callTreeTable(rows: readonly PlacedNode[], sides?: Sides): TableSpec<PlacedNode> {
  const signed = (seconds: MaybeNumber): string => formatSigned(seconds, formatSeconds);
  const times: Column<PlacedNode>[] = sides
    ? [
        numberColumn(sides.baseline, ({ node }) => node.baselineSeconds, formatSeconds),
        numberColumn(sides.own, ({ node }) => node.seconds, formatSeconds),
        numberColumn("Difference", ({ node }) => node.seconds - node.baselineSeconds, signed),
      ]
    : [
        numberColumn("Time", ({ node }) => node.seconds, formatSeconds),
        numberColumn("Share", ({ node }) => node.seconds / rows[0].node.seconds, formatShare),
        numberColumn("Self", ({ node }) => selfSeconds(node), formatSeconds, { term: "Self", optional: 1 }),
      ];
  const columns: Column<PlacedNode>[] = [
    nameColumn("Function", ({ node, depth }) => " ".repeat(depth) + node.name),
    ...times,
    barColumn("Spent on", ({ node }) => (sides ? changeSegments(node) : nodeSegments(node)), { pageOnly: true }),
  ];
  return { title: "Call tree", remarks: ["times are per rank"], columns, rows, ordered: true };
}
