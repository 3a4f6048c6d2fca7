/** Who has yet to join a collective. The ranks of a communicator make its collectives in one order, so they count. */
import { type Operation, operationKind, type RankState, type Snapshot } from "../../model/snapshot.ts";
import { expandMembers, functionAt, matchingName, operationAt } from "./calls.ts";
import { type Needs, needsNothing } from "./graph.ts";

/** One collective call, shared by all the ranks that are in it. */
export interface Party {
  /** As the first of those ranks made it. */
  readonly operation: Operation;
  readonly finalize: boolean;
  /** Members that have not joined it. */
  readonly missing: readonly number[];
  /** Whether no rank can leave before all have joined. */
  readonly synchronizes: boolean;
  /** What it needs at the least, whatever the MPI's algorithm. */
  readonly sure: Needs;
  readonly likely: Needs;
}

/** Equal for the operations of one party. */
export function partyKey(snapshot: Snapshot, { path, communicator, ordinal, peer }: Operation): string {
  return `${matchingName(functionAt(snapshot, path))} ${communicator} ${ordinal} ${peer}`;
}

/** The members that `operation` involves, or `null` if they cannot be told. */
export function membersOf(snapshot: Snapshot, operation: Operation): number[] | null {
  if (functionAt(snapshot, operation.path).does === "finalize") return [...snapshot.ranks.keys()];
  return expandMembers(snapshot.communicators[operation.communicator]?.members, snapshot.ranks.length);
}

export function findParty(
  snapshot: Snapshot,
  own: RankState,
  operation: Operation,
  members: readonly number[],
  failed: Uint8Array,
): Party {
  const called = functionAt(snapshot, operation.path);
  const finalize = called.does === "finalize";
  const joined = finalize ? isFinalizing : joinTest(snapshot, own, operation);
  const missing = members.filter((rank) => {
    const state = snapshot.ranks[rank];
    return state !== null && !joined(state);
  });
  const silent = members.filter((rank) => !snapshot.ranks[rank] || failed[rank]);
  const inter = (snapshot.communicators[operation.communicator]?.firstGroupRanges ?? 0) > 0;
  const synchronizes = finalize || (!inter && called.synchronizes === true);
  const party = { operation, finalize, missing, synchronizes };
  if (missing.length === 0) return { ...party, sure: needsNothing, likely: { any: false, targets: silent } };
  if (called.shape === "oneToAll" && missing.includes(operation.peer)) {
    const root = { any: false, targets: [operation.peer] };
    return { ...party, sure: root, likely: root };
  }
  const all = { any: false, targets: missing };
  return { ...party, sure: synchronizes ? all : { any: true, targets: [...missing, ...silent] }, likely: all };
}

function isFinalizing({ stage }: RankState): boolean {
  return stage === "finalizing" || stage === "finished";
}

/** In doubt a member counts as joined, which can only hide a deadlock. */
function joinTest(snapshot: Snapshot, own: RankState, operation: Operation): (member: RankState) => boolean {
  const { communicator, ordinal } = operation;
  const called = functionAt(snapshot, operation.path);
  const name = matchingName(called);
  const countable = operation.blocking && called.kind === "collective" && called.shape !== undefined && own.exact;
  const earlier = callsMade(snapshot, own, communicator, name).certain;
  return (member) => {
    const made = member.collectives.find((held) => held.communicator === communicator)?.count ?? Number.NaN;
    const current = callInProgress(snapshot, member, communicator, name);
    if (made < ordinal) return current?.ordinal === ordinal && current.peer === operation.peer;
    if (current || !countable || !member.exact) return true;
    // It is past this place in the order, but perhaps by way of another function that did not have to wait.
    return callsMade(snapshot, member, communicator, name).possible > earlier;
  };
}

function callInProgress(
  snapshot: Snapshot,
  state: RankState,
  communicator: number,
  name: string,
): Operation | undefined {
  const { operations } = snapshot;
  for (let row = state.firstOperation; row < state.endOperation; row++) {
    if (!operations.blocking[row] || operations.kind[row] !== operationKind.collective) continue;
    if (operations.communicator[row] !== communicator) continue;
    if (matchingName(functionAt(snapshot, operations.path[row])) === name) return operationAt(snapshot, row);
  }
  return undefined;
}

function callsMade(
  { collectiveCalls: calls, functions }: Snapshot,
  state: RankState,
  communicator: number,
  name: string,
): { certain: number; possible: number } {
  const made = { certain: 0, possible: 0 };
  for (let row = state.firstCall; row < state.endCall; row++) {
    if (matchingName(functions[calls.function[row]]) !== name) continue;
    if (calls.communicator[row] === communicator) made.certain += calls.count[row];
    if (calls.communicator[row] === communicator || calls.communicator[row] < 0) made.possible += calls.count[row];
  }
  return made;
}
