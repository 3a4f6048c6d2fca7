import { sumOf } from "../model/lists.ts";
import type { RankRange } from "../model/profile.ts";
import type { HostFile } from "./host/host-file.ts";
import { communicatorClass } from "./layout/calls.ts";

export interface Group {
  /** Empty if the program gave it none. */
  readonly name: string;
  readonly size: number;
  /** In communicator order; `null` if they do not add up to its size. */
  readonly members: readonly RankRange[] | null;
  /** `null` unless it is an intercommunicator. */
  readonly remoteMembers: readonly RankRange[] | null;
}

const rangeBytes = 12;

/** `ref` must hold a `group` record. */
export function readGroup(file: HostFile, ref: number): Group {
  const { size, remoteSize, localRanges, remoteRanges } = file.read(communicatorClass, ref);
  const bytes = file.tail(
    communicatorClass,
    ref,
    communicatorClass.at.ranges,
    (localRanges + remoteRanges) * rangeBytes,
  );
  const ranges = Array.from({ length: Math.floor(bytes.length / rangeBytes) }, (_, index) => ({
    first: bytes.readInt32LE(index * rangeBytes),
    count: bytes.readInt32LE(index * rangeBytes + 4),
    stride: bytes.readInt32LE(index * rangeBytes + 8),
  }));
  return {
    name: file.chars(ref, communicatorClass.at.name, communicatorClass.fields.name[1]),
    size,
    members: whole(ranges.slice(0, localRanges), size),
    remoteMembers: remoteSize > 0 ? whole(ranges.slice(localRanges), remoteSize) : null,
  };
}

function whole(ranges: RankRange[], size: number): RankRange[] | null {
  const total = sumOf(ranges, ({ count }) => count);
  return total === size && ranges.every((range) => range.count > 0) ? ranges : null;
}
