/**
 * Finds the ranks that have yet to join a collective. All members of a communicator make its collectives in the same
 * order, so the n-th collective of one member is the n-th of every other.
 */
import { type Operation, operationKind, type RankState, type Snapshot } from "../../model/snapshot.ts";
import type { Needs } from "./graph.ts";
import { expandMembers, functionAt, matchingName, operationAt, operationRows } from "./lookup.ts";

/** One instance of a collective that some ranks are waiting in. */
export interface PendingCollective {
  /** The call as the first of those ranks made it. */
  readonly operation: Operation;
  /** MPI_Finalize counts as a collective of the world. */
  readonly finalize: boolean;
  /** The members that have not joined it. */
  readonly missing: readonly number[];
  /** Whether no rank can leave it before some of the missing ones have joined. */
  readonly holdsAll: boolean;
  /** What it needs at the least, whatever algorithm MPI uses. */
  readonly required: Needs;
  readonly likely: Needs;
}

/** Gives the same text for the operations of all ranks that are in one instance of a collective. */
export function collectiveKey(snapshot: Snapshot, { path, communicator, ordinal, peer }: Operation): string {
  return `${matchingName(functionAt(snapshot, path))} ${communicator} ${ordinal} ${peer}`;
}

/** Lists the members that `operation` involves; `null` if they are unknown. */
export function membersOf(snapshot: Snapshot, operation: Operation): number[] | null {
  if (functionAt(snapshot, operation.path).does === "finalize") return [...snapshot.ranks.keys()];
  return expandMembers(snapshot, snapshot.communicators[operation.communicator]?.members);
}

export function findCollective(
  snapshot: Snapshot,
  operation: Operation,
  members: readonly number[],
  failed: Uint8Array,
): PendingCollective {
  const called = functionAt(snapshot, operation.path);
  const finalize = called.does === "finalize";
  const joined = finalize ? isFinalizing : joinTest(snapshot, operation);
  const missing = members.filter((rank) => snapshot.ranks[rank] && !joined(snapshot.ranks[rank]));
  const silent = members.filter((rank) => !snapshot.ranks[rank] || failed[rank]);
  const inter = (snapshot.communicators[operation.communicator]?.firstGroupRanges ?? 0) > 0;
  const synchronizes = finalize || (!inter && called.synchronizes === true);
  const lacksRoot = called.shape === "oneToAll" && missing.includes(operation.peer);
  const all = { any: false, targets: lacksRoot ? [operation.peer] : missing };
  const required = lacksRoot || synchronizes || !missing.length ? all : { any: true, targets: [...missing, ...silent] };
  // To make a communicator, window or file, the members must agree on it.
  const holdsAll = synchronizes || lacksRoot || called.does === "makeCommunicator";
  const likely = missing.length > 0 ? all : { any: false, targets: silent };
  return { operation, finalize, missing, holdsAll, required, likely };
}

/**
 * Whether one rank's part in a collective cannot complete without a missing member. Where it can, a long call proves
 * nothing: the rank may be exchanging much data with the members that have joined.
 */
export function needsMissingMember(snapshot: Snapshot, { holdsAll }: PendingCollective, own: Operation): boolean {
  const { shape, vector, does } = functionAt(snapshot, own.path);
  const empty = own.bytes === 0 && does === "transfer" && shape !== "barrier";
  return !empty && (holdsAll || (shape === "allToOne" && !vector && own.peer === own.rank));
}

/** Counts the collectives that a rank has completed or started on a communicator; NaN if it does not hold that one. */
export function collectivesMade(state: RankState | null, communicator: number): number {
  return state?.collectives.find((held) => held.communicator === communicator)?.count ?? Number.NaN;
}

function isFinalizing({ stage }: RankState): boolean {
  return stage === "finalizing" || stage === "finished";
}

/** Gives a test of whether a member has joined `operation`. In doubt it has, which can only hide a deadlock. */
function joinTest(snapshot: Snapshot, operation: Operation): (member: RankState) => boolean {
  const { operations, collectiveCalls: calls, functions } = snapshot;
  const { communicator, ordinal } = operation;
  const called = functionAt(snapshot, operation.path);
  const name = matchingName(called);
  const isAlike = (row: number): boolean =>
    operations.blocking[row] === 1 &&
    operations.communicator[row] === communicator &&
    matchingName(functionAt(snapshot, operations.path[row])) === name;
  // Calls whose communicator is unknown may have been on this one.
  const returned = ({ firstCall, endCall }: RankState, withUnknown: boolean): number => {
    let count = 0;
    for (let row = firstCall; row < endCall; row++) {
      const here = calls.communicator[row] === communicator || (withUnknown && calls.communicator[row] < 0);
      if (here && matchingName(functions[calls.function[row]]) === name) count += calls.count[row];
    }
    return count;
  };
  const own = snapshot.ranks[operation.rank];
  const countable = operation.blocking && called.kind === "collective" && called.shape !== undefined && own?.exact;
  const earlier = countable ? returned(own, false) : -1;
  return (member) => {
    const row = operationRows(snapshot, member, operationKind.collective).find(isAlike);
    const current = row === undefined ? null : operationAt(snapshot, row);
    if (collectivesMade(member, communicator) < ordinal)
      return current?.ordinal === ordinal && current.peer === operation.peer;
    // It is past this place in the order, but perhaps by way of another function that did not have to wait.
    return current !== null || !member.exact || returned(member, true) > earlier;
  };
}
