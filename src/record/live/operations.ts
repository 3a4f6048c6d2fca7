/** What one process has asked of others: its pending requests, and the calls that its threads are in. */
import { anyPeer, anyTag, type Operation, unknownPeer } from "../../model/snapshot.ts";
import type { Role } from "../../mpi/role.ts";
import type { Catalog } from "../catalog.ts";
import type { HostFile, HostProcess } from "../host-file.ts";
import { specialPeer } from "../layout/calls.ts";
import { communicator, handles, object, objectFlag, objectKind, thread } from "../layout/state.ts";
import type { CommunicatorIndex } from "./communicators.ts";

const blank = { communicator: -1, peer: unknownPeer, tag: anyTag, bytes: Number.NaN, ordinal: 0 } as const;

export class Operations {
  /** Requests in the order in which they were posted, then those of `ofCall`. */
  readonly all: Operation[];
  private readonly requestRefs: number[];
  private byHandle: Map<bigint, Operation[]> | undefined;
  private readonly process: HostProcess;
  private readonly file: HostFile;
  private readonly catalog: Catalog;
  private readonly communicators: CommunicatorIndex;

  constructor(process: HostProcess, catalog: Catalog, communicators: CommunicatorIndex) {
    const { file } = process;
    this.process = process;
    this.file = file;
    this.catalog = catalog;
    this.communicators = communicators;
    this.requestRefs = process
      .refs(object)
      .filter((ref) => isPending(file, ref))
      .sort((a, b) => (file.u32(a, object.at.serial) - file.u32(b, object.at.serial)) | 0);
    this.all = this.requestRefs.map((ref) => this.request(ref));
  }

  /** What the call in a `thread` record is about; nothing if it needs no other rank, or if that cannot be told. */
  ofCall(ref: number, path: number, name: string, role: Role): Operation[] {
    const { does } = role.action;
    if (does === "complete" || does === "peek") return this.requestsOf(ref, role.parameters.includes("requests"));
    const own = this.ownOperations(ref, path, name, role);
    this.all.push(...own);
    return own;
  }

  private ownOperations(ref: number, path: number, name: string, role: Role): Operation[] {
    const { file, communicators } = this;
    const { action } = role;
    if (action.does === "finalize") return [{ ...blank, kind: "collective", path, blocking: true }];
    if ("mode" in action && action.mode !== "blocking") return [];
    const handle = file.exact(ref, thread.at.handle);
    const held = this.process.refs(communicator).find((one) => file.exact(one, communicator.at.handle) === handle);
    if (held === undefined || handle === 0n) return [];
    const common = { ...blank, path, blocking: true, communicator: communicators.of(file, held) };
    const side = (kind: "send" | "receive", peerAt: number, tagAt: number): Operation[] => {
      const peer = file.i32(ref, peerAt);
      if (peer === this.process.info.procNull) return [];
      return [{ ...common, kind, peer: this.calledPeer(held, peer), tag: this.tag(file.i32(ref, tagAt)) }];
    };
    const { peer, tag, sendPeer, sendTag } = thread.at;
    if (action.does === "send") return name.includes("Bsend") ? [] : side("send", peer, tag);
    if (action.does === "receive" || action.does === "probe") return side("receive", peer, tag);
    if (action.does === "exchange") return [...side("send", sendPeer, sendTag), ...side("receive", peer, tag)];
    if (!role.collective) return [];
    const rooted = role.parameters.includes("peer") && !communicators.isInter(common.communicator);
    const root = rooted ? this.calledPeer(held, file.i32(ref, peer)) : unknownPeer;
    return [{ ...common, kind: "collective", peer: root, ordinal: file.u64(held, communicator.at.collectives) + 1 }];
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

  private request(ref: number): Operation {
    const { file } = this;
    const { at } = object;
    const peer = file.i32(ref, at.peer);
    const kind = kindOf(file.u8(ref, at.kind), file.u8(ref, at.flags));
    return {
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
    if (!this.byHandle) {
      this.byHandle = new Map();
      for (const [index, request] of this.requestRefs.entries()) {
        const handle = file.exact(request, object.at.handle);
        if (!this.byHandle.get(handle)?.push(this.all[index])) this.byHandle.set(handle, [this.all[index]]);
      }
    }
    const given = many ? this.handlesOf(ref) : [file.exact(ref, thread.at.handle)];
    return [...new Set(given)].flatMap((handle) => this.byHandle?.get(handle) ?? []);
  }

  private handlesOf(ref: number): bigint[] {
    const { file } = this;
    const list = file.u32(ref, thread.at.handles);
    const width = this.process.info.handleBytes === 4 ? 4 : 8;
    const count = file.u32(ref, thread.at.requestCount);
    if (!file.holds(handles, list)) return [];
    const bytes = file.tail(handles, list, handles.at.values, count * width);
    if (bytes.length < count * width) return [];
    return Array.from({ length: count }, (_, index) =>
      width === 4 ? BigInt(bytes.readUInt32LE(4 * index)) : bytes.readBigUInt64LE(8 * index),
    );
  }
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
