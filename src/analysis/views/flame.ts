/** Call paths merged into a tree, outermost caller first. */
import type { Profile } from "../../model/profile.ts";
import { symbolOf, unknownPlace } from "../names.ts";
import { waitingUnlessInDoubt } from "../waiting/unknown.ts";

export interface FlameNode {
  readonly name: string;
  /** An MPI function, which is always a leaf. */
  readonly isCall: boolean;
  readonly parent: FlameNode | null;
  readonly children: Map<string, FlameNode>;
  /** Summed over ranks. NaN where unknown. */
  count: number;
  seconds: number;
  waitSeconds: number;
}

export type FlameWeight = "seconds" | "waitSeconds";

/** `from` and `width` are shares of the graph's width. */
export interface FlameBox {
  readonly node: FlameNode;
  readonly depth: number;
  readonly from: number;
  readonly width: number;
}

function emptyNode(name: string, isCall: boolean, parent: FlameNode | null): FlameNode {
  return { name, isCall, parent, children: new Map(), count: 0, seconds: 0, waitSeconds: 0 };
}

function childOf(parent: FlameNode, name: string, isCall: boolean): FlameNode {
  const key = `${+isCall}${name}`;
  const child = parent.children.get(key) ?? emptyNode(name, isCall, parent);
  parent.children.set(key, child);
  return child;
}

/** Leaves out Init and Finalize, as a rank's wall time does. */
export function flameTree({ paths, functions }: Pick<Profile, "paths" | "functions">): FlameNode {
  const root = emptyNode("All MPI calls", false, null);
  const doubtful = new Map<FlameNode, number>();
  for (const path of paths ?? []) {
    const called = functions[path.function];
    if (called.kind === "lifecycle" || !(path.seconds > 0)) continue;
    const callers = path.frames.length > 0 ? path.frames.map(symbolOf) : [unknownPlace];
    const caller = callers.reduceRight((parent, name) => childOf(parent, name, false), root);
    for (let node: FlameNode | null = childOf(caller, called.name, true); node; node = node.parent) {
      node.count += path.count;
      node.seconds += path.seconds;
      if (Number.isNaN(path.waitSeconds)) doubtful.set(node, (doubtful.get(node) ?? 0) + path.seconds);
      else node.waitSeconds += path.waitSeconds;
    }
  }
  for (const [node, seconds] of doubtful)
    node.waitSeconds = waitingUnlessInDoubt(node.waitSeconds, seconds, node.seconds);
  return root;
}

/** `focus` and its callers fill the width. Below it, heavier nodes go left and those under `leastWidth` are left out. */
export function layOutFlame(focus: FlameNode, weight: FlameWeight, leastWidth: number): FlameBox[] {
  const callers: FlameNode[] = [];
  for (let node = focus.parent; node; node = node.parent) callers.unshift(node);
  const boxes = callers.map((node, depth) => ({ node, depth, from: 0, width: 1 }));
  const widthOf = (node: FlameNode): number => (node[weight] || 0) / focus[weight];
  const place = (node: FlameNode, depth: number, from: number): void => {
    const width = widthOf(node);
    if (!(width >= leastWidth)) return;
    boxes.push({ node, depth, from, width });
    let next = from;
    for (const child of [...node.children.values()].sort((a, b) => widthOf(b) - widthOf(a))) {
      place(child, depth + 1, next);
      next += widthOf(child);
    }
  };
  place(focus, callers.length, 0);
  return boxes;
}
