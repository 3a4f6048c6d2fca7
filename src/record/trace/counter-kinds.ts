/** What the counters and communicator ids that a job's trace names stand for. */

import type { CounterType } from "../../model/counters.ts";
import type { MpiFunction } from "../../model/functions.ts";
import type { Profile } from "../../model/profile.ts";
import { any, none, partKind, type TraceCommunicator } from "../../model/trace.ts";
import { TripleIndex } from "../../model/triples.ts";
import { roleOf } from "../../mpi/functions.ts";
import type { Catalog } from "../decode/catalog.ts";
import { memberCount } from "../decode/communicators.ts";
import type { RecordedCounter } from "../decode/counters.ts";
import type { HostFile } from "../host/host-file.ts";
import { mostRanks } from "../host/survey.ts";
import { specialPeer } from "../layout/calls.ts";

/** All that never changes about a counter, but for its peer. Counters of different ranks share one. */
export interface CounterKind {
  readonly type: CounterType;
  /** The profile's path, or `none` if the profile does not know it, as when a running job made it a moment ago. */
  readonly path: number;
  /** Its calls become events. Those of Init and Finalize, and those without a path, do not. */
  readonly isShown: boolean;
  /** The `partKind` that an addition to it gives its call, or `none`. */
  readonly part: number;
  readonly commClass: number;
}

const unknownCommunicator: TraceCommunicator = { name: "", members: [], remoteMembers: [] };

/** `isTimed` is false if the call that completed the counter's requests was not recorded. */
function partOf(
  { role, isCall, sends, receives, failed }: CounterType,
  isTimed: boolean,
  called?: MpiFunction,
): number {
  // Without that call, nothing says when the message arrived.
  if (role === "receivedMessage" && !isTimed) return partKind.complete;
  if (failed) return isCall ? none : partKind.cancel;
  if (sends) return partKind.send;
  if (receives) return partKind.receive;
  switch (role) {
    case "completedSend":
    case "completedOther":
      return partKind.complete;
    case "post":
      if (called?.does !== "probe") return called?.does === "exchange" ? none : partKind.post;
      return roleOf(called.name)?.parameters.includes("message") ? partKind.claim : partKind.probe;
    case "transfer":
      return called?.collective ? partKind.collective : partKind.transfer;
    case "transferPart":
      return called?.kind === "file" ? partKind.transfer : partKind.collective;
    default:
      return called?.collective ? partKind.collective : none;
  }
}

export class CounterKinds {
  readonly all: CounterKind[] = [];
  /** The trace lists only the communicators that its events name, in the order in which cursors meet them. */
  readonly communicators: TraceCommunicator[] = [];
  private readonly kindIds = new TripleIndex();
  /** For each of the catalog's communicators, its index in that list. */
  private readonly listed = new Map<number, number>();

  /** `finalPath` gives the profile's path for one of the catalog. */
  constructor(
    private readonly catalog: Catalog,
    private readonly profile: Profile,
    private readonly finalPath: Int32Array,
  ) {}

  /** An index into `all`. */
  indexOf({ type, completedBy, commClass }: RecordedCounter): number {
    const id = this.kindIds.idOf(type.id, Number(completedBy >= 0), commClass);
    if (id === this.all.length) {
      const path = this.finalPath[type.path] ?? none;
      const part = partOf(type, completedBy >= 0, path === none ? undefined : type.called);
      this.all.push({ type, path, isShown: this.shownPath(type.path) !== none, part, commClass });
    }
    return id;
  }

  /** The profile's path for one of the catalog, or `none` if its calls do not become events. */
  shownPath(recorded: number): number {
    const called = this.catalog.functions[this.catalog.functionOf(recorded)];
    return called?.kind === "lifecycle" ? none : (this.finalPath[recorded] ?? none);
  }

  region(file: HostFile, ref: number): number {
    const index = this.catalog.regions.nodeOf(file, ref);
    return index < this.profile.regionTree.length ? index : none;
  }

  peer(recorded: number): number {
    if (recorded === specialPeer.any) return any;
    return recorded >= 0 && recorded < this.profile.run.ranks ? recorded : none;
  }

  /** An index into `communicators`, from the halves of a recorded id. Its class is -1 where the item does not tell. */
  communicator(low: number, high: number, commClass: number): number {
    const number = this.catalog.communicators.numberOf(low, high);
    if (number < 0) return none;
    if (!this.listed.has(number)) this.listed.set(number, this.communicators.push(unknownCommunicator) - 1);
    const index = this.listed.get(number) as number;
    if (this.communicators[index] !== unknownCommunicator) return index;
    const { name = "", members, remoteMembers } = this.catalog.communicators.classes[commClass] ?? {};
    if (members) {
      const credible = memberCount([...members, ...(remoteMembers ?? [])]) <= mostRanks;
      if (credible) this.communicators[index] = { name, members, remoteMembers: remoteMembers ?? [] };
    }
    return index;
  }
}
