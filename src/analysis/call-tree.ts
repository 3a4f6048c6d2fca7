/**
 * All of a run's time in one tree of functions, outermost caller first. MPI calls are exact, and samples are estimates.
 *
 * Example: the stacks `main > step > force` (6 s running) and `main > step > MPI_Wait` (3 s waiting, 1 s moving data) give
 *
 *     main 10 s
 *       step 10 s
 *         force 6 s
 *         MPI_Wait 4 s
 */

import { cutFrame } from "../model/frames.ts";
import { groupBy, sumOf } from "../model/lists.ts";
import type { Frame, Profile } from "../model/profile.ts";
import { timeBesideComputing } from "./compute/activity.ts";
import { sampledOf } from "./compute/stacks.ts";
import { qualifiedName, sourceKey } from "./frame-keys.ts";
import { baseName, functionOf, unknownPlace } from "./names.ts";
import { originOf } from "./origins.ts";
import { isNamed } from "./telling.ts";
import { rankTimes } from "./times.ts";

export const timeKinds = ["computing", "blocked", "idle", "queued", "waiting", "moving", "file"] as const;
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
  /** One of its frames, which gives the whole symbol and the file. */
  readonly frame: Frame | null;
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
    return { frames: shownFrames(frames), call: name, parts };
  });
  const sampled = sampledOf(profile);
  const samples = (sampled?.stacks ?? [])
    .filter(({ seconds, mainThread }) => seconds > 0 && (mainThread || threads === "all"))
    .map(({ frames, leaf, activity, seconds }) => ({
      frames: shownFrames([leaf, ...frames.slice(frames.indexOf(leaf) + 1)], leaf),
      call: null,
      parts: { [activity === "gpu" ? "blocked" : activity]: seconds / (sampled?.ranks ?? ranks) },
    }));
  return [...calls, ...samples];
}

/**
 * Leaves out the frames that would double the depth of the tree and tell nothing: those of interpreters and threading
 * runtimes, and those without a name that lie between two named functions. The first frame stays if it is a `leaf`.
 */
function shownFrames(frames: readonly Frame[], leaf?: Frame): Frame[] {
  const tells = (frame: Frame): boolean => isNamed(frame) && originOf(frame) !== "system" && frame.symbol !== "main";
  const [inner, outer] = [frames.findIndex(tells), frames.findLastIndex(tells)];
  return frames.filter((frame, at) => {
    if ((at === 0 && frame === leaf) || isNamed(frame) || frame.symbol === cutFrame.symbol) return true;
    return originOf(frame) !== "glue" && (at < inner || at > outer);
  });
}

/** The time outside MPI in which the main thread had no CPU, and so left no samples. */
export function queuedStacks(profile: Profile): TimedStack[] {
  const { queuedSeconds: queued } = timeBesideComputing(profile, rankTimes(profile).useful);
  return queued ? [{ frames: [{ ...cutFrame, symbol: "(queued for a CPU)" }], call: null, parts: { queued } }] : [];
}

export function emptyTotal(): TimeTotal {
  const parts = { computing: 0, blocked: 0, idle: 0, queued: 0, waiting: 0, moving: 0, file: 0 };
  return { seconds: 0, parts, unsplitSeconds: 0, baselineSeconds: 0 };
}

export function addTime(total: TimeTotal, stack: TimedStack): void {
  const seconds = secondsOf(stack);
  total.seconds += seconds;
  for (const kind of timeKinds) total.parts[kind] += stack.parts[kind] || 0;
  if (Number.isNaN(stack.parts.waiting)) total.unsplitSeconds += seconds;
}

function emptyNode(key: string, name: string, frame: Frame | null = null): CallNode {
  return { key, name, frame, isMpi: key === name, ...emptyTotal(), children: [] };
}

/** `ocean::Solver::step` for the short name `Solver::step`, or `init (grid.c)` where there is no namespace to add. */
function longerName({ name, frame }: CallNode): string {
  const qualified = frame?.symbol ? qualifiedName(frame.symbol) : name;
  return qualified === name && frame?.file ? `${name} (${baseName(frame.file)})` : qualified;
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
      const key = frame ? sourceKey(frame) : "?";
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
