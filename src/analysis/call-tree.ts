/**
 * All of a run's time in one tree of functions, outermost caller first. MPI calls are its exact leaves.
 *
 * Example: the stacks `main > step > force` (6 s running) and `main > step > MPI_Wait` (3 s waiting, 1 s moving data) give
 *
 *     main 10 s
 *       step 10 s
 *         force 6 s
 *         MPI_Wait 4 s
 */

import { groupBy, sumOf } from "../model/lists.ts";
import type { Frame, Profile } from "../model/profile.ts";
import { baseName, functionOf, unknownPlace } from "./names.ts";
import { rankTimes } from "./times.ts";

export const timeKinds = ["computing", "blocked", "idle", "waiting", "moving", "file"] as const;
export type TimeKind = (typeof timeKinds)[number];

/** The time in some stacks, on the mean rank and with its threads summed. */
export interface TimeTotal {
  seconds: number;
  /** The parts of `seconds`. Time in MPI whose waiting is unknown counts as `moving`, and also as `unsplitSeconds`. */
  readonly parts: Record<TimeKind, number>;
  unsplitSeconds: number;
  /** The seconds in the profile that this one is compared with, and 0 if there is none. */
  baselineSeconds: number;
}

/** A function under one chain of callers. Its time includes that of the functions that it called. */
export interface CallNode extends TimeTotal {
  /** Tells it from its siblings, also across runs. */
  readonly key: string;
  /** The short name, with as much of its namespace as tells it from other functions. */
  name: string;
  /** The whole symbol and its file, where they are known. */
  readonly symbol: string | null;
  readonly file: string | null;
  /** It is an MPI function, which is always a leaf. */
  readonly isMpi: boolean;
  /** The costliest first. */
  children: CallNode[];
}

/** The time at the end of one chain of calls, on the mean rank. */
export interface TimedStack {
  /** The innermost frame first. */
  readonly frames: readonly Frame[];
  /** The MPI function that the innermost frame called, if any. */
  readonly call: string | null;
  readonly parts: Partial<Record<TimeKind, number>>;
}

/**
 * The MPI calls and the samples of a profile. Init and Finalize are left out, as they are from a rank's wall time. With
 * the main thread alone, the stacks add up to that wall time.
 */
export function timedStacks(profile: Profile, threads: "main" | "all" = "all"): TimedStack[] {
  const { ranks } = rankTimes(profile);
  const calls = (profile.paths ?? []).flatMap(({ frames, seconds, waitSeconds, function: called }) => {
    const { name, kind } = profile.functions[called];
    if (kind === "lifecycle" || !(seconds > 0)) return [];
    const busy = (seconds - (waitSeconds || 0)) / ranks;
    const parts =
      kind === "file"
        ? { file: busy, waiting: waitSeconds / ranks || 0 }
        : { moving: busy, waiting: waitSeconds / ranks };
    return { frames, call: name, parts };
  });
  const samples = (profile.samples?.stacks ?? [])
    .filter(({ seconds, mainThread }) => seconds > 0 && (mainThread || threads === "all"))
    .map(({ frames, state, seconds }) => ({ frames, call: null, parts: { [kindOfState[state]]: seconds / ranks } }));
  return [...calls, ...samples];
}

const kindOfState = { running: "computing", blocked: "blocked", idle: "idle" } as const;

export function emptyTotal(): TimeTotal {
  const parts = { computing: 0, blocked: 0, idle: 0, waiting: 0, moving: 0, file: 0 };
  return { seconds: 0, parts, unsplitSeconds: 0, baselineSeconds: 0 };
}

export function addTime(total: TimeTotal, stack: TimedStack): void {
  const seconds = secondsOf(stack);
  total.seconds += seconds;
  for (const kind of timeKinds) total.parts[kind] += stack.parts[kind] || 0;
  if (Number.isNaN(stack.parts.waiting)) total.unsplitSeconds += seconds;
}

function emptyNode(key: string, name: string, frame?: Frame): CallNode {
  const [symbol, file] = [frame?.symbol ?? null, frame?.file ?? null];
  return { key, name, symbol, file, isMpi: key === name, ...emptyTotal(), children: [] };
}

/** Equal for the frames of one function, wherever the program was built. */
export function functionKey(frame: Frame | undefined): string {
  return frame?.symbol
    ? `${frame.symbol} ${baseName(frame.file ?? "")}`
    : `${frame?.module}+${frame?.functionOffset ?? frame?.offset}`;
}

/** `ocean::Solver::step` for the short name `Solver::step`, or `init (grid.c)` where there is no namespace to add. */
function longerName({ name, symbol, file }: CallNode): string {
  let plain = symbol ?? "";
  for (let last = ""; plain !== last; plain = plain.replace(/<[^<>]*>/g, "")) last = plain;
  const scope = /[\w:]*$/.exec(plain.slice(0, Math.max(0, plain.indexOf(name))))?.[0];
  return scope ? scope + name : file ? `${name} (${baseName(file)})` : name;
}

/** Merges stacks into a tree. With a `baseline`, each node also gets its seconds there, and the tree has the nodes of both. */
export function callTree(stacks: readonly TimedStack[], baseline: readonly TimedStack[] = []): CallNode {
  const root = emptyNode("", "All");
  const index = new Map<CallNode, Map<string, CallNode>>([[root, new Map()]]);
  const childOf = (parent: CallNode, key: string, make: () => CallNode): CallNode => {
    const found = index.get(parent)?.get(key);
    if (found) return found;
    const child = make();
    parent.children.push(child);
    index.set(child, new Map()).get(parent)?.set(key, child);
    return child;
  };
  const nodesOf = ({ frames, call }: TimedStack): CallNode[] => {
    const nodes = [root];
    for (const frame of frames.length > 0 ? frames.slice(-mostDepth).reverse() : [undefined]) {
      const key = functionKey(frame);
      nodes.push(
        childOf(nodes[nodes.length - 1], key, () => emptyNode(key, frame ? functionOf(frame) : unknownPlace, frame)),
      );
    }
    return call === null ? nodes : [...nodes, childOf(nodes[nodes.length - 1], call, () => emptyNode(call, call))];
  };
  for (const stack of stacks) for (const node of nodesOf(stack)) addTime(node, stack);
  for (const stack of baseline) for (const node of nodesOf(stack)) node.baselineSeconds += secondsOf(stack);
  for (const node of index.keys()) node.children.sort((a, b) => largerSeconds(b) - largerSeconds(a));
  for (const namesakes of groupBy(index.keys(), ({ name }) => name).values()) {
    if (new Set(namesakes.map(longerName)).size === 1) continue;
    for (const node of namesakes) node.name = longerName(node);
  }
  return root;
}

/** A deeper stack keeps its outer frames. */
const mostDepth = 256;

export function secondsOf({ parts }: TimedStack): number {
  return sumOf(timeKinds, (kind) => parts[kind] || 0);
}

export function largerSeconds({ seconds, baselineSeconds }: TimeTotal): number {
  return Math.max(seconds, baselineSeconds);
}

/** The time in a function itself, without those that it called. */
export function selfSeconds({ seconds, children }: CallNode): number {
  return Math.max(0, seconds - sumOf(children, (child) => child.seconds));
}

/** A copy without the nodes that hold less than `leastSeconds`, both in the tree and in its baseline. */
export function pruned(node: CallNode, leastSeconds: number): CallNode {
  const kept = node.children.filter((child) => largerSeconds(child) >= leastSeconds);
  return { ...node, children: kept.map((child) => pruned(child, leastSeconds)) };
}
