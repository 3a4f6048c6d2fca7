/**
 * Builds the wait-for graph in two versions. `required` holds only what a call cannot return without, and decides whether
 * there is a deadlock. `likely` is the best guess at who holds a call up, and is what users are shown.
 *
 * Nodes below the job's size are ranks. The others are shared: one for each pending collective, and one for the senders
 * that a communicator's wildcard receives accept. That keeps the graph linear in the number of ranks.
 */
import { distinct } from "../../model/lists.ts";
import { alwaysEagerBytes, eagerLimitBytes } from "../../model/network.ts";
import type { Watch } from "../../model/progress.ts";
import { anyPeer, operationKind, type RankState, type Snapshot, type ThreadState } from "../../model/snapshot.ts";
import { collectiveKey, findCollective, membersOf, needsMissingMember, type PendingCollective } from "./collectives.ts";
import { type Needs, needsNothing } from "./graph.ts";
import { expandMembers, functionAt, operationAt } from "./lookup.ts";
import { type Matching, match, matchMessages, mayBeReceived } from "./messages.ts";
import { inSteps } from "./steps.ts";

/** How one operation holds up its call. */
interface Dependency {
  /** A row of `operations`. */
  readonly row: number;
  /** The rank or shared node that it involves, or -1. */
  readonly node: number;
  /**
   * `certain`: it cannot complete until `node` acts. `probable`: it seems to wait for `node`. `matched`: its other side
   * has started. `done`: it has completed. `unknown`: it may need anything.
   */
  readonly status: "certain" | "probable" | "matched" | "done" | "unknown";
}

interface Wait {
  readonly required: Needs;
  readonly likely: Needs;
  /** Whether `required` rests on a guess, so that the call may yet return by itself when some data has arrived. */
  readonly doubtful?: boolean;
}

/**
 * All shared nodes together may have `visitsPerRank` members for each rank, plus `spareVisits`. Further collectives
 * count as unknown.
 */
const [visitsPerRank, spareVisits] = [64, 1e6];

export async function buildWaitGraph(snapshot: Snapshot, failed: Uint8Array, watch: Watch): Promise<WaitGraph> {
  const graph = new WaitGraph(snapshot, failed, await matchMessages(snapshot, watch));
  await inSteps(watch, "Finding who waits for whom", snapshot.ranks.length, (rank) => graph.addRank(rank));
  return graph;
}

/** Whether the rank could act although one of its threads is waiting. */
export function mayActMeanwhile(state: RankState): boolean {
  return state.hiddenThreads || state.threads.some((thread) => thread.place !== "inside");
}

function nodesOf(dependencies: readonly Dependency[], any: boolean): Needs {
  return { any, targets: distinct(dependencies.map(({ node }) => node)) };
}

function union(needs: readonly Needs[], any: boolean): Needs {
  return needs.length === 1 ? needs[0] : { any, targets: distinct(needs.flatMap(({ targets }) => targets)) };
}

export class WaitGraph {
  readonly required: Needs[];
  readonly likely: Needs[];
  /** The pending collectives, by their nodes. */
  readonly collectives = new Map<number, PendingCollective>();
  /** The ranks with a `doubtful` wait. */
  readonly doubtful = new Set<number>();
  /** The ranks that wait in the barrier of measured waiting, before a collective that might have let them go on. */
  readonly heldByAddedBarrier = new Set<number>();
  /** Marks the operations that hold up their calls. */
  readonly unmet: Uint8Array;
  private readonly shared = new Map<string, number>();
  private readonly firstGroups = new Map<number, Set<number>>();
  private visits = 0;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly failed: Uint8Array,
    readonly matching: Matching,
  ) {
    this.required = snapshot.ranks.map(() => needsNothing);
    this.likely = [...this.required];
    this.unmet = new Uint8Array(snapshot.operations.length);
  }

  addRank(rank: number): void {
    const state = this.snapshot.ranks[rank];
    if (!state || state.stage === "aborted" || state.stage === "finished") return;
    const waits = state.threads.map((thread) => this.waitOf(thread));
    const [required, likely] = [waits.map((wait) => wait.required), waits.map((wait) => wait.likely)];
    this.likely[rank] = union(likely, false);
    // Any thread that goes on may be the one that the other ranks wait for.
    if (!mayActMeanwhile(state) && required.every(({ targets }) => targets.length > 0))
      this.required[rank] = union(required, true);
    if (waits.some((wait) => wait.doubtful)) this.doubtful.add(rank);
  }

  private waitOf(thread: ThreadState): Wait {
    const { kind, bytes, peer } = this.snapshot.operations;
    const { completes } = functionAt(this.snapshot, thread.path);
    const anyWillDo = completes === "any" || completes === "some";
    const receivesFrom = new Map<number, number>();
    for (const row of anyWillDo ? [] : thread.awaits)
      if (kind[row] === operationKind.receive) receivesFrom.set(peer[row], (receivesFrom.get(peer[row]) ?? 0) + 1);
    const all = thread.awaits.map((row) => this.dependencyOf(thread, row, receivesFrom.get(peer[row]) ?? 1));
    const unmet = all.filter(({ status }) => status === "certain" || status === "probable");
    if (unmet.length === 0 || (anyWillDo && unmet.length < all.length))
      return { required: needsNothing, likely: nodesOf(all.filter(this.lacksOtherEnd, this), false) };
    const certain = unmet.filter(({ status }) => status === "certain");
    const notEager = unmet.filter(({ row }) => !(kind[row] === operationKind.send && bytes[row] <= alwaysEagerBytes));
    const blamed = anyWillDo || notEager.length === 0 ? unmet : notEager;
    for (const { row } of blamed) this.unmet[row] = 1;
    const likely = nodesOf(blamed, anyWillDo);
    if (anyWillDo) return { required: likely, likely, doubtful: !unmet.every(this.isProven, this) };
    if (certain.length > 0) return { required: nodesOf(certain, false), likely };
    // The call has not returned, so one of these holds it up, but that could be any of them.
    const open = all.filter(({ status }) => status !== "done");
    const required = open.some(({ status }) => status === "unknown") ? needsNothing : nodesOf(open, true);
    return { required, likely, doubtful: !open.every(this.isProven, this) };
  }

  /**
   * Whether an operation needs another rank to act, given that it has not completed. A send does if no receive fits it:
   * had MPI been willing to buffer it, it would have completed, unless it is queued behind other data.
   */
  private isProven({ row, node, status }: Dependency): boolean {
    const { kind, rank } = this.snapshot.operations;
    if (status !== "probable" || kind[row] !== operationKind.send) return status === "certain";
    const busy = [rank[row], node].some((end) => this.matching.movingBytes[end] > eagerLimitBytes);
    return !busy && !mayBeReceived(this.snapshot, row);
  }

  /** A transfer that has been matched still needs both of its ends to be alive and in MPI. */
  private lacksOtherEnd({ row, node }: Dependency): boolean {
    if (this.collectives.has(node)) return this.likely[node].targets.length > 0;
    const outside = this.snapshot.ranks[node]?.threads.every(
      ({ place }) => place === "outside" || place === "callback",
    );
    return (
      this.matching.matches[row] === match.underWay &&
      Boolean(this.failed[node] || outside || this.snapshot.ranks[node]?.stopped)
    );
  }

  /** `receives` is the number of receives that the call needs from the peer of this operation. */
  private dependencyOf(thread: ThreadState, row: number, receives: number): Dependency {
    const { kind, rank, peer, communicator } = this.snapshot.operations;
    if (kind[row] === operationKind.collective) return this.collectiveDependency(thread, row);
    if (kind[row] === operationKind.other) return { row, node: -1, status: "unknown" };
    const node = peer[row] === anyPeer ? this.wildcardNode(rank[row], communicator[row]) : peer[row];
    if (node < 0) return { row, node, status: "unknown" };
    const [found, inFlight] = [this.matching.matches[row], this.matching.inFlight[row]];
    if (found !== match.none) return { row, node, status: found === match.delivered && !inFlight ? "done" : "matched" };
    // A send is never certain, as it may have been buffered whatever its receiver does.
    return { row, node, status: kind[row] === operationKind.receive && receives > inFlight ? "certain" : "probable" };
  }

  private collectiveDependency(thread: ThreadState, row: number): Dependency {
    const operation = operationAt(this.snapshot, row);
    // While a session is open, MPI_Finalize does not end the rank's use of MPI.
    const finalize = functionAt(this.snapshot, operation.path).does === "finalize";
    if (finalize && this.snapshot.ranks[operation.rank]?.stage !== "finalizing")
      return { row, node: -1, status: "unknown" };
    const members = (): number[] | null => membersOf(this.snapshot, operation);
    const node = this.sharedNode(collectiveKey(this.snapshot, operation), members, (ranks) => {
      const found = findCollective(this.snapshot, operation, ranks, this.failed);
      this.collectives.set(this.required.length, found);
      return found;
    });
    const collective = this.collectives.get(node);
    if (!collective?.missing.length) return { row, node, status: "unknown" };
    const certain = needsMissingMember(this.snapshot, collective, operation);
    if (!certain && thread.inAddedBarrier) this.heldByAddedBarrier.add(operation.rank);
    return { row, node, status: certain || thread.inAddedBarrier ? "certain" : "probable" };
  }

  /** On an intercommunicator, a wildcard accepts the group that `rank` is not in. */
  private wildcardNode(rank: number, communicator: number): number {
    const { members, firstGroupRanges = 0 } = this.snapshot.communicators[communicator] ?? {};
    const group = (first: boolean): number[] | null =>
      expandMembers(this.snapshot, first ? members?.slice(0, firstGroupRanges) : members?.slice(firstGroupRanges));
    if (!this.firstGroups.has(communicator)) this.firstGroups.set(communicator, new Set(group(true)));
    const fromFirst = firstGroupRanges > 0 && !this.firstGroups.get(communicator)?.has(rank);
    const anyOf = (targets: number[]): Wait => ({ required: { any: true, targets }, likely: { any: true, targets } });
    return this.sharedNode(`${communicator} ${fromFirst}`, () => group(fromFirst), anyOf);
  }

  /** Gives the node for `key`, which is made on first use; -1 if its members are unknown. */
  private sharedNode(key: string, findMembers: () => number[] | null, make: (members: number[]) => Wait): number {
    if (!this.shared.has(key)) {
      const members = this.visits < visitsPerRank * this.snapshot.ranks.length + spareVisits ? findMembers() : null;
      this.visits += members?.length ?? 0;
      const made = members && make(members);
      this.shared.set(key, made ? this.required.push(made.required) - 1 : -1);
      if (made) this.likely.push(made.likely);
    }
    return this.shared.get(key) ?? -1;
  }
}
