/** Describes the peers, tags and communicators of the same operation on many ranks. */
import { formatRanges } from "../../model/ranges.ts";
import { anyPeer, anyTag, type Operations, operationKind, type Snapshot, unknownPeer } from "../../model/snapshot.ts";
import { communicatorName } from "./lookup.ts";

const mostRanges = 4;

/** Gives a text such as `to rank+1, tag 7, from rank-1, tag 7, on MPI_COMM_WORLD` for some rows of `operations`. */
export function describeOperations(snapshot: Snapshot, rows: readonly number[]): string {
  const { operations } = snapshot;
  const ofKind = (kind: number): number[] => rows.filter((row) => operations.kind[row] === kind);
  const side = (word: string, own: number[]): string[] =>
    own.length > 0 ? [`${word} ${describePeers(operations, own)}`, describeTags(valuesOf(operations.tag, own))] : [];
  const roots = [...valuesOf(operations.peer, ofKind(operationKind.collective))].filter((root) => root !== unknownPeer);
  const communicators = [...valuesOf(operations.communicator, rows)].filter((communicator) => communicator >= 0);
  const names = [...new Set(communicators.map((communicator) => communicatorName(snapshot, communicator)))];
  return [
    ...side("to", ofKind(operationKind.send)),
    ...side("from", ofKind(operationKind.receive)),
    ...(roots.length > 0 ? [`root ${formatRanges(roots, mostRanges)}`] : []),
    ...(names.length > 0 ? [`on ${names.length === 1 ? names[0] : `${communicators.length} communicators`}`] : []),
  ].join(", ");
}

function valuesOf(column: Int32Array, rows: readonly number[]): Set<number> {
  const values = new Set<number>();
  for (const row of rows) values.add(column[row]);
  return values;
}

function describePeers({ rank, peer }: Operations, rows: readonly number[]): string {
  const [ranks, peers] = [valuesOf(rank, rows), valuesOf(peer, rows)];
  const special = [peers.delete(anyPeer) && "any rank", peers.delete(unknownPeer) && "an unknown process"];
  const offset = peer[rows[0]] - rank[rows[0]];
  const named = (): string => {
    if (peers.size === 1) return `rank ${[...peers]}`;
    if (rows.every((row) => peer[row] - rank[row] === offset))
      return offset === 0 ? "itself" : `rank${offset > 0 ? "+" : ""}${offset}`;
    const mutual = ranks.size === peers.size && [...peers].every((other) => ranks.has(other));
    return mutual ? "each other" : `ranks ${formatRanges(peers, mostRanges)}`;
  };
  return [peers.size > 0 && named(), ...special].filter(Boolean).join(" or ");
}

function describeTags(tags: Set<number>): string {
  const any = tags.delete(anyTag) ? ["any tag"] : [];
  const named = tags.size > 0 ? [`${tags.size === 1 ? "tag" : "tags"} ${formatRanges(tags, mostRanges)}`] : [];
  return [...named, ...any].join(" or ");
}
