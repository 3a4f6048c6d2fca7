/**
 * Numbers the communicators of a job by the id that their members share. A communicator class holds those with the same
 * members, name and place of making, and has the number of the first of them.
 */
import { sumOf } from "../../model/lists.ts";
import type { Communicator, RankRange } from "../../model/profile.ts";
import { TripleIndex } from "../../model/triples.ts";
import type { HostFile, HostProcess } from "../host/host-file.ts";
import { communicatorClass, fileRecord } from "../layout/calls.ts";

/** The name is empty if the program gave none. A list of members is `null` if it does not add up to its size. */
export type Description = Pick<Communicator, "name" | "size" | "members" | "remoteMembers">;

export interface CommunicatorClass extends Description {
  /** A path of the catalog, or -1. */
  readonly madeAt: number;
  /** The rank whose record this was read from. */
  readonly describedBy: number;
}

const { at, fields } = communicatorClass;
const rangeBytes = 12;

export class CommunicatorCatalog {
  /** By number. It has holes for the communicators that are not the first of a class. */
  readonly classes: (CommunicatorClass | undefined)[] = [];
  private readonly ids = new TripleIndex();

  constructor(private readonly pathId: (file: HostFile, ref: number) => number) {}

  /** The number for the two halves of a recorded id; -1 for id 0, which stands for none. */
  numberOf(low: number, high: number): number {
    return low === 0 && high === 0 ? -1 : this.ids.idOf(low, high);
  }

  /** The number for the id in a field of a record. */
  numberAt(file: HostFile, ref: number, field: number): number {
    return this.numberOf(file.i32(ref, field), file.i32(ref, field + 4));
  }

  /**
   * The number of the class in the record at `recorded`, or -1. Members may describe a class differently. A name beats none,
   * and then the lowest rank wins, so the result does not depend on the order of reading.
   */
  classOf({ file, info }: HostProcess, recorded: number): number {
    // Calls on a file count in the class of the communicator on which it was opened.
    const ref = file.holds(fileRecord, recorded) ? file.u32(recorded, fileRecord.at.commClass) : recorded;
    if (!file.holds(communicatorClass, ref)) return -1;
    const number = this.ids.idOf(file.i32(ref, at.firstId), file.i32(ref, at.firstId + 4));
    const known = this.classes[number];
    const named = file.u8(ref, at.name) !== 0;
    if (!known || (named === (known.name !== "") ? info.rank < known.describedBy : named)) {
      const madeAt = this.pathId(file, file.u32(ref, at.madeAt));
      this.classes[number] = { ...describeClass(file, ref), madeAt, describedBy: info.rank };
    }
    return number;
  }
}

/** A class as one process sees it. `ref` must hold a `communicatorClass` record. */
export function describeClass(file: HostFile, ref: number): Description {
  const { size, remoteSize, localRanges, remoteRanges } = file.read(communicatorClass, ref);
  const bytes = file.tail(communicatorClass, ref, at.ranges, (localRanges + remoteRanges) * rangeBytes);
  const ranges = Array.from({ length: Math.floor(bytes.length / rangeBytes) }, (_, index) => ({
    first: bytes.readInt32LE(index * rangeBytes),
    count: bytes.readInt32LE(index * rangeBytes + 4),
    stride: bytes.readInt32LE(index * rangeBytes + 8),
  }));
  return {
    name: file.chars(ref, at.name, fields.name[1]),
    size,
    members: ifWhole(ranges.slice(0, localRanges), size),
    remoteMembers: remoteSize > 0 ? ifWhole(ranges.slice(localRanges), remoteSize) : null,
  };
}

export function memberCount(ranges: readonly RankRange[]): number {
  return sumOf(ranges, ({ count }) => count);
}

function ifWhole(ranges: RankRange[], size: number): RankRange[] | null {
  return memberCount(ranges) === size && ranges.every(({ count }) => count > 0) ? ranges : null;
}
