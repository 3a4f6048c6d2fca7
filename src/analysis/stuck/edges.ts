/**
 * Gives the wait-for graph as reports show it: between ranks, and between the sets of ranks that groups.ts gathers. The
 * shared nodes of waits.ts, which stand for collectives and wildcards, are replaced by the ranks behind them.
 */
import { ascending, groupBy } from "../../model/lists.ts";
import type { Cycle } from "./blame.ts";
import type { JobState } from "./job-state.ts";
import { mostWaitsFor, type StuckRank, type WaitEdge } from "./report.ts";

/** Lists whom each rank waits for. The ranks behind shared nodes are gathered once, however many ranks wait for them. */
export function listAwaited({ graph, activities }: JobState): Pick<StuckRank, "waitsFor" | "waitsForCount">[] {
  const size = activities.length;
  const gathered = new Map<string, { all: Set<number>; lowest: number[] }>();
  return activities.map((_, rank) => {
    const { targets } = graph.likely[rank];
    const shared = targets.filter((node) => node >= size);
    if (!gathered.has(`${shared}`)) {
      const ranks = ascending(shared.flatMap((node) => graph.likely[node].targets));
      // One more is kept than is listed, in case the waiting rank is among them.
      gathered.set(`${shared}`, { all: new Set(ranks), lowest: ranks.slice(0, mostWaitsFor + 1) });
    }
    const { all, lowest } = gathered.get(`${shared}`) as { all: Set<number>; lowest: number[] };
    const direct = targets.filter((node) => node < size && !all.has(node));
    const listed = direct.concat(lowest.filter((other) => other !== rank)).sort((a, b) => a - b);
    return { waitsFor: listed.slice(0, mostWaitsFor), waitsForCount: direct.length + all.size - Number(all.has(rank)) };
  });
}

/** `groupOf` gives each rank's group. */
export function linkGroups({ graph, activities }: JobState, groupOf: Int32Array, cycles: readonly Cycle[]): WaitEdge[] {
  const size = activities.length;
  const cycleOf = new Int32Array(graph.likely.length).fill(-1);
  // One cycle may lie inside another, and then the larger counts.
  for (const [index, { nodes }] of cycles.toSorted((a, b) => a.nodes.length - b.nodes.length).entries())
    for (const node of nodes) cycleOf[node] = index;
  const together = (a: number, b: number): boolean => cycleOf[a] >= 0 && cycleOf[a] === cycleOf[b];
  // Two ranks of each group stand for it, so that one is left when the other is the waiting rank.
  const samples = graph.likely.slice(size).map(({ targets }, index) => {
    const alike = groupBy(targets, (rank) => `${groupOf[rank]} ${together(size + index, rank)}`);
    const sample = [...alike.values()].flatMap((ranks) => ranks.slice(0, 2));
    return sample.sort((a, b) => groupOf[a] - groupOf[b]).slice(0, mostWaitsFor);
  });
  const edges = new Map<number, WaitEdge>();
  const link = (rank: number, target: number, any: boolean, inCycle: boolean): void => {
    const [from, to] = [groupOf[rank], groupOf[target]];
    const old = edges.get(from * size + to);
    const needs = any && old?.needs !== "all" ? "any" : "all";
    if (old?.needs === needs && (old.inCycle || !inCycle)) return;
    edges.set(from * size + to, { from, to, needs, inCycle: inCycle || (old?.inCycle ?? false) });
  };
  graph.likely.slice(0, size).forEach(({ any, targets }, rank) => {
    const choice = any && targets.length > 1;
    for (const node of targets) {
      if (node < size) link(rank, node, choice, together(rank, node));
      for (const other of node < size ? [] : samples[node - size].filter((one) => one !== rank))
        link(rank, other, choice || graph.likely[node].any, together(rank, node) && together(node, other));
    }
  });
  return [...edges.values()].sort((a, b) => a.from - b.from || a.to - b.to);
}
