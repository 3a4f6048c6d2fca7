/** What the refs and ids in a job's trace stand for. */
import { sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import { any, none, partKind, type TraceCommunicator } from "../../model/trace.ts";
import { TripleIndex } from "../../model/triples.ts";
import { roleOf } from "../../mpi/functions.ts";
import type { Role } from "../../mpi/role.ts";
import { roleTraits, Trait } from "../cell-type.ts";
import { readGroup } from "../groups.ts";
import type { HostFile } from "../host/host-file.ts";
import { mostRanks } from "../host/survey.ts";
import { communicatorClass, counterFlag, counterRecord, counterRole, specialPeer } from "../layout/calls.ts";
import type { RecordedJob } from "../profile/read.ts";

/** A `part` belongs to the call before it. Init, Finalize and calls that the profile does not know are `hidden`. */
export enum cellForm {
  part,
  call,
  hidden,
}

/** All that never changes about a cell, but for its peer. Cells of different ranks share one. */
export interface CellKind {
  readonly form: cellForm;
  /** `none` if the profile does not know it, as when a running job made it a moment ago. */
  readonly path: number;
  /** A `partKind`, or `none`. */
  readonly part: number;
  readonly group: TraceCommunicator;
  /** Items give its bytes in both directions. */
  readonly isTransfer: boolean;
  /** The bytes that they give first were received. */
  readonly inward: boolean;
  readonly cancels: boolean;
}

export const unknownGroup: TraceCommunicator = { name: "", members: [], remoteMembers: [] };

function partOf(role: number, traits: number, called: Role | undefined): number {
  if (traits & Trait.sent) return partKind.send;
  if (traits & Trait.received) return partKind.receive;
  const does = called?.action.does;
  switch (role) {
    case counterRole.completedSend:
    case counterRole.completedOther:
      return partKind.complete;
    case counterRole.post:
      if (does !== "probe") return does === "exchange" ? none : partKind.post;
      return called?.parameters.includes("message") ? partKind.claim : partKind.probe;
    case counterRole.transfer:
      return called?.collective ? partKind.collective : partKind.transfer;
    case counterRole.transferPart:
      return called?.kind === "file" ? partKind.transfer : partKind.collective;
    default:
      return called?.collective ? partKind.collective : none;
  }
}

function groupAt(file: HostFile, ref: number): TraceCommunicator {
  if (!file.holds(communicatorClass, ref)) return unknownGroup;
  const { name, members, remoteMembers } = readGroup(file, ref);
  const size = sumOf([...(members ?? []), ...(remoteMembers ?? [])], ({ count }) => count);
  return members && size <= mostRanks ? { name, members, remoteMembers: remoteMembers ?? [] } : unknownGroup;
}

/** The bytes of a group's sizes, name and members. */
function contentOf(file: HostFile, ref: number): string {
  if (!file.holds(communicatorClass, ref)) return "";
  const { size, ranges } = communicatorClass.at;
  return (
    file.span(ref, size, ranges - size).toString("latin1") +
    file.tail(communicatorClass, ref, ranges).toString("latin1")
  );
}

/** Whatever takes a host file is fast only for one file after another. */
export class Meanings {
  readonly kinds: CellKind[] = [];
  /** Numbered as they are met. */
  readonly communicators: TraceCommunicator[] = [];
  private readonly kindIds = new TripleIndex();
  private readonly communicatorIds = new TripleIndex();
  private readonly groups: TraceCommunicator[] = [];
  private readonly groupIds = new Map<string, number>();
  private readonly job: RecordedJob;
  private readonly profile: Profile;

  constructor(job: RecordedJob, profile: Profile) {
    this.job = job;
    this.profile = profile;
  }

  path(file: HostFile, ref: number): number {
    return this.job.pathOf(file, ref);
  }

  region(file: HostFile, ref: number): number {
    const index = this.job.regionOf(file, ref);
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

  /** An id that equal groups share, for `kindOf`. */
  groupOf(file: HostFile, ref: number): number {
    const key = contentOf(file, ref);
    const id = this.groupIds.get(key) ?? this.groups.push(groupAt(file, ref)) - 1;
    this.groupIds.set(key, id);
    return id;
  }

  /** An index into `kinds`, for the cell at `ref`. */
  kindOf(file: HostFile, ref: number, groupId: number): number {
    const pathId = this.path(file, file.u32(ref, counterRecord.at.path));
    const recordedRole = file.u8(ref, counterRecord.at.role);
    // The call that completed it was not recorded, so nothing says when the message arrived.
    const untimed = recordedRole === counterRole.receivedMessage && file.u32(ref, counterRecord.at.via) === 0;
    const role = untimed ? counterRole.completedOther : recordedRole;
    const flags = untimed ? 0 : file.u8(ref, counterRecord.at.flags);
    const id = this.kindIds.idOf(pathId, (flags << 8) | role, groupId);
    if (id === this.kinds.length) this.kinds.push(this.describe(pathId, role, flags, groupId));
    return id;
  }

  /** An index into `communicators`, from the halves of a recorded id. */
  communicator(low: number, high: number, facts: TraceCommunicator): number {
    if (low === 0 && high === 0) return none;
    const { communicators } = this;
    const index = this.communicatorIds.idOf(low, high);
    if (index === communicators.length || communicators[index] === unknownGroup) communicators[index] = facts;
    return index;
  }

  private describe(pathId: number, role: number, flags: number, groupId: number): CellKind {
    const called = this.roleAt(pathId);
    const traits = roleTraits(role, flags);
    const isCall = (traits & Trait.calls) !== 0;
    const isHidden = pathId === none || called?.kind === "lifecycle";
    const part = flags & counterFlag.failed ? (isCall ? none : partKind.cancel) : partOf(role, traits, called);
    return {
      form: isCall ? (isHidden ? cellForm.hidden : cellForm.call) : cellForm.part,
      path: pathId,
      part,
      group: this.groups[groupId],
      isTransfer: (traits & Trait.transfers) !== 0,
      inward: (traits & Trait.inward) !== 0,
      cancels: called?.action.does === "cancel",
    };
  }
}
