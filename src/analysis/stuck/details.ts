/** Words for the peers, tags and communicators of the like operations of many ranks. */
import { formatRanges } from "../../model/ranges.ts";
import { anyPeer, anyTag, operationKind, type Snapshot, unknownPeer } from "../../model/snapshot.ts";
import { communicatorName } from "./calls.ts";

const mostRanges = 4;

/** What sends, or receives, have in common. */
class Side {
  readonly ranks = new Set<number>();
  readonly peers = new Set<number>();
  readonly tags = new Set<number>();
  /** From each rank to its peer; `null` if that differs. */
  offset: number | null = null;
  private lastRank = Number.NaN;
  private lastTag = Number.NaN;

  add(rank: number, peer: number, tag: number): void {
    this.offset = this.ranks.size === 0 || this.offset === peer - rank ? peer - rank : null;
    if (rank !== this.lastRank) this.ranks.add(rank);
    if (tag !== this.lastTag) this.tags.add(tag);
    this.peers.add(peer);
    this.lastRank = rank;
    this.lastTag = tag;
  }
}

/** Takes operations one by one, since a group may have millions. */
export class Details {
  count = 0;
  private readonly snapshot: Snapshot;
  private readonly sends = new Side();
  private readonly receives = new Side();
  private readonly roots = new Set<number>();
  private readonly communicators = new Set<number>();

  constructor(snapshot: Snapshot) {
    this.snapshot = snapshot;
  }

  add(row: number): void {
    const { kind, rank, peer, tag, communicator } = this.snapshot.operations;
    if (kind[row] === operationKind.send) this.sends.add(rank[row], peer[row], tag[row]);
    else if (kind[row] === operationKind.receive) this.receives.add(rank[row], peer[row], tag[row]);
    else if (kind[row] === operationKind.collective && peer[row] !== unknownPeer) this.roots.add(peer[row]);
    if (communicator[row] >= 0) this.communicators.add(communicator[row]);
    this.count++;
  }

  /** `to rank+1, tag 7, from rank-1, tag 7, on MPI_COMM_WORLD`. Ask once, when all have been added. */
  describe(): string {
    const { snapshot, roots, communicators } = this;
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
