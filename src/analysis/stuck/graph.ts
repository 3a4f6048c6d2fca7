/**
 * Wait-for graphs in which a node needs either all of its targets or any one of them (the AND-OR model).
 *
 * Example: rank 0 receives from rank 1, rank 1 from rank 0, rank 2 from rank 0, and rank 3 from rank 0 or rank 4, which
 * is computing.
 *
 *     1 <-> 0 <- 2        0 <- 3 -> 4  (3 needs any)
 *
 * `neverReleased` starts from the nodes that need nothing. Rank 4 is one, and it releases rank 3. Ranks 0, 1 and 2 are
 * left, so there is a deadlock. `findCycles` then gives [0, 1]: rank 2 is only queued behind them.
 */
import { groupRows, marked, rowsWithKey } from "../../model/lists.ts";

export interface Needs {
  readonly any: boolean;
  /** A node with no targets needs nothing. */
  readonly targets: readonly number[];
}

export const needsNothing: Needs = { any: false, targets: [] };

/** Marks the nodes that stay blocked even if every node that can go on does all that the others need of it. */
function neverReleased(nodes: readonly Needs[]): Uint8Array {
  const [sources, targets]: number[][] = [[], []];
  nodes.forEach((needs, node) => {
    for (const target of needs.targets) sources[targets.push(target) - 1] = node;
  });
  const edgesInto = groupRows(targets, nodes.length);
  const lacking = nodes.map((needs) => (needs.any ? Math.min(1, needs.targets.length) : needs.targets.length));
  const released = [...nodes.keys()].filter((node) => lacking[node] === 0);
  for (const node of released) {
    for (const edge of rowsWithKey(edgesInto, node)) if (--lacking[sources[edge]] === 0) released.push(sources[edge]);
  }
  return Uint8Array.from(lacking, (count) => Number(count > 0));
}

/** Gives the same graph, but with the nodes for which `isFree` holds needing nothing. */
export function releasing(nodes: readonly Needs[], isFree: (node: number) => unknown): Needs[] {
  return nodes.map((needs, node) => (isFree(node) ? needsNothing : needs));
}

/**
 * Finds the cycles that are deadlocks in their own right: each would stay blocked even if all nodes outside it went on.
 * So a cycle that also waits for another one is found, and a node that is only queued behind a cycle is in none.
 */
export function findCycles(nodes: readonly Needs[]): number[][] {
  const blocked = neverReleased(nodes);
  const cycles = blocked.includes(1) ? cyclicComponents(nodes, blocked) : [];
  const cycleOf = new Int32Array(nodes.length).fill(-1);
  for (const [index, cycle] of cycles.entries()) for (const node of cycle) cycleOf[node] = index;
  const hasWayOut = (node: number): boolean =>
    nodes[node].any && nodes[node].targets.some((target) => cycleOf[target] !== cycleOf[node]);
  // A node that another way out would release may take its whole component with it, or only a part.
  if (!cycles.some((cycle) => cycle.some(hasWayOut))) return cycles;
  const inner = releasing(nodes, (node) => cycleOf[node] < 0 || hasWayOut(node));
  return findCycles(
    inner.map(({ any, targets }, node) => ({ any, targets: targets.filter((to) => cycleOf[to] === cycleOf[node]) })),
  );
}

/**
 * Finds the strongly connected components that hold a cycle, among the nodes marked in `within`. This is Tarjan's
 * algorithm, with a stack of its own so that a ring may have any length.
 */
function cyclicComponents(nodes: readonly Needs[], within: Uint8Array): number[][] {
  const [order, lowest, nextTarget] = [0, 0, 0].map(() => new Int32Array(nodes.length));
  const closed = new Uint8Array(nodes.length);
  const open: number[] = [];
  const cycles: number[][] = [];
  let visited = 0;
  const close = (root: number): void => {
    const members = open.splice(open.lastIndexOf(root));
    for (const member of members) closed[member] = 1;
    if (members.length > 1 || nodes[root].targets.includes(root)) cycles.push(members.sort((a, b) => a - b));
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
        if (within[target] && !closed[target]) lowest[node] = Math.min(lowest[node], lowest[target]);
      }
    }
  }
  return cycles;
}

/** Marks the nodes that `starts` lead to, themselves included. */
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

/** Finds a shortest way from `start` back to itself through a node for which `counts` holds; else `[start]`. */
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
