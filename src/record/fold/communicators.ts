/** Communicator groups, merged over their members. */
import type { Communicator, FunctionKind, MpiFunction } from "../../model/profile.ts";
import type { Catalog } from "../catalog.ts";
import { type Group, readGroup } from "../groups.ts";
import type { HostProcess } from "../host-file.ts";
import { TripleIndex } from "../intern.ts";
import { cellRole, group } from "../layout/calls.ts";
import { processFlag } from "../layout/host.ts";
import { type Cells, isCallRole } from "./cells.ts";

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

export class Communicators {
  private readonly ids = new TripleIndex();
  private readonly entries: Entry[] = [];
  private readonly folded: Entry = { group: other, madeAt: -1, rank: 0, count: 0, seconds: 0 };
  private readonly catalog: Catalog;
  private readonly functionOf: (path: number) => MpiFunction;
  /** Most cells name the same group as the one before. */
  private lastProcess: HostProcess | undefined;
  private lastRef = 0;
  private lastId = -1;

  constructor(catalog: Catalog, functionOf: (path: number) => MpiFunction) {
    this.catalog = catalog;
    this.functionOf = functionOf;
  }

  /** -1 for none. */
  idOf(process: HostProcess, ref: number): number {
    if (ref === 0) return -1;
    return process === this.lastProcess && ref === this.lastRef ? this.lastId : this.lookUp(process, ref);
  }

  private lookUp(process: HostProcess, ref: number): number {
    this.lastProcess = process;
    this.lastRef = ref;
    this.lastId = process.file.holds(group, ref) ? this.intern(process, ref) : -1;
    return this.lastId;
  }

  /** The remote size of an intercommunicator; NaN for -1. */
  partnersOf(id: number): number {
    const { size, remoteMembers } = this.entries[id]?.group ?? other;
    return remoteMembers ? remoteMembers.reduce((sum, range) => sum + range.count, 0) : size;
  }

  sizeOf(id: number): number {
    return this.entries[id]?.group.size ?? Number.NaN;
  }

  add(cells: Cells): void {
    const folds = (cells.processFlags & (processFlag.foldedCommunicators | processFlag.foldedCells)) !== 0;
    const { length, role, path, via, group, count, seconds } = cells;
    for (let cell = 0; cell < length; cell++) {
      const id = group[cell];
      if (id < 0 && !(folds && this.usesOne(cells, cell))) continue;
      const entry = id < 0 ? this.folded : this.entries[id];
      const isCall = isCallRole(role[cell]);
      if (isCall) entry.count += count[cell];
      // A Wait or Test call has no communicator, so its time comes through the requests that it completed.
      if (isCall || (via[cell] >= 0 && via[cell] !== path[cell])) entry.seconds += seconds[cell];
    }
  }

  /** A cell without a group may be that of a local call, or of one whose communicator was folded. */
  private usesOne(cells: Cells, cell: number): boolean {
    const { kind } = this.functionOf(cells.path[cell]);
    return kind === "start" ? cells.role[cell] !== cellRole.call : communicating.has(kind);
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
    const id = this.ids.idOf(file.i32(ref, group.at.firstId), file.i32(ref, group.at.firstId + 4), 0);
    const entry = this.entries[id];
    const named = file.u8(ref, group.at.name) !== 0;
    if (!entry || (named === (entry.group.name !== "") ? info.rank < entry.rank : named)) {
      const madeAt = this.catalog.pathId(file, file.u32(ref, group.at.madeAt));
      const { count, seconds } = entry ?? { count: 0, seconds: 0 };
      this.entries[id] = { group: readGroup(file, ref), madeAt, rank: info.rank, count, seconds };
    }
    return id;
  }
}
