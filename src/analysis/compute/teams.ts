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
/** Threads that take turns may seem to work at once for this share of a run, by the error of sampling. */
const overlapByChance = 0.1;

/** The frames on either side of the outermost call of a threading runtime: the body of a parallel region, and its caller. */
export function parallelRegionOf(frames: readonly Frame[]): { body?: Frame; caller?: Frame } | null {
  const outermost = frames.findLastIndex(isThreadingRuntime);
  if (outermost < 0) return null;
  const body = frames.findLast((frame, at) => at < outermost && !isThreadingRuntime(frame));
  return { body, caller: frames[outermost + 1] };
}

/**
 * Gives a function that tells in the body of which parallel region a stack lies, as a key. At the end of a region the main
 * thread waits in the runtime, and only the caller tells which region that is.
 */
export function regionBodies(stacks: readonly Stack[]): (stack: Stack) => string | undefined {
  // Two regions may start on one line, so their calls are told apart by address.
  const callOf = (frame?: Frame): string => `${frame?.module} ${frame?.offset} ${frame?.line}`;
  const bodyOfCaller = new Map<string, Frame>();
  for (const { frames, mainThread } of stacks) {
    const { body, caller } = parallelRegionOf(frames) ?? {};
    if (mainThread && body) bodyOfCaller.set(callOf(caller), body);
  }
  return ({ frames, mainThread }) => {
    const region = parallelRegionOf(frames);
    const body = region?.body ?? (region && mainThread ? bodyOfCaller.get(callOf(region.caller)) : undefined);
    return body && functionKey(body);
  };
}

/** For each rank, the seconds that threads other than the main one are idle in a threading runtime. */
function idleInRuntime(stackRanks: Samples["stackRanks"], stacks: readonly Stack[], ranks: number): Float64Array {
  const counts = stacks.map((one) => one.state === "idle" && !one.mainThread && one.frames.some(isThreadingRuntime));
  const sums = new Float64Array(ranks);
  const { stack, rank, seconds, length } = stackRanks;
  if (counts.includes(true))
    for (let row = 0; row < length; row++) if (counts[stack[row]]) sums[rank[row]] += seconds[row];
  return sums;
}

/**
 * The rows of the threads that are meant to work. A thread of a threading runtime is, even if it is given next to nothing.
 * Rows do not say whose a thread is, so the runtime's idle time decides how many there are. Say that three threads are
 * each idle for all of 10 s, and that the runtime's stacks hold 20 s: two are the runtime's, and one is a helper.
 */
function memberRows({ threads, stackRanks }: Samples, stacks: readonly Stack[], useful: Float64Array): number[] {
  const { rank, thread, workSeconds, idleSeconds } = threads;
  const unclaimed = idleInRuntime(stackRanks, stacks, useful.length);
  const claim = (row: number): boolean => {
    if (thread[row] !== 0) unclaimed[rank[row]] -= idleSeconds[row] || 0;
    return true;
  };
  const isLong = (seconds: number, row: number): boolean => seconds > leastWorkShare * useful[rank[row]];
  const rows = Array.from({ length: threads.length }, (_, row) => row);
  const works = rows.map((row) => (thread[row] === 0 || isLong(workSeconds[row], row)) && claim(row));
  const isOfRuntime = (row: number): boolean =>
    isLong(workSeconds[row] + idleSeconds[row], row) && unclaimed[rank[row]] > idleSeconds[row] / 2;
  return rows.filter((row) => works[row] || (isOfRuntime(row) && claim(row)));
}

/**
 * Without a threading runtime, the main thread is taken to work in parallel wherever the other threads run the same
 * function. If that is less than half a worker's share, it only hands out the work, and takes turns with the others in place
 * of adding to them. That cannot be if its work and the busiest other thread's take longer than the run.
 */
export function teamsOf(
  samples: Samples,
  stacks: readonly StackWithTellingFrame[],
  { useful, active }: RankTimes,
): Teams {
  const { threads, stackRanks } = samples;
  const secondsOf = (some: readonly Stack[]): number => sumOf(some, ({ seconds }) => seconds);
  const running = stacks.filter(({ state }) => state === "running");
  const plain = running.filter(({ mainThread, frames }) => !mainThread && !parallelRegionOf(frames));
  const shared = new Set(plain.map(({ telling }) => functionKey(telling.frame)));
  const isPlain = secondsOf(plain) > secondsOf(running.filter(({ mainThread }) => !mainThread)) / 2;
  const isParallel = ({ frames, telling }: StackWithTellingFrame): boolean =>
    parallelRegionOf(frames) !== null || (isPlain && shared.has(functionKey(telling.frame)));
  const ofMain = running.filter(({ mainThread }) => mainThread);

  const members = new Int32Array(useful.length);
  const [mainWork, mostOtherWork] = [0, 0].map(() => new Float64Array(useful.length));
  const rows = memberRows(samples, stacks, useful);
  for (const row of rows) {
    const rank = threads.rank[row];
    const work = threads.thread[row] === 0 ? mainWork : mostOtherWork;
    work[rank] = Math.max(work[rank], threads.workSeconds[row] || 0);
    members[rank]++;
  }
  // A source may hold stacks but nothing about threads.
  if (threads.length === 0) for (const rank of stackRanks.rank) members[rank] = 1;
  const mainThreads = sumOf(members, (count) => Number(count > 0));
  const workerSeconds = secondsOf(plain) / (rows.length - mainThreads);
  const onlyHandsOut = isPlain && secondsOf(ofMain.filter(isParallel)) / mainThreads < workerSeconds / 2;
  const takesTurns = (rank: number): boolean =>
    onlyHandsOut && !(mainWork[rank] + mostOtherWork[rank] > (1 + overlapByChance) * active[rank]);
  const sizes = members.map((count, rank) => (count > 1 && takesTurns(rank) ? count - 1 : count));
  return { sizes, isHybrid: sizes.some((size) => size > 1), rows, isParallel };
}
