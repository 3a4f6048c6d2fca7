/** A rank's team is the set of its threads that share in its work. */
import { sumOf } from "../../model/lists.ts";
import type { Frame } from "../../model/profile.ts";
import type { Samples, Stack } from "../../model/samples.ts";
import { functionKey } from "../frame-keys.ts";
import { isThreadingRuntime } from "../origins.ts";
import type { Telling } from "../telling.ts";
import type { RankTimes } from "../times.ts";

type StackWithTellingFrame = Stack & { readonly telling: Telling };

export interface Teams {
  /** For each rank, how many of its threads are meant to work at once; 0 for a rank without samples. */
  readonly sizes: Int32Array;
  /** Whether that is more than one on any rank. */
  readonly isHybrid: boolean;
  /** The rows of the `threads` table that belong to a team. */
  readonly rows: readonly number[];
  /** Whether a stack of the main thread is part of work that it shares with the others. */
  isParallel(stack: StackWithTellingFrame): boolean;
}

/** A thread that works for less of its rank's time outside MPI is a helper, such as one of an unused pool. */
const leastWorkShare = 0.02;

/** The frames on either side of the outermost call of a threading runtime: the body of a parallel region, and its caller. */
export function parallelRegionOf(frames: readonly Frame[]): { body?: Frame; caller?: Frame } | null {
  const outermost = frames.findLastIndex(isThreadingRuntime);
  if (outermost < 0) return null;
  const body = frames.findLast((frame, at) => at < outermost && !isThreadingRuntime(frame));
  return { body, caller: frames[outermost + 1] };
}

/**
 * Without a threading runtime, the main thread is taken to work in parallel wherever the other threads run the same
 * function. If it hardly ever does, it only hands out the work, and takes turns with the others in place of adding to them.
 */
export function teamsOf(
  { threads, stackRanks }: Samples,
  stacks: readonly StackWithTellingFrame[],
  { useful }: RankTimes,
): Teams {
  const secondsOf = (some: readonly Stack[]): number => sumOf(some, ({ seconds }) => seconds);
  const running = stacks.filter(({ state }) => state === "running");
  const plain = running.filter(({ mainThread, frames }) => !mainThread && !parallelRegionOf(frames));
  const shared = new Set(plain.map(({ telling }) => functionKey(telling.frame)));
  const isPlain = secondsOf(plain) > secondsOf(running.filter(({ mainThread }) => !mainThread)) / 2;
  const isParallel = ({ frames, telling }: StackWithTellingFrame): boolean =>
    parallelRegionOf(frames) !== null || (isPlain && shared.has(functionKey(telling.frame)));
  const ofMain = running.filter(({ mainThread }) => mainThread);
  const onlyHandsOut = isPlain && secondsOf(ofMain.filter(isParallel)) < leastWorkShare * secondsOf(plain);

  const members = new Int32Array(useful.length);
  const rows: number[] = [];
  for (let row = 0; row < threads.length; row++) {
    const rank = threads.rank[row];
    const busy = threads.workSeconds[row] + (threads.idleSeconds[row] || 0);
    if (threads.thread[row] !== 0 && !(busy > leastWorkShare * useful[rank])) continue;
    members[rank]++;
    rows.push(row);
  }
  // A source may hold stacks but nothing about threads.
  if (threads.length === 0) for (const rank of stackRanks.rank) members[rank] = 1;
  const sizes = members.map((count) => (onlyHandsOut && count > 1 ? count - 1 : count));
  return { sizes, isHybrid: sizes.some((size) => size > 1), rows, isParallel };
}
