/** Words for the peers, tags and communicators of the like operations of many ranks. */
import { formatRanges } from "../../model/ranges.ts";
import { anyPeer, anyTag, type Operation, type Snapshot, unknownPeer } from "../../model/snapshot.ts";
import { communicatorName } from "./calls.ts";

const mostRanges = 4;

/** What sends, or receives, have in common. */
class Side {
  readonly ranks = new Set<number>();
  readonly peers = new Set<number>();
  readonly tags = new Set<number>();
  /** From each rank to its peer; `null` if that differs. */
  offset: number | null = null;
  private last: Operation | undefined;

  add(operation: Operation): void {
    const { rank, peer, tag } = operation;
    const { last } = this;
    if (rank !== last?.rank) this.ranks.add(rank);
    if (tag !== last?.tag) this.tags.add(tag);
    this.peers.add(peer);
    this.offset = !last || this.offset === peer - rank ? peer - rank : null;
    this.last = operation;
  }
}

/** Takes operations one by one, since a group may have millions. */
export class Details {
  count = 0;
  private readonly sends = new Side();
  private readonly receives = new Side();
  private readonly roots = new Set<number>();
  private readonly communicators = new Set<number>();

  add(operation: Operation): void {
    const { kind, peer, communicator } = operation;
    if (kind === "send") this.sends.add(operation);
    else if (kind === "receive") this.receives.add(operation);
    else if (kind === "collective" && peer !== unknownPeer) this.roots.add(peer);
    if (communicator >= 0) this.communicators.add(communicator);
    this.count++;
  }

  /** `to rank+1, tag 7, from rank-1, tag 7, on MPI_COMM_WORLD`. Ask once, when all have been added. */
  describe(snapshot: Snapshot): string {
    const { roots, communicators } = this;
    const envelope = (word: string, side: Side): string[] =>
      side.ranks.size > 0 ? [`${word} ${describePeers(side)}`, describeTags(side)] : [];
    const names = new Set([...communicators].map((communicator) => communicatorName(snapshot, communicator)));
    return [
      ...envelope("to", this.sends),
      ...envelope("from", this.receives),
      ...(roots.size > 0 ? [`root ${formatRanges(roots, mostRanges)}`] : []),
      ...(names.size > 0 ? [`on ${names.size === 1 ? [...names][0] : `${communicators.size} communicators`}`] : []),
    ].join(", ");
  }
}

function describePeers(side: Side): string {
  const special = [
    ...(side.peers.delete(anyPeer) ? ["any rank"] : []),
    ...(side.peers.delete(unknownPeer) ? ["an unknown process"] : []),
  ];
  return [...(side.peers.size > 0 ? [describeRanks(side)] : []), ...special].join(" or ");
}

function describeRanks({ ranks, peers, offset }: Side): string {
  if (peers.size === 1) return `rank ${[...peers]}`;
  if (offset !== null) return offset === 0 ? "itself" : `rank${offset > 0 ? "+" : ""}${offset}`;
  const mutual = ranks.size === peers.size && [...peers].every((peer) => ranks.has(peer));
  return mutual ? "each other" : `ranks ${formatRanges(peers, mostRanges)}`;
}

function describeTags({ tags }: Side): string {
  const any = tags.delete(anyTag) ? ["any tag"] : [];
  const named = tags.size > 0 ? [`${tags.size === 1 ? "tag" : "tags"} ${formatRanges(tags, mostRanges)}`] : [];
  return [...named, ...any].join(" or ");
}
