/** Lays a call tree out as a flame graph, and as the rows of a table. */

import { sumOf } from "../../model/lists.ts";
import type { CallNode } from "../call-tree.ts";
import { largerSeconds } from "../call-tree.ts";

/** A node with its place in the tree. */
export interface PlacedNode {
  readonly node: CallNode;
  readonly parent: PlacedNode | null;
  readonly depth: number;
  /** Made of the keys from the root down, so it names the same place in another tree of the same program. */
  readonly id: string;
}

/** `from` and `width` are shares of the graph's width. */
export interface FlameBox extends PlacedNode {
  readonly from: number;
  readonly width: number;
}

function placed(node: CallNode, parent: PlacedNode | null): PlacedNode {
  return { node, parent, depth: parent ? parent.depth + 1 : 0, id: parent ? `${parent.id}\n${node.key}` : "" };
}

/** Widths for a comparison. A node is as wide as the larger of its two times, or wider if its children need that. */
export function comparedWidths(): (node: CallNode) => number {
  const known = new Map<CallNode, number>();
  const widthOf = (node: CallNode): number => {
    if (!known.has(node)) known.set(node, Math.max(largerSeconds(node), sumOf(node.children, widthOf)));
    return known.get(node) ?? 0;
  };
  return widthOf;
}

/**
 * The node `focusId` and its callers fill the width. Below it, heavier nodes go left, and those narrower than
 * `leastWidth` are left out. If the tree lacks that node, its nearest caller takes its place.
 */
export function layOutFlame(
  root: CallNode,
  focusId: string,
  weight: (node: CallNode) => number,
  leastWidth: number,
): FlameBox[] {
  const boxes: FlameBox[] = [];
  let focus = placed(root, null);
  for (const key of focusId.split("\n").slice(1)) {
    const child = focus.node.children.find((node) => node.key === key && weight(node) > 0);
    if (!child) break;
    boxes.push({ ...focus, from: 0, width: 1 });
    focus = placed(child, focus);
  }
  const place = (at: PlacedNode, from: number): number => {
    const width = weight(at.node) / weight(focus.node);
    if (!(width >= leastWidth)) return from;
    boxes.push({ ...at, from, width });
    at.node.children
      .toSorted((a, b) => weight(b) - weight(a))
      .reduce((next, child) => place(placed(child, at), next), from);
    return from + width;
  };
  place(focus, 0);
  return boxes;
}

/** The nodes in the order of a table: each is followed by its children, if it is open. */
export function treeRows(root: CallNode, isOpen: (row: PlacedNode) => boolean): PlacedNode[] {
  const rowsFrom = (row: PlacedNode): PlacedNode[] => [
    row,
    ...(isOpen(row) ? row.node.children.flatMap((child) => rowsFrom(placed(child, row))) : []),
  ];
  return rowsFrom(placed(root, null));
}

/** The seconds in the nodes that match, counting a match inside another only once. */
export function matchingSeconds(node: CallNode, matches: (node: CallNode) => boolean): number {
  return matches(node) ? node.seconds : sumOf(node.children, (child) => matchingSeconds(child, matches));
}
