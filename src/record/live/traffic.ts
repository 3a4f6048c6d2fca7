/** Takes from the counters what tells who has sent, received or joined what. */
import { collectiveCallSchema, receiptSchema, sendSchema } from "../../model/snapshot.ts";
import { type Growing, TableBuilder } from "../../model/table.ts";
import { roleOf } from "../../mpi/functions.ts";
import type { Catalog } from "../decode/catalog.ts";
import type { HostFile, HostProcess } from "../host/host-file.ts";
import { counterFlag, counterRecord, counterRole, path } from "../layout/calls.ts";
import type { CommunicatorIndex } from "./communicators.ts";

// Taken out of the layout once, as these are read for every cell of every rank.
const {
  role: roleAt,
  peer: peerAt,
  count: countAt,
  flags: flagsAt,
  path: pathAt,
  commClass: groupAt,
} = counterRecord.at;
const { via: viaAt, size: sizeAt, other: otherAt, maxTicks: maxTicksAt } = counterRecord.at;

export class Traffic {
  readonly sends = new TableBuilder(sendSchema);
  readonly receipts = new TableBuilder(receiptSchema);
  readonly collectiveCalls = new TableBuilder(collectiveCallSchema);
  private readonly catalog: Catalog;
  private readonly communicators: CommunicatorIndex;
  private readonly isCollective: boolean[] = [];

  constructor(catalog: Catalog, communicators: CommunicatorIndex) {
    this.catalog = catalog;
    this.communicators = communicators;
  }

  /** The tables that grow with each rank. */
  get rows(): Growing[] {
    return [this.sends, this.receipts, this.collectiveCalls];
  }

  add(process: HostProcess): void {
    const { file } = process;
    const { rank, size } = process.info;
    for (const ref of process.refs(counterRecord)) {
      const role = file.u8(ref, roleAt);
      const peer = file.i32(ref, peerAt);
      const count = file.u64(ref, countAt);
      if (count === 0 || file.u8(ref, flagsAt) & counterFlag.failed) continue;
      if (role === counterRole.call || role === counterRole.transfer) this.addCollective(file, ref, count);
      else if (peer < 0 || peer >= size) continue;
      else if (role === counterRole.send || role === counterRole.sentMessage)
        this.addSend(file, ref, rank, peer, count);
      else if (role === counterRole.receive || role === counterRole.receivedMessage) this.addReceipt(peer, rank, count);
    }
  }

  private addSend(file: HostFile, ref: number, from: number, to: number, count: number): void {
    const row = this.sends.append();
    const { columns } = this.sends;
    columns.from[row] = from;
    columns.to[row] = to;
    columns.count[row] = count;
    columns.tag[row] = file.i32(ref, viaAt);
    columns.communicator[row] = this.communicators.ofGroup(file, file.u32(ref, groupAt));
    columns.path[row] = this.catalog.pathId(file, file.u32(ref, pathAt));
    columns.bytes[row] = file.u64(ref, sizeAt);
    columns.order[row] = file.u64(ref, otherAt);
  }

  private addReceipt(from: number, to: number, count: number): void {
    const row = this.receipts.append();
    const { columns } = this.receipts;
    columns.from[row] = from;
    columns.to[row] = to;
    columns.count[row] = count;
  }

  private addCollective(file: HostFile, ref: number, count: number): void {
    const pathRef = file.u32(ref, pathAt);
    const called = file.holds(path, pathRef) ? this.catalog.functionId(file, file.u32(pathRef, path.at.function)) : -1;
    if (called < 0) return;
    this.isCollective[called] ??= roleOf(this.catalog.functionNames[called])?.kind === "collective";
    if (!this.isCollective[called]) return;
    const row = this.collectiveCalls.append();
    const { columns } = this.collectiveCalls;
    columns.communicator[row] = this.communicators.ofGroup(file, file.u32(ref, groupAt));
    columns.function[row] = called;
    columns.count[row] = count;
  }
}

/** The longest call that has returned on one `path` record of a process. */
export function longestCallSeconds(process: HostProcess, pathRef: number): number {
  const { file } = process;
  let ticks = 0;
  for (const ref of process.refs(counterRecord)) {
    if (file.u32(ref, pathAt) !== pathRef || file.u8(ref, roleAt) >= counterRole.sentMessage) continue;
    ticks = Math.max(ticks, file.u64(ref, maxTicksAt));
  }
  return ticks * process.info.secondsPerTick;
}
