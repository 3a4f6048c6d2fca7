/** What an OTF2 archive's events refer to. Only the window's ranks exist in it, numbered from 0 in their order. */
import type { Playback } from "../../model/playback.ts";
import type { CollectiveShape, FunctionKind, MpiFunction } from "../../model/profile.ts";
import { membersOf, type TraceCommunicator } from "../../model/trace.ts";
import type { ChunkFile, Value } from "./chunks.ts";

const type = { clock: 5, string: 10, node: 12, process: 13, location: 14, region: 15, group: 18, communicator: 22 };
const paradigm = { user: 1, mpi: 4 } as const;
/** Each with its older name first. */
const groupType = { locations: [6, 4], ranks: [4, 5] } as const;
const functionRole = 1;
const otherCollectiveRole = 26;
const shapeRoles: Partial<Record<CollectiveShape, number>> = { barrier: 15, oneToAll: 23, allToOne: 24, allToAll: 25 };
const kindRoles: Partial<Record<FunctionKind, number>> = {
  file: 27,
  send: 28,
  receive: 28,
  exchange: 28,
  start: 28,
  oneSided: 29,
};
/** The longest text kept of a name, in characters. */
const longestName = 4096;

function roleOf({ kind, shape }: MpiFunction): number {
  return shape ? (shapeRoles[shape] ?? otherCollectiveRole) : (kindRoles[kind] ?? functionRole);
}

export interface Group {
  readonly id: number;
  /** From a world rank to its rank among the members that are in the window. */
  readonly ranks: ReadonlyMap<number, number>;
}

export interface Communicator {
  readonly id: number;
  readonly name: string;
  readonly group: Group;
}

export class Definitions {
  /** From a world rank to its number in the archive. */
  readonly ranks = new Map<number, number>();
  /** Region ids: the functions, the program as a whole, then the names of its own regions. */
  readonly programRegion: number;
  readonly regionIds: readonly number[];
  private readonly regionNames = new Map<string, number>();
  private readonly playback: Playback;
  private readonly groups = new Map<TraceCommunicator, Group>();
  private readonly communicators = new Map<number, Communicator>();
  private readonly strings = new Map<string, number>();
  private readonly file: ChunkFile;

  constructor(playback: Playback, file: ChunkFile) {
    const { trace, locations } = playback;
    this.playback = playback;
    this.file = file;
    for (const location of locations)
      if (trace.threads[location].thread === 0) this.ranks.set(trace.threads[location].rank, this.ranks.size);
    this.programRegion = trace.functions.length;
    this.regionIds = trace.regionTree.map(({ name }) => this.programRegion + 1 + idIn(this.regionNames, name));
  }

  /** An intercommunicator becomes one of both its groups. */
  communicator(index: number): Communicator {
    let communicator = this.communicators.get(index);
    if (!communicator) {
      const facts = this.playback.trace.communicators[index];
      communicator = { id: this.communicators.size, name: facts.name, group: this.group(facts) };
      this.communicators.set(index, communicator);
    }
    return communicator;
  }

  /** `events` is the number in each location's file. Times are nanoseconds. */
  write(events: readonly number[], first: number, last: number): void {
    const { trace, locations } = this.playback;
    this.file.define(type.clock, [1e9, first, last - first + 1, null]);
    this.writeLocations(events);
    for (const [id, called] of trace.functions.entries())
      this.writeRegion(id, called.name, roleOf(called), paradigm.mpi);
    for (const [index, name] of ["program", ...this.regionNames.keys()].entries()) {
      this.writeRegion(this.programRegion + index, name, functionRole, paradigm.user);
    }
    this.writeGroup(
      0,
      groupType.locations,
      [...locations.keys()].filter((place) => trace.threads[locations[place]].thread === 0),
    );
    for (const { id, ranks } of this.groups.values()) {
      this.writeGroup(
        id,
        groupType.ranks,
        Array.from(ranks.keys(), (rank) => this.ranks.get(rank) ?? 0),
      );
    }
    for (const { id, name, group } of this.communicators.values()) {
      this.file.define(type.communicator, [id, this.string(name || `communicator ${id}`), group.id, null, 0]);
    }
  }

  private group(facts: TraceCommunicator): Group {
    let group = this.groups.get(facts);
    if (!group) {
      const ranks = new Map<number, number>();
      for (const rank of membersOf(facts)) if (this.ranks.has(rank)) idIn(ranks, rank);
      group = { id: this.groups.size + 1, ranks };
      this.groups.set(facts, group);
    }
    return group;
  }

  private string(text: string): number {
    const known = this.strings.has(text);
    const id = idIn(this.strings, text);
    if (!known) this.file.define(type.string, [id, text.slice(0, longestName).replaceAll("\0", "")]);
    return id;
  }

  private writeLocations(events: readonly number[]): void {
    const { trace, locations } = this.playback;
    const nodes = new Map<number, number>();
    this.file.define(type.node, [0, this.string("machine"), this.string("machine"), null]);
    for (const [rank, id] of this.ranks) {
      const host = trace.hostOfRank[rank];
      const known = nodes.has(host);
      const node = idIn(nodes, host) + 1;
      if (!known)
        this.file.define(type.node, [node, this.string(trace.hosts[host] ?? "unknown"), this.string("node"), 0]);
      this.file.define(type.process, [id, this.string(`MPI Rank ${rank}`), [1], node, null]);
    }
    for (const [place, location] of locations.entries()) {
      const { rank, thread } = trace.threads[location];
      this.file.define(type.location, [
        place,
        this.string(`Thread ${thread}`),
        [1],
        events[place],
        this.ranks.get(rank) ?? 0,
      ]);
    }
  }

  private writeRegion(id: number, name: string, role: number, of: number): void {
    const [named, nothing] = [this.string(name), this.string("")];
    // Scalasca recognises an MPI function by its source file.
    const file = of === paradigm.mpi ? this.string("MPI") : nothing;
    this.file.define(type.region, [id, named, nothing, [0], file, 0, 0, named, [role, of], 0]);
  }

  private writeGroup(id: number, [older, newer]: readonly [number, number], members: readonly number[]): void {
    const start: Value[] = [id, this.string(""), [older], members.length];
    this.file.define(type.group, start.concat(members, [[newer, paradigm.mpi], 0]));
  }
}

/** Numbers keys from 0, in order of first sight. */
function idIn<Key>(ids: Map<Key, number>, key: Key): number {
  const id = ids.get(key) ?? ids.size;
  ids.set(key, id);
  return id;
}
