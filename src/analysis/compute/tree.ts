/** The program from its outermost function down: the call tree of its computing, and the branches of all its time. */
import { groupBy, heaviestRows, sumOf } from "../../model/lists.ts";
import type { Frame } from "../../model/profile.ts";
import type { Listing } from "../breakdown.ts";
import { functionKey } from "../frame-keys.ts";
import { functionOf, lineOf } from "../names.ts";
import { isNamed } from "../telling.ts";
import { rankTimes } from "../times.ts";
import { computingStacks } from "./functions.ts";
import type { Branch, CallTreeNode, Sampling } from "./results.ts";
import { type ActiveStack, estimateOf, type Sampled, spreadsOf } from "./stacks.ts";

interface Node {
  readonly frame: Frame;
  readonly parent: Node | null;
  readonly depth: number;
  readonly children: Map<string, Node>;
  /** The stacks that pass through it. */
  readonly stacks: ActiveStack[];
  seconds: number;
  selfSeconds: number;
}

/** A stack's functions, outermost first. Frames without a name are left out, unless the time is spent in them. */
function chainOf({ frames, leaf }: ActiveStack): Frame[] {
  return [leaf, ...frames.slice(frames.indexOf(leaf) + 1).filter(isNamed)].reverse();
}

/** All nodes, each after its parent. */
function nodesOf(stacks: readonly ActiveStack[]): Node[] {
  const nodes: Node[] = [];
  const roots = new Map<string, Node>();
  for (const stack of stacks) {
    let parent: Node | null = null;
    for (const [depth, frame] of chainOf(stack).entries()) {
      const siblings: Map<string, Node> = parent?.children ?? roots;
      let node = siblings.get(functionKey(frame));
      if (!node) {
        node = { frame, parent, depth, children: new Map(), stacks: [], seconds: 0, selfSeconds: 0 };
        siblings.set(functionKey(frame), node);
        nodes.push(node);
      }
      node.stacks.push(stack);
      node.seconds += stack.seconds;
      parent = node;
    }
    if (parent) parent.selfSeconds += stack.seconds;
  }
  return nodes;
}

/** The `top` costliest nodes. They form a tree, since a node costs at least as much as any node under it. */
export function callTree(sampled: Sampled, top: number): Listing<CallTreeNode> {
  const nodes = nodesOf(computingStacks(sampled));
  const costliest = heaviestRows(nodes.length, top, (at) => nodes[at].seconds).map((at) => nodes[at]);
  const childrenOf = groupBy(costliest, ({ parent }) => parent);
  const under = (parent: Node | null): Node[] => (childrenOf.get(parent) ?? []).flatMap((node) => [node, ...under(node)]);
  const shown = under(null);
  const indices = new Map<Node | null, number>(shown.map((node, index) => [node, index]));
  // A stack stays in the last group that names it, which is its deepest node.
  const spreads = spreadsOf(
    sampled,
    shown.map(({ stacks }) => stacks),
    Int32Array.from(shown, ({ parent }) => indices.get(parent) ?? -1),
  );
  const rows = shown.map(({ frame, depth, stacks, seconds, selfSeconds }, index) => ({
    symbol: functionOf(frame),
    module: frame.module,
    depth,
    selfSeconds: selfSeconds / sampled.ranks,
    totalSeconds: seconds / sampled.ranks,
    ...estimateOf(sampled, stacks, spreads[index]),
  }));
  return { rows, total: nodes.length };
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
export function branchesOf({ profile, active, ranks }: Sampled): Pick<Sampling, "trunk" | "branches"> {
  const times = rankTimes(profile);
  const chain = (frames: readonly Frame[], seconds: number): Chain => ({
    frames: frames.filter(isNamed).reverse(),
    seconds,
  });
  const calls = (profile.paths ?? []).filter((path) => profile.functions[path.function].kind !== "lifecycle");
  const main = active.filter(({ mainThread }) => mainThread);
  let chains = [
    ...main.map(({ frames, seconds }) => chain(frames, seconds / ranks)),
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
