/** Communicator groups, merged over their members. */
import { sumOf } from "../../model/lists.ts";
import type { Communicator, FunctionKind } from "../../model/profile.ts";
import { TripleIndex } from "../../model/triples.ts";
import type { CellType } from "../cell-type.ts";
import type { RankCells } from "../cells.ts";
import type { Catalog } from "../decode/catalog.ts";
import { type Group, readGroup } from "../groups.ts";
import type { HostProcess } from "../host/host-file.ts";
import { communicatorClass, counterRole } from "../layout/calls.ts";
import { processFlag } from "../layout/host.ts";

interface Entry {
  group: Group;
  /** A path of the catalog, or -1. */
  madeAt: number;
  /** The rank whose description this is. */
  rank: number;
  count: number;
  seconds: number;
}

/** Stands for the communicators beyond a rank's limit. */
const other: Group = { name: "other", size: Number.NaN, members: null, remoteMembers: null };

const communicating = new Set<FunctionKind>(["send", "receive", "exchange", "probe", "collective", "startCollective"]);

/** A cell without a group may be that of a local call, or of one whose communicator was folded. */
function usesOne({ role, called: { kind } }: CellType): boolean {
  return kind === "start" ? role !== counterRole.call : communicating.has(kind);
}

export class Communicators {
  private readonly ids = new TripleIndex();
  private readonly entries: Entry[] = [];
  private readonly folded: Entry = { group: other, madeAt: -1, rank: 0, count: 0, seconds: 0 };
  private readonly catalog: Catalog;

  constructor(catalog: Catalog) {
    this.catalog = catalog;
  }

  /** -1 for none. */
  idOf(process: HostProcess, ref: number): number {
    return process.file.holds(communicatorClass, ref) ? this.intern(process, ref) : -1;
  }

  /** The remote size of an intercommunicator; NaN for -1. */
  partnersOf(id: number): number {
    const { size, remoteMembers } = this.entries[id]?.group ?? other;
    return remoteMembers ? sumOf(remoteMembers, ({ count }) => count) : size;
  }

  sizeOf(id: number): number {
    return this.entries[id]?.group.size ?? Number.NaN;
  }

  add({ cells, processFlags }: RankCells): void {
    const folds = (processFlags & (processFlag.communicatorOverflow | processFlag.counterOverflow)) !== 0;
    for (const cell of cells) {
      if (cell.group < 0 && !(folds && usesOne(cell.type))) continue;
      const entry = cell.group < 0 ? this.folded : this.entries[cell.group];
      if (cell.type.isCall) entry.count += cell.count;
      // A Wait or Test call has no communicator, so its time comes through the requests that it completed.
      if (cell.type.isCall || (cell.via >= 0 && cell.via !== cell.type.path)) entry.seconds += cell.seconds;
    }
  }

  /** `finalPath` gives the profile's path for one of the catalog, and `nameOf` names that. */
  finish(finalPath: Int32Array, nameOf: (path: number) => string): Communicator[] {
    return [...this.entries, this.folded]
      .filter((entry) => entry.count > 0)
      .map(({ group, count, seconds, ...entry }) => {
        const madeAt = finalPath[entry.madeAt] ?? -1;
        return { ...group, name: group.name || (madeAt < 0 ? "unnamed" : nameOf(madeAt)), count, seconds, madeAt };
      });
  }

  /** Members may describe it differently. A name beats none, and then the lowest rank wins, in any order of reading. */
  private intern({ file, info }: HostProcess, ref: number): number {
    const id = this.ids.idOf(
      file.i32(ref, communicatorClass.at.firstId),
      file.i32(ref, communicatorClass.at.firstId + 4),
      0,
    );
    const entry = this.entries[id];
    const named = file.u8(ref, communicatorClass.at.name) !== 0;
    if (!entry || (named === (entry.group.name !== "") ? info.rank < entry.rank : named)) {
      const madeAt = this.catalog.pathId(file, file.u32(ref, communicatorClass.at.madeAt));
      const { count, seconds } = entry ?? { count: 0, seconds: 0 };
      this.entries[id] = { group: readGroup(file, ref), madeAt, rank: info.rank, count, seconds };
    }
    return id;
  }
}
