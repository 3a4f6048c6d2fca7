/** Wait-for graphs in which a node needs all of its targets, or any one. Everything here is linear in their size. */
import { groupRows, marked, rowsWithKey, sumOf } from "../../model/lists.ts";

export interface Needs {
  readonly any: boolean;
  /** A node with no targets needs nothing. */
  readonly targets: readonly number[];
}

export const needsNothing: Needs = { any: false, targets: [] };

/** 1 for each node that stays blocked even if every node that can go on does all that others need of it. */
export function neverReleased(nodes: readonly Needs[]): Uint8Array {
  const edges = sumOf(nodes, (needs) => needs.targets.length);
  const [sources, targets] = [new Int32Array(edges), new Int32Array(edges)];
  let filled = 0;
  const released: number[] = [];
  const lacking = new Int32Array(nodes.length);
  nodes.forEach((needs, node) => {
    lacking[node] = needs.any ? Math.min(1, needs.targets.length) : needs.targets.length;
    if (lacking[node] === 0) released.push(node);
    for (const target of needs.targets) {
      sources[filled] = node;
      targets[filled++] = target;
    }
  });
  const edgesInto = groupRows(targets, nodes.length);
  const blocked = new Uint8Array(nodes.length).fill(1);
  for (const node of released) {
    blocked[node] = 0;
    for (const edge of rowsWithKey(edgesInto, node)) if (--lacking[sources[edge]] === 0) released.push(sources[edge]);
  }
  return blocked;
}

/**
 * The knots among the nodes marked in `within`: sets in which each leads to every other and none leads out. Whoever is
 * merely queued behind a cycle is in none. This is Tarjan's search, with a stack of its own for rings of any length.
 */
export function findKnots(nodes: readonly Needs[], within: Uint8Array): number[][] {
  const [order, lowest, nextTarget] = [0, 0, 0].map(() => new Int32Array(nodes.length));
  const closed = new Uint8Array(nodes.length);
  const leadsOut = new Uint8Array(nodes.length);
  const open: number[] = [];
  const knots: number[][] = [];
  let visited = 0;
  const close = (root: number): void => {
    const members = open.splice(open.lastIndexOf(root));
    for (const member of members) closed[member] = 1;
    const cyclic = members.length > 1 || nodes[root].targets.includes(root);
    if (cyclic && !members.some((member) => leadsOut[member])) knots.push(members.sort((a, b) => a - b));
  };
  for (let start = 0; start < nodes.length; start++) {
    const trail = within[start] && !order[start] ? [start] : [];
    while (trail.length > 0) {
      const node = trail[trail.length - 1];
      if (!order[node]) {
        order[node] = lowest[node] = ++visited;
        open.push(node);
      }
      const target = nodes[node].targets[nextTarget[node]];
      if (target === undefined) {
        trail.pop();
        if (lowest[node] === order[node]) close(node);
      } else if (within[target] && !order[target]) {
        trail.push(target);
      } else {
        nextTarget[node]++;
        if (closed[target]) leadsOut[node] = 1;
        else if (within[target]) lowest[node] = Math.min(lowest[node], lowest[target]);
      }
    }
  }
  return knots;
}

/** 1 for each node that `starts` lead to, themselves included. */
export function reachable(nodes: readonly Needs[], starts: readonly number[]): Uint8Array {
  const reached = marked(nodes.length, starts);
  const queue = [...starts];
  for (const node of queue) {
    for (const target of nodes[node].targets) {
      if (!reached[target]) queue.push(target);
      reached[target] = 1;
    }
  }
  return reached;
}

/** A shortest way from `start` back to itself that passes a node of which `counts` is true, if there is one. */
export function cycleThrough(nodes: readonly Needs[], start: number, counts: (node: number) => boolean): number[] {
  const before = new Map<number, number>();
  const passed = new Set<number>();
  const queue = [start];
  for (const node of queue) {
    if (passed.has(node) && nodes[node].targets.includes(start)) {
      const cycle = [node];
      for (let at = before.get(node); at !== undefined; at = before.get(at)) cycle.push(at);
      return cycle.reverse();
    }
    for (const target of nodes[node].targets) {
      if (target === start || before.has(target)) continue;
      before.set(target, node);
      if (passed.has(node) || counts(target)) passed.add(target);
      queue.push(target);
    }
  }
  return [start];
}
