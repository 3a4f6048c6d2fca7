/** What one process has asked of others: its pending requests, and the calls that its threads are in. */
import { anyPeer, anyTag, type Operation, unknownPeer } from "../../model/snapshot.ts";
import type { Role } from "../../mpi/role.ts";
import type { Catalog } from "../catalog.ts";
import type { HostFile, HostProcess } from "../host-file.ts";
import { specialPeer } from "../layout/calls.ts";
import { communicator, handles, object, objectFlag, objectKind, thread } from "../layout/state.ts";
import type { CommunicatorIndex } from "./communicators.ts";

/** What tells one operation of a blocking call from another. */
type Side = Pick<Operation, "kind" | "peer"> & Partial<Pick<Operation, "tag" | "communicator" | "ordinal">>;

export class Operations {
  /** Requests in the order in which they were posted, then those of `ofCall`. */
  readonly all: Operation[];
  private readonly requestRefs: number[];
  private readonly firstIndex: number;
  private readonly process: HostProcess;
  private readonly file: HostFile;
  private readonly catalog: Catalog;
  private readonly communicators: CommunicatorIndex;

  constructor(process: HostProcess, catalog: Catalog, communicators: CommunicatorIndex, firstIndex: number) {
    const { file } = process;
    this.process = process;
    this.file = file;
    this.catalog = catalog;
    this.communicators = communicators;
    this.firstIndex = firstIndex;
    this.requestRefs = process
      .refs(object)
      .filter((ref) => isPending(file, ref))
      .sort((a, b) => (file.u32(a, object.at.serial) - file.u32(b, object.at.serial)) | 0);
    this.all = this.requestRefs.map((ref, place) => this.request(ref, firstIndex + place));
  }

  /** What the call in a `thread` record is about; nothing if it needs no other rank, or if that cannot be told. */
  ofCall(ref: number, path: number, name: string, role: Role): Operation[] {
    const { does } = role.action;
    if (does === "complete" || does === "peek") return this.requestsOf(ref, role.parameters.includes("requests"));
    return this.sidesOf(ref, name, role).map(({ kind, peer, tag = anyTag, communicator = -1, ordinal = 0 }) => {
      const [index, { rank }] = [this.firstIndex + this.all.length, this.process.info];
      const operation = {
        index,
        rank,
        kind,
        path,
        blocking: true,
        communicator,
        peer,
        tag,
        bytes: Number.NaN,
        ordinal,
      };
      this.all.push(operation);
      return operation;
    });
  }

  private sidesOf(ref: number, name: string, role: Role): Side[] {
    const { file, communicators } = this;
    const { action } = role;
    if (action.does === "finalize") return [{ kind: "collective", peer: unknownPeer }];
    if ("mode" in action && action.mode !== "blocking") return [];
    const handle = handleAt(file, ref, thread.at.handle);
    const held = this.process.refs(communicator).find((one) => handleAt(file, one, communicator.at.handle) === handle);
    if (held === undefined || handle === 0) return [];
    const on = communicators.of(file, held);
    const side = (kind: "send" | "receive", peerAt: number, tagAt: number): Side[] => {
      const peer = file.i32(ref, peerAt);
      if (peer === this.process.info.procNull) return [];
      return [{ kind, peer: this.calledPeer(held, peer), tag: this.tag(file.i32(ref, tagAt)), communicator: on }];
    };
    const { peer, tag, sendPeer, sendTag } = thread.at;
    if (action.does === "send") return name.includes("Bsend") ? [] : side("send", peer, tag);
    if (action.does === "receive" || action.does === "probe") return side("receive", peer, tag);
    if (action.does === "exchange") return [...side("send", sendPeer, sendTag), ...side("receive", peer, tag)];
    if (!role.collective) return [];
    const rooted = role.parameters.includes("peer") && !communicators.isInter(on);
    const root = rooted ? this.calledPeer(held, file.i32(ref, peer)) : unknownPeer;
    return [
      { kind: "collective", peer: root, communicator: on, ordinal: file.u64(held, communicator.at.collectives) + 1 },
    ];
  }

  private calledPeer(held: number, peer: number): number {
    if (peer === this.process.info.anySource) return anyPeer;
    return this.inWorld(this.communicators.worldRank(this.file, held, peer));
  }

  private inWorld(rank: number): number {
    return rank >= 0 && rank < this.process.info.size ? rank : unknownPeer;
  }

  private tag(given: number): number {
    return given === this.process.info.anyTag ? anyTag : given;
  }

  private request(ref: number, index: number): Operation {
    const { file } = this;
    const { at } = object;
    const peer = file.i32(ref, at.peer);
    const kind = kindOf(file.u8(ref, at.kind), file.u8(ref, at.flags));
    return {
      index,
      rank: this.process.info.rank,
      kind,
      path: this.catalog.pathId(file, file.u32(ref, at.path)),
      blocking: false,
      communicator: this.communicators.byId(file, ref, at.communicator),
      peer: peer === specialPeer.any ? anyPeer : this.inWorld(peer),
      tag: this.tag(file.i32(ref, at.tag)),
      bytes: file.u64(ref, at.bytes),
      ordinal: kind === "collective" ? file.u64(ref, at.otherBytes) : 0,
    };
  }

  /** A handle that no request has is MPI_REQUEST_NULL, or a persistent request at rest. */
  private requestsOf(ref: number, many: boolean): Operation[] {
    const { file } = this;
    const given = many ? this.handlesOf(ref) : [handleAt(file, ref, thread.at.handle)];
    let all: Set<number> | undefined;
    return this.all.slice(0, this.requestRefs.length).filter((_, place) => {
      const handle = handleAt(file, this.requestRefs[place], object.at.handle);
      // Most programs list their requests in the order of posting.
      if (given[place] === handle) return true;
      all ??= new Set(given);
      return all.has(handle);
    });
  }

  private handlesOf(ref: number): number[] {
    const { file } = this;
    const list = file.u32(ref, thread.at.handles);
    const width = this.process.info.handleBytes === 4 ? 4 : 8;
    const count = file.u32(ref, thread.at.requestCount);
    if (!file.holds(handles, list)) return [];
    const bytes = file.tail(handles, list, handles.at.values, count * width);
    const found: number[] = [];
    for (let at = 0; bytes.length === count * width && at < bytes.length; at += width) {
      found.push(handleOf(bytes.readInt32LE(at), width === 4 ? 0 : bytes.readInt32LE(at + 4)));
    }
    return found;
  }
}

/** A handle is a 32-bit number or an address, and the low 52 bits of an address tell it from any other. */
function handleOf(low: number, high: number): number {
  return low + (high & 0xfffff) * 2 ** 32;
}

function handleAt(file: HostFile, ref: number, at: number): number {
  return handleOf(file.i32(ref, at), file.i32(ref, at + 4));
}

function isPending(file: HostFile, ref: number): boolean {
  const kind = file.u8(ref, object.at.kind);
  if (kind === objectKind.free || kind === objectKind.type) return false;
  return kind === objectKind.message || (file.u8(ref, object.at.flags) & objectFlag.active) !== 0;
}

/** A message that a matched probe has found is taken, just as by a posted receive. */
function kindOf(kind: number, flags: number): Operation["kind"] {
  if (flags & objectFlag.cancelling) return "other";
  if (kind === objectKind.send) return "send";
  if (kind === objectKind.receive || kind === objectKind.message) return "receive";
  // Persistent collectives may be started in any order, so they have no number.
  return kind === objectKind.collective && !(flags & objectFlag.persistent) ? "collective" : "other";
}
