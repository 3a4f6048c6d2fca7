/** Decides what is holding a job up, and whose doing it is. */

import { ascending, largestOf, marked } from "../../model/lists.ts";
import type { Watch } from "../../model/progress.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Party } from "./collectives.ts";
import { type Fates, findFates } from "./fates.ts";
import { findKnots, neverReleased, reachable } from "./graph.ts";
import { envelopeOf } from "./messages.ts";
import type { Verdict } from "./report.ts";
import { findStandings, type Standing } from "./standing.ts";
import { buildWaitGraph, type WaitGraph } from "./waits.ts";

/** Everything that is known before a verdict. */
export interface Scene {
  readonly snapshot: Snapshot;
  readonly fates: Fates;
  readonly graph: WaitGraph;
  readonly standings: readonly Standing[];
}

/** Ranks that wait for each other. */
export interface Knot {
  /** Ranks and shared nodes, ascending. */
  readonly nodes: readonly number[];
  readonly culprits: readonly number[];
  /** The collective that the culprits have not joined, if that is the best way to put it. */
  readonly party: Party | null;
}

export type Cause =
  | "finished"
  | "deadlock"
  /** Ranks aborted, exited or died. */
  | "failure"
  /** Ranks are outside MPI, finished or unrecorded while others wait for them. */
  | "absence"
  /** Ranks wait for each other, but one of them polls, has another thread, or may be moving data. */
  | "looseKnot"
  /** It would be a deadlock had it lasted. */
  | "youngKnot"
  | "none";

export interface Diagnosis {
  readonly verdict: Verdict;
  readonly cause: Cause;
  readonly culprits: readonly number[];
  readonly knots: readonly Knot[];
  readonly deadlockSeconds: number | null;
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

export async function surveyScene(snapshot: Snapshot, watch: Watch): Promise<Scene> {
  const fates = findFates(snapshot);
  const graph = await buildWaitGraph(snapshot, fates.failed, watch);
  return { snapshot, fates, graph, standings: findStandings(snapshot, fates, graph) };
}

export function diagnose(scene: Scene): Diagnosis {
  const { snapshot, fates, graph, standings } = scene;
  const plain = { culprits: [], knots: [], deadlockSeconds: null };
  const ended = standings.every(({ state }) => state === "finished" || state === "exited" || state === "unrecorded");
  if (ended && snapshot.ranks.some(Boolean)) return { ...plain, verdict: "finished", cause: "finished" };

  const sureKnots = findKnots(graph.sure, neverReleased(graph.sure));
  const settled = sureKnots.filter((nodes) => overlapSeconds(scene, nodes) >= patienceSeconds(scene, nodes));
  if (settled.length > 0) {
    const knots = likelyKnots(scene, marked(graph.sure.length, settled.flat()));
    const deadlockSeconds = largestOf(settled, (nodes) => overlapSeconds(scene, nodes));
    return { verdict: "deadlock", cause: "deadlock", culprits: culpritsOf(knots), knots, deadlockSeconds };
  }

  // Killing one rank of a job that already hangs does not make that rank the cause.
  const failures = fates.first.filter((rank) => fates.running || !waitsUnusually(scene, rank));
  if (failures.length > 0) return { ...plain, verdict: "waiting", cause: "failure", culprits: failures };

  const waiters = [...standings.keys()].filter((rank) => waitsUnusually(scene, rank) || waitsAtTheEnd(scene, rank));
  const awaited = reachable(graph.likely, waiters);
  const absent = [...standings.keys()].filter((rank) => awaited[rank] && isAbsent(scene, rank));
  if (absent.length > 0) return { ...plain, verdict: "waiting", cause: "absence", culprits: absent };

  if (sureKnots.some((nodes) => overlapSeconds(scene, nodes) < settleSeconds)) {
    return { ...plain, verdict: "progressing", cause: "youngKnot" };
  }
  const stalled = neverReleased(graph.likely).map((blocked, node) => blocked & awaited[node]);
  const knots = likelyKnots(scene, stalled).filter(({ nodes }) => overlapSeconds(scene, nodes) >= ordinarySeconds);
  if (knots.length === 0) return { ...plain, verdict: "progressing", cause: "none" };
  return waiters.some((rank) => standings[rank].state === "blocked")
    ? { ...plain, verdict: "waiting", cause: "looseKnot", culprits: culpritsOf(knots), knots }
    : { ...plain, verdict: "progressing", cause: "looseKnot", knots };
}

/** For how long the ranks among `nodes` are known to have been where they are, all at once. */
function overlapSeconds({ snapshot }: Scene, nodes: readonly number[]): number {
  let [from, until] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  for (const node of nodes) {
    const state = snapshot.ranks[node];
    until = Math.min(until, state?.seenUntil ?? until);
    for (const thread of state?.threads ?? []) from = Math.max(from, thread.since);
  }
  return until - from;
}

function patienceSeconds({ graph }: Scene, nodes: readonly number[]): number {
  const doubtful = nodes.filter((node) => graph.doubtful[node]);
  const bytes = largestOf(doubtful, (rank) => graph.matching.movingBytes[rank]);
  return settleSeconds + bytes / leastBytesPerSecond;
}

export function lastsUnusually({ thread, seconds }: Standing): boolean {
  return thread !== undefined && seconds >= Math.max(ordinarySeconds, 2 * thread.longestSeconds);
}

function waitsUnusually(scene: Scene, rank: number): boolean {
  return lastsUnusually(scene.standings[rank]) && !waitsForNobody(scene, rank);
}

/** Whoever polls for a message from anybody is most likely working. */
function waitsForNobody({ graph, standings }: Scene, rank: number): boolean {
  const { targets } = graph.likely[rank];
  if (standings[rank].state !== "polling") return targets.length === 0;
  return targets.every((node) => node >= standings.length && !graph.parties.has(node));
}

/** A launcher may end the job within milliseconds of a crash, which leaves no time for a wait to become unusual. */
function waitsAtTheEnd({ snapshot, fates, standings }: Scene, rank: number): boolean {
  const { state, thread, seconds } = standings[rank];
  if (fates.running || state !== "blocked" || !thread) return false;
  return snapshot.crashSignal !== null || seconds >= 2 * thread.longestSeconds;
}

/** Whether the rank waits for nobody and is not about to do anything for those that wait for it. */
function isAbsent(scene: Scene, rank: number): boolean {
  const { state, seconds } = scene.standings[rank];
  if (state === "communicating" || !waitsForNobody(scene, rank)) return false;
  const justMoved = (state === "computing" || state === "polling") && seconds < settleSeconds;
  return !(justMoved && scene.fates.running);
}

function likelyKnots(scene: Scene, within: Uint8Array): Knot[] {
  return findKnots(scene.graph.likely, within)
    .map((nodes) => blame(scene, nodes))
    .sort((a, b) => a.culprits[0] - b.culprits[0]);
}

/** Of the collectives in a knot, the one that lacks the fewest ranks is taken to be the one that was meant. */
function blame(scene: Scene, nodes: readonly number[]): Knot {
  const { graph, snapshot } = scene;
  const ranks = nodes.filter((node) => node < snapshot.ranks.length);
  const parties = nodes.flatMap((node) => graph.parties.get(node) ?? []);
  const [party] = parties.toSorted(
    (a, b) => a.missing.length - b.missing.length || Number(a.finalize) - Number(b.finalize),
  );
  if (!party) return { nodes, culprits: ranks, party: null };
  const inside = new Set(nodes);
  const inAnotherParty = (rank: number): boolean =>
    graph.likely[rank].targets.some((node) => inside.has(node) && graph.parties.has(node));
  const missing = party.missing.filter((rank) => inside.has(rank) || inAnotherParty(rank));
  if (missing.length === 0) return { nodes, culprits: ranks, party: null };
  if (party.finalize && parties.length === 1) {
    // Messages are awaited from ranks that are done: either side may be wrong, and the smaller explains it.
    const done = ranks.filter((rank) => snapshot.ranks[rank]?.stage === "finalizing");
    if (done.length <= missing.length)
      return { nodes, culprits: done.length < missing.length ? done : ranks, party: null };
  }
  const senders = missing.flatMap((rank) => nearSenders(scene, rank)).filter((rank) => inside.has(rank));
  if (senders.length > 0) return { nodes, culprits: ascending([...missing, ...senders]), party: null };
  return { nodes, culprits: ascending(missing), party };
}

/** Those that `rank` waits to hear from, and that have sent it something else. */
function nearSenders({ snapshot, graph }: Scene, rank: number): number[] {
  const awaited = new Set(graph.likely[rank].targets);
  return (graph.matching.strays.get(rank) ?? [])
    .map((message) => envelopeOf(snapshot, message).rank)
    .filter((from) => awaited.has(from));
}

function culpritsOf(knots: readonly Knot[]): number[] {
  return ascending(knots.flatMap((knot) => knot.culprits));
}
