/** What the refs and ids in a host's trace stand for. */
import { sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import { any, none, partKind, type TraceCommunicator } from "../../model/trace.ts";
import { roleOf } from "../../mpi/functions.ts";
import type { Role } from "../../mpi/role.ts";
import type { RecordedJob } from "../fold/fold.ts";
import { mostRanks } from "../fold/survey.ts";
import { readGroup } from "../groups.ts";
import type { HostFile } from "../host-file.ts";
import { cell, cellFlag, cellRole, group, path, specialPeer } from "../layout/calls.ts";
import { region } from "../layout/regions.ts";

/** A `part` belongs to the call before it. Init, Finalize and calls that the profile does not know are `hidden`. */
export enum cellForm {
  part,
  call,
  hidden,
}

/** A cell as a cursor knows it: what is always so, and what was so when it was last added to. */
export class CellMemo {
  form = cellForm.part;
  path = none;
  /** A `partKind`, or `none`. */
  part = none;
  peer = none;
  communicator = none;
  sentBytes = 0;
  receivedBytes = 0;
  tag = 0;
  tagStep = 0;
  /** `null` where it has no request. */
  requestStep: number | null = null;
  group = 0;
  /** Items give its bytes in both directions. */
  isTransfer = false;
  /** The bytes that they give first were received. */
  inward = false;
}

const unknownCommunicator: TraceCommunicator = { name: "", members: [], remoteMembers: [] };

/** The job's communicators, numbered as they are met. */
export class CommunicatorIndex {
  readonly list: TraceCommunicator[] = [];
  private readonly indices = new Map<string, number>();

  indexOf(low: number, high: number, facts: TraceCommunicator): number {
    if (low === 0 && high === 0) return none;
    const key = `${low} ${high}`;
    const index = this.indices.get(key) ?? this.list.length;
    this.indices.set(key, index);
    if (!this.list[index] || this.list[index] === unknownCommunicator) this.list[index] = facts;
    return index;
  }
}

function partOf(role: number, called: Role | undefined): number {
  const does = called?.action.does;
  switch (role) {
    case cellRole.send:
    case cellRole.sentMessage:
      return partKind.send;
    case cellRole.receive:
    case cellRole.receivedMessage:
      return partKind.receive;
    case cellRole.completedSend:
    case cellRole.completedOther:
      return partKind.complete;
    case cellRole.post:
      if (does !== "probe") return does === "exchange" ? none : partKind.post;
      return called?.parameters.includes("message") ? partKind.claim : partKind.probe;
    case cellRole.transfer:
      return called?.collective ? partKind.collective : partKind.transfer;
    case cellRole.transferPart:
      return called?.kind === "file" ? partKind.transfer : partKind.collective;
    default:
      return called?.collective ? partKind.collective : none;
  }
}

export class Meanings {
  private readonly file: HostFile;
  private readonly profile: Profile;
  private readonly communicators: CommunicatorIndex;
  private readonly paths = new Map<number, number>();
  private readonly regions = new Map<number, number>();
  private readonly groups = new Map<number, TraceCommunicator>();

  /** Asks the job about all refs at once, since it is fast only for one file after another. */
  constructor(job: RecordedJob, file: HostFile, profile: Profile, communicators: CommunicatorIndex) {
    this.file = file;
    this.profile = profile;
    this.communicators = communicators;
    for (const process of file.processes) {
      for (const ref of process.refs(path)) this.paths.set(ref, job.pathOf(file, ref));
      for (const ref of process.refs(region)) this.regions.set(ref, job.regionOf(file, ref));
    }
  }

  path(ref: number): number {
    return this.paths.get(ref) ?? none;
  }

  region(ref: number): number {
    const index = this.regions.get(ref) ?? none;
    return index < this.profile.regionTree.length ? index : none;
  }

  roleAt(pathId: number): Role | undefined {
    const called = this.profile.paths?.[pathId]?.function;
    return called === undefined ? undefined : roleOf(this.profile.functions[called].name);
  }

  peer(recorded: number): number {
    if (recorded === specialPeer.any) return any;
    return recorded >= 0 && recorded < this.profile.run.ranks ? recorded : none;
  }

  /** Its path is `none` if the profile does not know it, as when a running job made it a moment ago. */
  cell(ref: number): CellMemo | undefined {
    const { file } = this;
    if (!file.holds(cell, ref)) return undefined;
    const role = file.u8(ref, cell.at.role);
    const flags = file.u8(ref, cell.at.flags);
    const memo = new CellMemo();
    memo.path = this.path(file.u32(ref, cell.at.path));
    const called = this.roleAt(memo.path);
    memo.peer = this.peer(file.i32(ref, cell.at.peer));
    memo.group = file.u32(ref, cell.at.group);
    const isCall = role < cellRole.sentMessage;
    if (isCall) memo.form = memo.path === none || called?.kind === "lifecycle" ? cellForm.hidden : cellForm.call;
    memo.part = flags & cellFlag.failed ? (isCall ? none : partKind.cancel) : partOf(role, called);
    // The call that completed it was not recorded, so nothing says when the message arrived.
    if (role === cellRole.receivedMessage && file.u32(ref, cell.at.via) === 0) memo.part = partKind.complete;
    memo.isTransfer = role === cellRole.transfer || role === cellRole.transferPart;
    memo.inward = memo.isTransfer ? (flags & cellFlag.inward) !== 0 : memo.part === partKind.receive;
    return memo;
  }

  communicator(low: number, high: number, groupRef: number): number {
    return this.communicators.indexOf(low, high, this.group(groupRef));
  }

  private group(ref: number): TraceCommunicator {
    let facts = this.groups.get(ref);
    if (!facts && this.file.holds(group, ref)) {
      const { name, members, remoteMembers } = readGroup(this.file, ref);
      const size = sumOf([...(members ?? []), ...(remoteMembers ?? [])], ({ count }) => count);
      if (members && size <= mostRanks) facts = { name, members, remoteMembers: remoteMembers ?? [] };
    }
    this.groups.set(ref, facts ?? unknownCommunicator);
    return facts ?? unknownCommunicator;
  }
}
