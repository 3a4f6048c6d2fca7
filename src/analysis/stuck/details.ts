/** Words for the peers, tags and communicators of the like operations of many ranks. */
import { formatRanges } from "../../model/ranges.ts";
import { anyPeer, anyTag, type Operation, type Snapshot, unknownPeer } from "../../model/snapshot.ts";
import { communicatorName } from "./calls.ts";

const mostRanges = 4;

/** `to rank+1, tag 7, from rank-1, tag 7, on MPI_COMM_WORLD`. */
export function describeOperations(snapshot: Snapshot, operations: readonly Operation[]): string {
  const ofKind = (kind: Operation["kind"]): Operation[] => operations.filter((operation) => operation.kind === kind);
  const envelope = (word: string, side: readonly Operation[]): string[] =>
    side.length > 0 ? [`${word} ${describePeers(side)}`, describeTags(side)] : [];
  const roots = valuesOf(ofKind("collective"), "peer");
  const communicators = valuesOf(operations, "communicator");
  for (const set of [roots, communicators]) set.delete(-1);
  const names = new Set([...communicators].map((communicator) => communicatorName(snapshot, communicator)));
  return [
    ...envelope("to", ofKind("send")),
    ...envelope("from", ofKind("receive")),
    ...(roots.size > 0 ? [`root ${formatRanges(roots, mostRanges)}`] : []),
    ...(names.size > 0 ? [`on ${names.size === 1 ? [...names][0] : `${communicators.size} communicators`}`] : []),
  ].join(", ");
}

function valuesOf(operations: readonly Operation[], field: "rank" | "peer" | "tag" | "communicator"): Set<number> {
  const values = new Set<number>();
  let last = Number.NaN;
  for (const { [field]: value } of operations) {
    if (value !== last) values.add(value);
    last = value;
  }
  return values;
}

function describePeers(side: readonly Operation[]): string {
  const peers = valuesOf(side, "peer");
  const special = [
    ...(peers.delete(anyPeer) ? ["any rank"] : []),
    ...(peers.delete(unknownPeer) ? ["an unknown process"] : []),
  ];
  return [...(peers.size > 0 ? [describeRanks(side, peers)] : []), ...special].join(" or ");
}

function describeRanks(side: readonly Operation[], peers: ReadonlySet<number>): string {
  if (peers.size === 1) return `rank ${[...peers]}`;
  const offset = side[0].peer - side[0].rank;
  if (side.every(({ rank, peer }) => peer - rank === offset)) {
    return offset === 0 ? "itself" : `rank${offset > 0 ? "+" : ""}${offset}`;
  }
  const owners = valuesOf(side, "rank");
  const mutual = owners.size === peers.size && [...peers].every((peer) => owners.has(peer));
  return mutual ? "each other" : `ranks ${formatRanges(peers, mostRanges)}`;
}

function describeTags(side: readonly Operation[]): string {
  const tags = valuesOf(side, "tag");
  const any = tags.delete(anyTag) ? ["any tag"] : [];
  const named = tags.size > 0 ? [`${tags.size === 1 ? "tag" : "tags"} ${formatRanges(tags, mostRanges)}`] : [];
  return [...named, ...any].join(" or ");
}
