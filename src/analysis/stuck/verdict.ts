/** Decides what is holding a job up, and which ranks are to blame. */

import { ascending, largestOf } from "../../model/lists.ts";
import { type Cycle, likelyCycles } from "./blame.ts";
import { findCycles, reachable, releasing } from "./graph.ts";
import { type JobState, type RankActivity, ranksWhere } from "./job-state.ts";
import type { Verdict } from "./report.ts";

export type Cause =
  | "finished"
  | "deadlock"
  /** It is a deadlock, but only because of the barrier that measured waiting puts before a collective. */
  | "addedBarrier"
  /** Ranks are held by a signal or a debugger. */
  | "stopped"
  /** The job is gone, and the last copy of its staged counters is older than its end. */
  | "staleCopy"
  /** Ranks aborted, exited or died. */
  | "failure"
  /** Ranks are outside MPI, finished or unrecorded while others wait for them. */
  | "absence"
  /** Ranks wait for each other, but one of them polls, has another thread, or may be moving data. */
  | "possibleCycle"
  /** It would be a deadlock had it lasted. */
  | "recentCycle"
  | "none";

export interface Diagnosis {
  readonly verdict: Verdict;
  readonly cause: Cause;
  readonly culprits: readonly number[];
  readonly cycles: readonly Cycle[];
  readonly deadlockSeconds: number | null;
  readonly proven: boolean;
}

/**
 * How long all ranks of a deadlock must be known to have been in their calls at once. Records are read one after
 * another while they change, and a state that lasts this long cannot be a mixture of two moments.
 */
const settleSeconds = 0.5;
/** Slower than any network, so that data which may be moving has had time to arrive. */
const leastBytesPerSecond = 10e6;
/** A shorter wait, or one within twice the longest that its call path has had before, is ordinary. */
const ordinarySeconds = 1;

const plain = { culprits: [], cycles: [], deadlockSeconds: null, proven: false };

export function diagnose(job: JobState): Diagnosis {
  const { snapshot, failures, graph, activities } = job;
  const ended = activities.every(({ state }) => state === "finished" || state === "exited" || state === "unrecorded");
  if (ended && snapshot.ranks.some(Boolean)) return { ...plain, verdict: "finished", cause: "finished" };

  // A proven deadlock lasts for ever, so neither the age of the data nor a stopped rank casts doubt on it.
  const stale = !failures.running && snapshot.ranks.some((state) => state?.stale);
  const stopped = ranksWhere(job, ({ state }) => state === "stopped");
  const requiredCycles = findCycles(graph.required);
  const deadlock = findDeadlock(job, requiredCycles);
  if (deadlock && (deadlock.proven || !(stale || stopped.length > 0))) return deadlock;
  if (stopped.length > 0) return { ...plain, verdict: "waiting", cause: "stopped", culprits: stopped };

  // Killing one rank of a job that already hangs does not make that rank the cause.
  const first = failures.first.filter((rank) => failures.running || !waitsUnusually(job, rank));
  if (first.length > 0) return { ...plain, verdict: "waiting", cause: "failure", culprits: first };

  const waiters = ranksWhere(job, (_, rank) => waitsUnusually(job, rank) || waitsAtTheEnd(job, rank));
  if (stale) return { ...plain, verdict: waiters.length > 0 ? "waiting" : "progressing", cause: "staleCopy" };
  const awaited = reachable(graph.likely, waiters);
  const absent = ranksWhere(job, (_, rank) => awaited[rank] && isAbsent(job, rank));
  if (absent.length > 0) return { ...plain, verdict: "waiting", cause: "absence", culprits: absent };

  if (requiredCycles.some((nodes) => overlapSeconds(job, nodes) < settleSeconds)) {
    return { ...plain, verdict: "progressing", cause: "recentCycle" };
  }
  const stalled = [...awaited.keys()].filter((node) => awaited[node]);
  const cycles = likelyCycles(job, stalled).filter(({ nodes }) => overlapSeconds(job, nodes) >= ordinarySeconds);
  if (cycles.length === 0) return { ...plain, verdict: "progressing", cause: "none" };
  return waiters.some((rank) => activities[rank].state === "blocked")
    ? { ...plain, verdict: "waiting", cause: "possibleCycle", culprits: culpritsOf(cycles), cycles }
    : { ...plain, verdict: "progressing", cause: "possibleCycle", cycles };
}

/** `all` are the cycles of the `required` graph. Those that have not lasted long enough to be sure of are left out. */
function findDeadlock(job: JobState, all: number[][]): Diagnosis | null {
  const { required, doubtful, heldByAddedBarrier } = job.graph;
  const lasting = (cycles: number[][]): number[][] =>
    cycles.filter((nodes) => overlapSeconds(job, nodes) >= patienceSeconds(job, nodes));
  const without = (ranks: Set<number>): number[][] =>
    lasting(ranks.size > 0 ? findCycles(releasing(required, (node) => ranks.has(node))) : all);
  if (all.length === 0) return null;
  const proven = without(doubtful);
  const found = [...lasting(all), ...proven];
  // A cycle through an added barrier is blamed on that barrier, unless the program has a deadlock of its own.
  const own = heldByAddedBarrier.size > 0 ? without(heldByAddedBarrier) : found;
  const cycles = likelyCycles(job, (own.length > 0 ? own : found).flat());
  if (cycles.length === 0) return null;
  return {
    verdict: "deadlock",
    cause: own.length > 0 ? "deadlock" : "addedBarrier",
    culprits: own.length > 0 ? culpritsOf(cycles) : [],
    cycles,
    deadlockSeconds: largestOf(proven.length > 0 ? proven : found, (nodes) => overlapSeconds(job, nodes)),
    proven: proven.length > 0,
  };
}

/** For how long the ranks among `nodes` are known to have been where they are, all at once. */
function overlapSeconds({ snapshot }: JobState, nodes: readonly number[]): number {
  let [from, until] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  for (const node of nodes) {
    const state = snapshot.ranks[node];
    until = Math.min(until, state?.seenUntil ?? until);
    for (const thread of state?.threads ?? []) from = Math.max(from, thread.since);
  }
  return until - from;
}

function patienceSeconds({ graph }: JobState, nodes: readonly number[]): number {
  const doubtful = nodes.filter((node) => graph.doubtful.has(node));
  const bytes = largestOf(doubtful, (rank) => graph.matching.movingBytes[rank]);
  return settleSeconds + bytes / leastBytesPerSecond;
}

export function lastsUnusually({ thread, seconds }: RankActivity): boolean {
  return thread !== undefined && seconds >= Math.max(ordinarySeconds, 2 * thread.longestSeconds);
}

function waitsUnusually(job: JobState, rank: number): boolean {
  return lastsUnusually(job.activities[rank]) && !waitsForNobody(job, rank);
}

/** A rank that polls for a message from any source is most likely working between its polls. */
function waitsForNobody({ graph, activities }: JobState, rank: number): boolean {
  const { targets } = graph.likely[rank];
  if (activities[rank].state !== "polling") return targets.length === 0;
  return targets.every((node) => node >= activities.length && !graph.collectives.has(node));
}

/** A launcher may end the job within milliseconds of a crash, which leaves no time for a wait to become unusual. */
function waitsAtTheEnd({ snapshot, failures, activities }: JobState, rank: number): boolean {
  const { state, thread, seconds } = activities[rank];
  if (failures.running || state !== "blocked" || !thread) return false;
  return snapshot.crashSignal !== null || seconds >= 2 * thread.longestSeconds;
}

/** Whether the rank waits for nobody and is not about to do anything for those that wait for it. */
function isAbsent(job: JobState, rank: number): boolean {
  const { state, seconds } = job.activities[rank];
  if (state === "communicating" || !waitsForNobody(job, rank)) return false;
  const justMoved = (state === "computing" || state === "polling") && seconds < settleSeconds;
  return !(justMoved && job.failures.running);
}

function culpritsOf(cycles: readonly Cycle[]): number[] {
  return ascending(cycles.flatMap((cycle) => cycle.culprits));
}
