/** A snapshot's lists of paths and communicators, made from the catalog's. */
import type { RankRange } from "../../model/profile.ts";
import { type LiveCommunicator, unknownPeer } from "../../model/snapshot.ts";
import { TripleIndex } from "../../model/triples.ts";
import { Catalog } from "../decode/catalog.ts";
import { describeClass } from "../decode/communicators.ts";
import type { HostFile } from "../host/host-file.ts";
import { communicatorClass } from "../layout/calls.ts";
import { communicator } from "../layout/state.ts";

export class SnapshotLists {
  readonly catalog = new Catalog();
  /** For each path of the snapshot, one of the catalog. It lists only the paths that it uses, and ignores regions. */
  readonly paths: number[] = [];
  /** By the catalog's numbers: those that some rank holds. */
  readonly communicators: (LiveCommunicator | undefined)[] = [];
  /** For each sampled stack of the catalog that the snapshot uses, its number in the snapshot. */
  readonly stacks = new Map<number, number>();
  private readonly pathIds = new TripleIndex();

  /** The snapshot's path for one of the catalog. */
  path(recorded: number): number {
    if (recorded < 0) return -1;
    const id = this.pathIds.idOf(this.catalog.functionOf(recorded), this.catalog.stackOf(recorded));
    this.paths[id] ??= recorded;
    return id;
  }

  /** The snapshot's stack for the `frame` record at `ref`, or -1. */
  stack(file: HostFile, ref: number): number {
    const recorded = this.catalog.stacks.idOf(file, ref);
    if (recorded >= 0 && !this.stacks.has(recorded)) this.stacks.set(recorded, this.stacks.size);
    return this.stacks.get(recorded) ?? -1;
  }

  /** The number of the `communicator` record at `ref`. */
  communicator(file: HostFile, ref: number): number {
    const number = this.catalog.communicators.numberAt(file, ref, communicator.at.id);
    const classRef = file.u32(ref, communicator.at.commClass);
    if (number >= 0 && !this.communicators[number] && file.holds(communicatorClass, classRef)) {
      const { name, members, remoteMembers } = describeClass(file, classRef);
      const inter = file.u32(classRef, communicatorClass.at.remoteSize) > 0;
      this.communicators[number] = {
        name,
        madeAt: this.path(this.catalog.pathId(file, file.u32(ref, communicator.at.madeAt))),
        members: inter ? members && remoteMembers && [...members, ...remoteMembers] : members,
        firstGroupRanges: inter ? (members?.length ?? 1) : 0,
      };
    }
    return number;
  }

  isInter(number: number): boolean {
    return (this.communicators[number]?.firstGroupRanges ?? 0) > 0;
  }

  /** The world rank that a call on the `communicator` record at `ref` means by `peer`. */
  worldRank(file: HostFile, ref: number, peer: number): number {
    const number = this.communicator(file, ref);
    if (!this.isInter(number)) return memberAt(this.communicators[number]?.members, peer);
    const classRef = file.u32(ref, communicator.at.commClass);
    return memberAt(file.holds(communicatorClass, classRef) ? describeClass(file, classRef).remoteMembers : null, peer);
  }
}

function memberAt(ranges: readonly RankRange[] | null | undefined, index: number): number {
  let left = index;
  for (const { first, count, stride } of ranges ?? []) {
    if (left >= 0 && left < count) return first < 0 ? unknownPeer : first + left * stride;
    left -= count;
  }
  return unknownPeer;
}
