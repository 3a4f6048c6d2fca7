/** Words for the peers, tags and communicators of the like operations of many ranks. */
import { formatRanges } from "../../model/ranges.ts";
import { anyPeer, anyTag, type Operation, type Snapshot, unknownPeer } from "../../model/snapshot.ts";
import { communicatorName } from "./calls.ts";

export interface Owned {
  readonly rank: number;
  readonly operation: Operation;
}

const mostRanges = 4;

/** `to rank+1, tag 7, from rank-1, tag 7, on MPI_COMM_WORLD`. */
export function describeOperations(snapshot: Snapshot, owned: readonly Owned[]): string {
  const ofKind = (kind: Operation["kind"]): Owned[] => owned.filter(({ operation }) => operation.kind === kind);
  const envelope = (word: string, side: readonly Owned[]): string[] =>
    side.length > 0 ? [`${word} ${describePeers(side)}`, describeTags(side)] : [];
  const roots = new Set(ofKind("collective").map(({ operation }) => operation.peer));
  const communicators = new Set(owned.map(({ operation }) => operation.communicator));
  for (const set of [roots, communicators]) set.delete(-1);
  const names = new Set([...communicators].map((communicator) => communicatorName(snapshot, communicator)));
  return [
    ...envelope("to", ofKind("send")),
    ...envelope("from", ofKind("receive")),
    ...(roots.size > 0 ? [`root ${formatRanges(roots, mostRanges)}`] : []),
    ...(names.size > 0 ? [`on ${names.size === 1 ? [...names][0] : `${communicators.size} communicators`}`] : []),
  ].join(", ");
}

function describePeers(side: readonly Owned[]): string {
  const peers = new Set(side.map(({ operation }) => operation.peer));
  const special = [
    ...(peers.delete(anyPeer) ? ["any rank"] : []),
    ...(peers.delete(unknownPeer) ? ["an unknown process"] : []),
  ];
  if (peers.size === 0) return special.join(" or ");
  const offsets = new Set(side.map(({ rank, operation }) => operation.peer - rank));
  const [offset] = offsets;
  if (peers.size > 1 && offsets.size === 1) return offset === 0 ? "itself" : `rank${offset > 0 ? "+" : ""}${offset}`;
  const owners = new Set(side.map(({ rank }) => rank));
  if (owners.size > 1 && owners.size === peers.size && [...peers].every((peer) => owners.has(peer))) {
    return ["each other", ...special].join(" or ");
  }
  return [`${peers.size === 1 ? "rank" : "ranks"} ${formatRanges(peers, mostRanges)}`, ...special].join(" or ");
}

function describeTags(side: readonly Owned[]): string {
  const tags = new Set(side.map(({ operation }) => operation.tag));
  const any = tags.delete(anyTag) ? ["any tag"] : [];
  const named = tags.size > 0 ? [`${tags.size === 1 ? "tag" : "tags"} ${formatRanges(tags, mostRanges)}`] : [];
  return [...named, ...any].join(" or ");
}
