/** The wait-for graph as reports give it: between ranks, and between groups, with the shared nodes taken out. */

import { ascending } from "../../model/lists.ts";
import { mostWaitsFor, type WaitEdge } from "./report.ts";
import type { Knot, Scene } from "./verdict.ts";

export interface Awaited {
  readonly waitsFor: readonly number[];
  readonly waitsForCount: number;
}

const nobody: Awaited = { waitsFor: [], waitsForCount: 0 };

/** For each rank. The ranks behind shared nodes are gathered once, however many wait for them. */
export function listAwaited({ graph, standings }: Scene): Awaited[] {
  const size = standings.length;
  const gathered = new Map<string, Behind>();
  return standings.map((_, rank) => {
    const { targets } = graph.likely[rank];
    if (targets.length === 0) return nobody;
    if (targets.length === 1 && targets[0] < size) return { waitsFor: targets, waitsForCount: 1 };
    const shared = targets.filter((node) => node >= size);
    const key = shared.join();
    const behind = gathered.get(key) ?? gather(shared.flatMap((node) => graph.likely[node].targets));
    gathered.set(key, behind);
    const direct = targets.filter((node) => node < size && !behind.all.has(node));
    if (direct.length === 0 && !behind.all.has(rank)) return behind.awaited;
    return {
      waitsFor: direct
        .concat(behind.lowest.filter((other) => other !== rank))
        .sort((a, b) => a - b)
        .slice(0, mostWaitsFor),
      waitsForCount: direct.length + behind.all.size - Number(behind.all.has(rank)),
    };
  });
}

interface Behind {
  readonly all: ReadonlySet<number>;
  /** One more than are listed, in case the rank that waits is among them. */
  readonly lowest: readonly number[];
  readonly awaited: Awaited;
}

function gather(ranks: readonly number[]): Behind {
  const all = new Set(ranks);
  const lowest = ascending(all).slice(0, mostWaitsFor + 1);
  return { all, lowest, awaited: { waitsFor: lowest.slice(0, mostWaitsFor), waitsForCount: all.size } };
}

/** `groupOf` gives each rank's group. */
export function linkGroups({ graph, standings }: Scene, groupOf: Int32Array, knots: readonly Knot[]): WaitEdge[] {
  const size = standings.length;
  const knotOf = new Int32Array(graph.likely.length).fill(-1);
  for (const [index, { nodes }] of knots.entries()) for (const node of nodes) knotOf[node] = index;
  const together = (a: number, b: number): boolean => knotOf[a] >= 0 && knotOf[a] === knotOf[b];
  const edges = new Map<number, WaitEdge>();
  const link = (rank: number, target: number, any: boolean, inCycle: boolean): void => {
    const [from, to] = [groupOf[rank], groupOf[target]];
    const old = edges.get(from * size + to);
    const needs = any && old?.needs !== "all" ? "any" : "all";
    if (old?.needs === needs && (old.inCycle || !inCycle)) return;
    edges.set(from * size + to, { from, to, needs, inCycle: inCycle || (old?.inCycle ?? false) });
  };
  const samples = new Map<number, number[]>();
  for (let rank = 0; rank < size; rank++) {
    const { any, targets } = graph.likely[rank];
    const choice = any && targets.length > 1;
    for (const node of targets) {
      if (node < size) {
        link(rank, node, choice, together(rank, node));
        continue;
      }
      const shared = graph.likely[node];
      if (!samples.has(node))
        samples.set(
          node,
          sampleGroups(shared.targets, groupOf, (other) => together(node, other)),
        );
      for (const other of samples.get(node) ?? []) {
        if (other !== rank) link(rank, other, choice || shared.any, together(rank, node) && together(node, other));
      }
    }
  }
  return [...edges.values()].sort((a, b) => a.from - b.from || a.to - b.to);
}

/** Two of `ranks` for each group and side of the knot, so that one is left when the waiting rank is among them. */
function sampleGroups(ranks: readonly number[], groupOf: Int32Array, inKnot: (rank: number) => boolean): number[] {
  const taken = new Map<number, number>();
  const sample = ranks.filter((rank) => {
    const key = 2 * groupOf[rank] + Number(inKnot(rank));
    taken.set(key, (taken.get(key) ?? 0) + 1);
    return (taken.get(key) ?? 0) <= 2;
  });
  return sample.sort((a, b) => groupOf[a] - groupOf[b]).slice(0, mostWaitsFor);
}
