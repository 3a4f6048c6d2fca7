/** Gives the communicators of all ranks job-wide numbers, by the id that their members share. */
import type { RankRange } from "../../model/profile.ts";
import { type LiveCommunicator, unknownPeer } from "../../model/snapshot.ts";
import { TripleIndex } from "../../model/triples.ts";
import type { Catalog } from "../decode/catalog.ts";
import { readGroup } from "../groups.ts";
import type { HostFile } from "../host/host-file.ts";
import { communicatorClass } from "../layout/calls.ts";
import { communicator } from "../layout/state.ts";

export class CommunicatorIndex {
  readonly described: (LiveCommunicator | undefined)[] = [];
  private readonly ids = new TripleIndex();
  private readonly catalog: Catalog;
  /** Nearly every record names the same communicator as the one before it. */
  private last = { low: 0, high: 0, index: -1 };

  constructor(catalog: Catalog) {
    this.catalog = catalog;
  }

  /** For the id at offset `at` of a record. */
  byId(file: HostFile, ref: number, at: number): number {
    const low = file.i32(ref, at);
    const high = file.i32(ref, at + 4);
    if (low !== this.last.low || high !== this.last.high) {
      this.last = { low, high, index: low === 0 && high === 0 ? -1 : this.ids.idOf(low, high, 0) };
    }
    return this.last.index;
  }

  /** A `group` record names a communicator only while it stands for just one. */
  ofGroup(file: HostFile, ref: number): number {
    return file.holds(communicatorClass, ref) && file.u64(ref, communicatorClass.at.made) <= 1
      ? this.byId(file, ref, communicatorClass.at.firstId)
      : -1;
  }

  /** For a `communicator` record. */
  of(file: HostFile, ref: number): number {
    const index = this.byId(file, ref, communicator.at.id);
    const groupRef = file.u32(ref, communicator.at.commClass);
    if (index >= 0 && !this.described[index] && file.holds(communicatorClass, groupRef)) {
      const { name, members, remoteMembers } = readGroup(file, groupRef);
      const inter = file.u32(groupRef, communicatorClass.at.remoteSize) > 0;
      this.described[index] = {
        name,
        madeAt: this.catalog.pathId(file, file.u32(ref, communicator.at.madeAt)),
        members: inter ? members && remoteMembers && [...members, ...remoteMembers] : members,
        firstGroupRanges: inter ? (members?.length ?? 1) : 0,
      };
    }
    return index;
  }

  isInter(index: number): boolean {
    return (this.described[index]?.firstGroupRanges ?? 0) > 0;
  }

  /** The world rank that a call on the `communicator` record `ref` means by `peer`. */
  worldRank(file: HostFile, ref: number, peer: number): number {
    const index = this.of(file, ref);
    if (!this.isInter(index)) return memberAt(this.described[index]?.members, peer);
    const groupRef = file.u32(ref, communicator.at.commClass);
    return file.holds(communicatorClass, groupRef)
      ? memberAt(readGroup(file, groupRef).remoteMembers, peer)
      : unknownPeer;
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
