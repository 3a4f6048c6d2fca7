/** Chooses the ranks to blame for a cycle of the wait-for graph. */
import { ascending, marked } from "../../model/lists.ts";
import type { PendingCollective } from "./collectives.ts";
import { findCycles, releasing } from "./graph.ts";
import { type JobState, ranksAmong } from "./job-state.ts";
import { envelopeOf } from "./messages.ts";

/** Ranks that wait for each other. */
export interface Cycle {
  /** Its nodes of the wait-for graph, ascending: ranks, and the shared nodes that waits.ts describes. */
  readonly nodes: readonly number[];
  readonly culprits: readonly number[];
  /** The collective that the culprits have not joined, if that explains the cycle best. */
  readonly collective: PendingCollective | null;
}

/** The most stuck collectives that are looked for within one cycle. */
const mostCollectives = 16;

/**
 * Finds the cycles among some nodes, in the order of their first culprits.
 *
 * Two deadlocks can share one cycle. Say that one rank of each of two rows skips its row's collective, and both wait in a
 * barrier of the world. So once a collective has been blamed, the search is repeated as if that one had completed.
 */
export function likelyCycles(job: JobState, nodes: readonly number[]): Cycle[] {
  const { likely, collectives } = job.graph;
  const blamed = new Set<number>();
  const found: Cycle[] = [];
  for (let round = 0, left = nodes; round < mostCollectives && left.length > 0; round++) {
    const within = marked(likely.length, left);
    const cycles = findCycles(releasing(likely, (node) => !within[node])).map((members) => blame(job, members));
    for (const cycle of cycles.filter(({ culprits }) => culprits.some((rank) => !blamed.has(rank)))) {
      found.push(cycle);
      for (const rank of cycle.culprits) blamed.add(rank);
    }
    left = cycles.flatMap(({ nodes: members, collective }) =>
      collective ? members.filter((node) => collectives.get(node) !== collective) : [],
    );
  }
  return found.sort((a, b) => a.culprits[0] - b.culprits[0]);
}

/**
 * Of the collectives in a cycle, the one that lacks the fewest ranks is taken to be right, and the ranks that it lacks
 * are blamed.
 */
function blame(job: JobState, nodes: readonly number[]): Cycle {
  const { graph, snapshot } = job;
  const ranks = ranksAmong(job, nodes);
  const collectives = nodes.flatMap((node) => graph.collectives.get(node) ?? []);
  const [collective] = collectives.toSorted(
    (a, b) => a.missing.length - b.missing.length || Number(a.finalize) - Number(b.finalize),
  );
  if (!collective) return { nodes, culprits: ranks, collective: null };
  const inside = new Set(nodes);
  const inAnotherCollective = (rank: number): boolean =>
    graph.likely[rank].targets.some((node) => inside.has(node) && graph.collectives.has(node));
  const missing = collective.missing.filter((rank) => inside.has(rank) || inAnotherCollective(rank));
  if (missing.length === 0) return { nodes, culprits: ranks, collective: null };
  if (collective.finalize && collectives.length === 1) {
    // Some ranks wait for messages from ranks that are in MPI_Finalize. Either side may be wrong, and the smaller one
    // is blamed.
    const done = ranks.filter((rank) => snapshot.ranks[rank]?.stage === "finalizing");
    if (done.length <= missing.length)
      return { nodes, culprits: done.length < missing.length ? done : ranks, collective: null };
  }
  const senders = missing.flatMap((rank) => nearSenders(job, rank)).filter((rank) => inside.has(rank));
  if (senders.length > 0) return { nodes, culprits: ascending([...missing, ...senders]), collective: null };
  return { nodes, culprits: ascending(missing), collective };
}

/** Lists the ranks that `rank` waits to hear from, and that have sent it something else. */
function nearSenders({ snapshot, graph }: JobState, rank: number): number[] {
  const awaited = new Set(graph.likely[rank].targets);
  return (graph.matching.unexpected.get(rank) ?? [])
    .map((message) => envelopeOf(snapshot, message).rank)
    .filter((from) => awaited.has(from));
}
