/** What one process has asked of others: its pending requests, and the calls that its threads are in. */
import {
  anyPeer,
  anyTag,
  type Operation,
  operationKind,
  type operationSchema,
  unknownPeer,
} from "../../model/snapshot.ts";
import type { TableBuilder } from "../../model/table.ts";
import type { Role } from "../../mpi/role.ts";
import type { HostFile, HostProcess } from "../host/host-file.ts";
import { specialPeer } from "../layout/calls.ts";
import { communicator, object, objectFlag, objectKind, requestList, thread } from "../layout/state.ts";
import type { SnapshotLists } from "./lists.ts";

/** What tells one operation of a blocking call from another. */
type Side = Pick<Operation, "kind" | "peer"> & Partial<Pick<Operation, "tag" | "communicator" | "ordinal">>;

const { send, receive, collective, other } = operationKind;

export class OperationReader {
  /** The row of its first request. The others follow, in the order in which they were posted. */
  readonly firstRow: number;
  private readonly requestRefs: readonly number[];
  private readonly file: HostFile;

  constructor(
    private readonly process: HostProcess,
    private readonly lists: SnapshotLists,
    private readonly operations: TableBuilder<typeof operationSchema>,
  ) {
    this.file = process.file;
    this.requestRefs = pendingRequests(process);
    this.firstRow = operations.extend(this.requestRefs.length);
    for (let place = 0; place < this.requestRefs.length; place++)
      this.readRequest(this.requestRefs[place], this.firstRow + place);
  }

  /** The rows that the call in a `thread` record is about; none if it needs no other rank, or if that cannot be told. */
  ofCall(ref: number, path: number, role: Role): number[] {
    const { does } = role.action;
    if (does === "complete" || does === "peek") return this.requestsOf(ref, role.parameters.includes("requests"));
    const { rank } = this.process.info;
    return this.sidesOf(ref, role).map((side) =>
      this.operations.add({ rank, path, blocking: 1, tag: anyTag, ordinal: 0, ...side }),
    );
  }

  private sidesOf(ref: number, role: Role): Side[] {
    const { file, lists } = this;
    const { action } = role;
    if (action.does === "finalize") return [{ kind: collective, peer: unknownPeer }];
    if ("mode" in action && action.mode !== "blocking") return [];
    const handle = handleAt(file, ref, thread.at.handle);
    const held = this.process.refs(communicator).find((one) => handleAt(file, one, communicator.at.handle) === handle);
    if (held === undefined || handle === 0) return [];
    const on = lists.communicator(file, held);
    const side = (kind: number, peerAt: number, tagAt: number): Side[] => {
      const peer = file.i32(ref, peerAt);
      if (peer === this.process.info.procNull) return [];
      // As a destination, the same number is a mistake.
      const isWildcard = kind === receive && peer === this.process.info.anySource;
      const partner = isWildcard ? anyPeer : this.calledPeer(held, peer);
      return [{ kind, peer: partner, tag: this.tag(file.i32(ref, tagAt)), communicator: on }];
    };
    const { peer, tag, sendPeer, sendTag } = thread.at;
    if (action.does === "send") return role.sendMode === "buffered" ? [] : side(send, peer, tag);
    if (action.does === "receive" || action.does === "probe") return side(receive, peer, tag);
    if (action.does === "exchange") return [...side(send, sendPeer, sendTag), ...side(receive, peer, tag)];
    if (!role.collective) return [];
    const rooted = role.parameters.includes("peer") && !lists.isInter(on);
    const root = rooted ? this.calledPeer(held, file.i32(ref, peer)) : unknownPeer;
    return [
      { kind: collective, peer: root, communicator: on, ordinal: file.u64(held, communicator.at.collectives) + 1 },
    ];
  }

  private calledPeer(held: number, peer: number): number {
    return this.inWorld(this.lists.worldRank(this.file, held, peer));
  }

  private inWorld(rank: number): number {
    return rank >= 0 && rank < this.process.info.size ? rank : unknownPeer;
  }

  private tag(given: number): number {
    return given === this.process.info.anyTag ? anyTag : given;
  }

  private readRequest(ref: number, row: number): void {
    const { file, lists } = this;
    const { columns } = this.operations;
    const { at } = object;
    const peer = file.i32(ref, at.peer);
    const kind = kindOf(file.u8(ref, at.kind), file.u8(ref, at.flags));
    columns.rank[row] = this.process.info.rank;
    columns.kind[row] = kind;
    columns.path[row] = lists.path(lists.catalog.pathId(file, file.u32(ref, at.path)));
    columns.communicator[row] = lists.catalog.communicators.numberAt(file, ref, at.communicator);
    columns.peer[row] = peer === specialPeer.any ? anyPeer : this.inWorld(peer);
    columns.tag[row] = this.tag(file.i32(ref, at.tag));
    columns.bytes[row] = file.u64(ref, at.bytes);
    if (kind === collective) columns.ordinal[row] = file.u64(ref, at.otherBytes);
  }

  /** A handle that no request has is MPI_REQUEST_NULL, or a persistent request at rest. */
  private requestsOf(ref: number, many: boolean): number[] {
    const { file, requestRefs } = this;
    const given = new Set(many ? this.handlesOf(ref) : [handleAt(file, ref, thread.at.handle)]);
    const rows = requestRefs.map((_, place) => this.firstRow + place);
    return rows.filter((_, place) => given.has(handleAt(file, requestRefs[place], object.at.handle)));
  }

  private handlesOf(ref: number): number[] {
    const { file } = this;
    const list = file.u32(ref, thread.at.requestList);
    const width = this.process.info.handleBytes === 4 ? 4 : 8;
    const count = file.u32(ref, thread.at.requestCount);
    if (!file.holds(requestList, list)) return [];
    const bytes = file.tail(requestList, list, requestList.at.values, count * width);
    const found: number[] = [];
    for (let at = 0; bytes.length === count * width && at < bytes.length; at += width) {
      found.push(handleOf(bytes.readInt32LE(at), width === 4 ? 0 : bytes.readInt32LE(at + 4)));
    }
    return found;
  }
}

/** Their `object` records, in the order in which they were posted. */
function pendingRequests(process: HostProcess): number[] {
  const { file } = process;
  const { serial } = object.at;
  return process
    .refs(object)
    .filter((ref) => isPending(file, ref))
    .sort((a, b) => (file.u32(a, serial) - file.u32(b, serial)) | 0);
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
function kindOf(kind: number, flags: number): number {
  if (flags & objectFlag.cancelling) return other;
  if (kind === objectKind.send) return send;
  if (kind === objectKind.receive || kind === objectKind.message) return receive;
  // Persistent collectives may be started in any order, so they have no number.
  return kind === objectKind.collective && !(flags & objectFlag.persistent) ? collective : other;
}
