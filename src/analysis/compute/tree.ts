/** The program from its outermost function down: the call tree of its computing, and the branches of all its time. */
import { cutFrame } from "../../model/frames.ts";
import { ascending, groupBy, heaviestRows, sumOf } from "../../model/lists.ts";
import type { Frame } from "../../model/profile.ts";
import { type CallNode, callTree, selfSeconds } from "../call-tree.ts";
import { functionKey, sourceKey } from "../frame-keys.ts";
import { functionOf, lineOf } from "../names.ts";
import { meanOf } from "../spread.ts";
import { callGraphOf, isNamed } from "../telling.ts";
import { rankTimes } from "../times.ts";
import { computingStacks } from "./functions.ts";
import type { Branch, CallTreeNode, Sampling } from "./results.ts";
import { type ActiveStack, estimateOf, type Sampled, spreadsOf } from "./stacks.ts";

/** A stack's frames, without those that have no name, unless the time is spent in them. */
function namedFrames({ frames, leaf }: ActiveStack): Frame[] {
  return [leaf, ...frames.slice(frames.indexOf(leaf) + 1).filter(isNamed)];
}

/** The `top` costliest nodes of the call tree of computing. They form a tree, since a node includes those under it. */
export function computingTree(sampled: Sampled, top: number): { rows: CallTreeNode[]; total: number } {
  const stacks = computingStacks(sampled);
  const root = callTree(
    stacks.map((stack) => ({
      frames: namedFrames(stack),
      call: null,
      parts: { computing: stack.seconds / sampled.ranks },
    })),
  );
  const under = (parent: CallNode, depth: number): { node: CallNode; parent: CallNode; depth: number }[] =>
    parent.children.flatMap((node) => [{ node, parent, depth }, ...under(node, depth + 1)]);
  const all = under(root, 0);
  const shown = ascending(heaviestRows(all.length, top, (at) => all[at].node.seconds)).map((at) => all[at]);
  const indices = new Map(shown.map(({ node }, index) => [node, index]));
  const groups = shown.map((): ActiveStack[] => []);
  for (const stack of stacks) {
    let node: CallNode | undefined = root;
    for (const frame of namedFrames(stack).reverse()) {
      node = node?.children.find((child) => indices.has(child) && child.key === sourceKey(frame));
      if (node) groups[indices.get(node) ?? -1].push(stack);
    }
  }
  // A stack stays in the last group that holds it, which is that of its deepest node.
  const spreads = spreadsOf(
    sampled,
    groups,
    Int32Array.from(shown, ({ parent }) => indices.get(parent) ?? -1),
  );
  const rows = shown.map(({ node, depth }, index) => ({
    symbol: node.name,
    depth,
    selfSeconds: selfSeconds(node),
    totalSeconds: node.seconds,
    ...estimateOf(sampled, groups[index], spreads[index]),
  }));
  return { rows, total: all.length };
}

/** A chain of named frames, outermost first, and the mean rank's time at its end. */
interface Chain {
  readonly frames: readonly Frame[];
  readonly seconds: number;
}

/** A function is still the trunk of the program while one of its calls takes this share of the time. */
const trunkShare = 0.85;
const leastBranchShare = 0.03;

/**
 * Follows the main thread down from its outermost function, through computing and MPI alike, to where its time divides.
 * A function that is called from two lines there is two branches.
 */
export function branchesOf({ profile, stacks, active }: Sampled): Pick<Sampling, "trunk" | "branches"> {
  // Another tool's timers do not show where the time divides if their callers are unknown.
  const lacksCallers = ({ frames }: ActiveStack): boolean => frames.at(-1)?.symbol === cutFrame.symbol;
  if (profile.samples?.periodSeconds === null && active.some(lacksCallers)) return { trunk: null, branches: [] };
  const times = rankTimes(profile);
  const graph = callGraphOf(profile);
  const chain = (frames: readonly Frame[], seconds: number): Chain => ({
    frames: frames.filter((frame) => isNamed(frame) && graph.isInProgram(frame)).reverse(),
    seconds,
  });
  const calls = (profile.paths ?? []).filter((path) => profile.functions[path.function].kind !== "lifecycle");
  const main = stacks.filter(({ mainThread, seconds }) => mainThread && seconds > 0);
  // Time queued for a CPU is part of the calls' time, but has no samples.
  const toWallTime = meanOf(times.useful) / sumOf(main, ({ seconds }) => seconds) || 1 / times.ranks;
  let chains = [
    ...main.map(({ frames, seconds }) => chain(frames, seconds * toWallTime)),
    ...calls.map(({ frames, seconds }) => chain(frames, seconds / times.ranks)),
  ];
  const whole = sumOf(chains, ({ seconds }) => seconds);
  for (let depth = 0; ; depth++) {
    const calledAt = ({ frames }: Chain): string | null => (depth > 0 ? lineOf(frames[depth - 1]) : null);
    const deeper = chains.filter(({ frames }) => frames.length > depth);
    const groups = [...groupBy(deeper, (one) => `${functionKey(one.frames[depth])}\0${calledAt(one)}`).values()]
      .map((group) => ({ group, seconds: sumOf(group, ({ seconds }) => seconds) }))
      .filter(({ seconds }) => seconds > leastBranchShare * whole)
      .sort((a, b) => b.seconds - a.seconds);
    if (groups.length > 0 && groups[0].seconds >= trunkShare * whole) {
      chains = groups[0].group;
      continue;
    }
    const branches = groups.map(
      ({ group: [first], seconds }): Branch => ({
        symbol: functionOf(first.frames[depth]),
        calledAt: calledAt(first),
        seconds,
        share: seconds / whole,
      }),
    );
    return { trunk: depth > 0 ? functionOf(chains[0].frames[depth - 1]) : null, branches };
  }
}
