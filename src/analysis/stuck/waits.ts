/**
 * Builds the wait-for graph, twice over. `sure` holds only what a call cannot return without, and decides whether there
 * is a deadlock. `likely` is the best guess at who is holding it up, and is what users are shown.
 *
 * Nodes below the job's size are ranks. The others are shared: one for each collective in progress and one for the
 * senders that a communicator's wildcard receives accept, which keeps the graph linear in the number of ranks.
 */

import { distinct } from "../../model/lists.ts";
import { alwaysEagerBytes } from "../../model/network.ts";
import type { Watch } from "../../model/progress.ts";
import {
  anyPeer,
  type Operation,
  operationKind,
  type RankState,
  type Snapshot,
  type ThreadState,
} from "../../model/snapshot.ts";
import { expandMembers, functionAt, operationAt } from "./calls.ts";
import { findParty, membersOf, type Party, partyKey } from "./collectives.ts";
import { type Needs, needsNothing } from "./graph.ts";
import { type Matching, match, matchMessages } from "./messages.ts";
import { inSteps } from "./steps.ts";

export interface WaitGraph {
  readonly sure: readonly Needs[];
  readonly likely: readonly Needs[];
  /** By node. */
  readonly parties: ReadonlyMap<number, Party>;
  /** 1 for a rank whose `sure` needs hold only once data that may be moving has had time to arrive. */
  readonly doubtful: Uint8Array;
  /** By operation: 1 if it is holding up its call. */
  readonly unmet: Uint8Array;
  readonly matching: Matching;
}

/** What an operation does to its call. `node` is whom it involves, or -1. */
interface Hold {
  /** Of `operations`. */
  readonly row: number;
  /** `certain` and `probable`: it waits for `node`. `met`: its other side has started. `unknown`: it may need anything. */
  readonly status: "certain" | "probable" | "met" | "done" | "unknown";
  readonly node: number;
}

interface Wait {
  readonly sure: Needs;
  readonly likely: Needs;
  readonly doubtful: boolean;
}

const free: Wait = { sure: needsNothing, likely: needsNothing, doubtful: false };

/** Members that shared nodes may visit, for each rank and besides. Past it, further collectives count as unknown. */
const [visitsPerRank, spareVisits] = [64, 1e6];

export async function buildWaitGraph(snapshot: Snapshot, failed: Uint8Array, watch: Watch): Promise<WaitGraph> {
  const builder = new GraphBuilder(snapshot, failed, await matchMessages(snapshot, watch));
  await inSteps(watch, "Finding who waits for whom", snapshot.ranks.length, (rank) => builder.addRank(rank));
  return builder;
}

/** Whether the rank could act although one of its threads is waiting. */
export function mayActMeanwhile(state: RankState): boolean {
  return state.hiddenThreads || state.threads.some((thread) => thread.place !== "inside");
}

function nodesOf(holds: readonly Hold[], any: boolean): Needs {
  return { any, targets: distinct(holds.map((hold) => hold.node)) };
}

function union(needs: readonly Needs[], any: boolean): Needs {
  return needs.length === 1 ? needs[0] : { any, targets: distinct(needs.flatMap(({ targets }) => targets)) };
}

class GraphBuilder implements WaitGraph {
  readonly sure: Needs[];
  readonly likely: Needs[];
  readonly parties = new Map<number, Party>();
  readonly doubtful: Uint8Array;
  readonly unmet: Uint8Array;
  readonly matching: Matching;
  private readonly snapshot: Snapshot;
  private readonly failed: Uint8Array;
  private readonly shared = new Map<string, number>();
  private readonly firstGroups = new Map<number, Set<number>>();
  /** By sender, for the call in hand; 0 in between. */
  private readonly receivesFrom: Int32Array;
  private visits: number;

  constructor(snapshot: Snapshot, failed: Uint8Array, matching: Matching) {
    const size = snapshot.ranks.length;
    this.snapshot = snapshot;
    this.failed = failed;
    this.sure = new Array(size).fill(needsNothing);
    this.likely = new Array(size).fill(needsNothing);
    this.doubtful = new Uint8Array(size);
    this.unmet = new Uint8Array(snapshot.operations.length);
    this.receivesFrom = new Int32Array(size);
    this.matching = matching;
    this.visits = visitsPerRank * size + spareVisits;
  }

  addRank(rank: number): void {
    const state = this.snapshot.ranks[rank];
    if (!state || state.stage === "aborted" || state.stage === "finished") return;
    const waits = state.threads.map((thread) => this.waitOf(state, thread));
    const [sure, likely] = [waits.map((wait) => wait.sure), waits.map((wait) => wait.likely)];
    this.likely[rank] = union(likely, false);
    // Any thread that goes on may be the one to help.
    if (!mayActMeanwhile(state) && sure.every(({ targets }) => targets.length > 0)) this.sure[rank] = union(sure, true);
    this.doubtful[rank] = Number(waits.some((wait) => wait.doubtful));
  }

  private waitOf(state: RankState, thread: ThreadState): Wait {
    const { awaits } = thread;
    if (awaits.length === 0) return free;
    const { kind, bytes } = this.snapshot.operations;
    const holds = this.holdsOf(state, awaits);
    const unmet = holds.filter(({ status }) => status === "certain" || status === "probable");
    const { completes } = functionAt(this.snapshot, thread.path);
    const anyWillDo = completes === "any" || completes === "some";
    if (unmet.length === 0 || (anyWillDo && unmet.length < holds.length)) return this.waitForAbsent(holds);
    const certain = unmet.filter(({ status }) => status === "certain");
    const weighty = unmet.filter(({ row }) => !(kind[row] === operationKind.send && bytes[row] <= alwaysEagerBytes));
    const blamed = anyWillDo || weighty.length === 0 ? unmet : weighty;
    for (const { row } of blamed) this.unmet[row] = 1;
    const likely = nodesOf(blamed, anyWillDo);
    if (anyWillDo) return { sure: likely, likely, doubtful: certain.length < unmet.length };
    if (certain.length > 0) return { sure: nodesOf(certain, false), likely, doubtful: false };
    // The call has not returned, so one of these is holding it, but it could be any.
    const open = holds.filter(({ status }) => status !== "done");
    const sure = open.some(({ status }) => status === "unknown") ? needsNothing : nodesOf(open, true);
    return { sure, likely, doubtful: true };
  }

  /** A transfer that has been matched still needs both its ends to be in MPI. */
  private waitForAbsent(holds: readonly Hold[]): Wait {
    const absent = holds.filter(({ row, node }) => {
      if (this.parties.has(node)) return this.likely[node].targets.length > 0;
      if (this.matching.matches[row] !== match.underWay) return false;
      return this.failed[node] || this.snapshot.ranks[node]?.threads.every(({ place }) => place === "outside");
    });
    return absent.length === 0 ? free : { ...free, likely: nodesOf(absent, false) };
  }

  private holdsOf(state: RankState, rows: readonly number[]): Hold[] {
    const { receivesFrom } = this;
    const { kind, peer } = this.snapshot.operations;
    for (const row of rows) if (kind[row] === operationKind.receive && peer[row] >= 0) receivesFrom[peer[row]]++;
    const holds = rows.map((row) => this.holdOf(state, row));
    for (const row of rows) if (peer[row] >= 0) receivesFrom[peer[row]] = 0;
    return holds;
  }

  private holdOf(state: RankState, row: number): Hold {
    const { kind, rank, peer, communicator } = this.snapshot.operations;
    if (kind[row] === operationKind.collective)
      return { row, ...this.collectiveHold(state, operationAt(this.snapshot, row)) };
    if (kind[row] === operationKind.other) return { row, node: -1, status: "unknown" };
    const node = peer[row] === anyPeer ? this.wildcardNode(rank[row], communicator[row]) : peer[row];
    return { row, node, status: node < 0 ? "unknown" : this.messageStatus(state, row) };
  }

  private messageStatus(state: RankState, row: number): Hold["status"] {
    const { operations } = this.snapshot;
    const [found, onTheirWay] = [this.matching.matches[row], this.matching.onTheirWay[row]];
    const peer = operations.peer[row];
    if (found !== match.none) return found === match.delivered && onTheirWay === 0 ? "done" : "met";
    // A send may have been buffered, whatever its receiver does.
    if (
      operations.kind[row] === operationKind.send ||
      peer === anyPeer ||
      !state.exact ||
      !this.snapshot.ranks[peer]?.exact
    )
      return "probable";
    return this.receivesFrom[peer] > onTheirWay ? "certain" : "probable";
  }

  private collectiveHold(state: RankState, operation: Operation): Omit<Hold, "row"> {
    const node = this.sharedNode(partyKey(this.snapshot, operation), () => {
      const members = this.visit(membersOf(this.snapshot, operation));
      if (!members) return null;
      const party = findParty(this.snapshot, state, operation, members, this.failed);
      this.parties.set(this.sure.length, party);
      return party;
    });
    const party = this.parties.get(node);
    if (!party || party.missing.length === 0) return { node, status: "unknown" };
    return { node, status: party.synchronizes ? "certain" : "probable" };
  }

  private wildcardNode(rank: number, communicator: number): number {
    const { members, firstGroupRanges = 0 } = this.snapshot.communicators[communicator] ?? {};
    const size = this.snapshot.ranks.length;
    if (!members) return -1;
    if (!this.firstGroups.has(communicator)) {
      this.firstGroups.set(communicator, new Set(expandMembers(members.slice(0, firstGroupRanges), size)));
    }
    const fromFirst = firstGroupRanges > 0 && !this.firstGroups.get(communicator)?.has(rank);
    return this.sharedNode(`${communicator} ${fromFirst}`, () => {
      const senders = fromFirst ? members.slice(0, firstGroupRanges) : members.slice(firstGroupRanges);
      const targets = this.visit(expandMembers(senders, size));
      return targets && { sure: { any: true, targets }, likely: { any: true, targets } };
    });
  }

  private visit(members: number[] | null): number[] | null {
    this.visits -= members?.length ?? 0;
    return members;
  }

  private sharedNode(key: string, make: () => Pick<Wait, "sure" | "likely"> | null): number {
    let node = this.shared.get(key);
    if (node === undefined) {
      const made = this.visits > 0 ? make() : null;
      node = made ? this.sure.push(made.sure) - 1 : -1;
      if (made) this.likely.push(made.likely);
      this.shared.set(key, node);
    }
    return node;
  }
}
