/** What a finalized rank still held. */
import { leakKinds, type leakSchema } from "../../model/profile.ts";
import type { TableBuilder } from "../../model/table.ts";
import type { Catalog } from "../decode/catalog.ts";
import type { HostProcess } from "../host/host-file.ts";
import { communicator, object, objectKind } from "../layout/state.ts";

const kinds = {
  request: leakKinds.indexOf("request"),
  communicator: leakKinds.indexOf("communicator"),
  type: leakKinds.indexOf("type"),
};

export function addLeaks(leaks: TableBuilder<typeof leakSchema>, process: HostProcess, catalog: Catalog): void {
  const { file } = process;
  const rows = new Map<number, number>();
  const add = (kind: number, madeAt: number): void => {
    // Predefined objects, and those made during a pause, have no place of making.
    const path = catalog.pathId(file, madeAt);
    if (path < 0) return;
    const key = path * leakKinds.length + kind;
    const row = rows.get(key) ?? leaks.add({ rank: process.info.rank, kind, path, count: 0 });
    rows.set(key, row);
    leaks.columns.count[row]++;
  };
  for (const ref of process.refs(object)) {
    const kind = file.u8(ref, object.at.kind);
    if (kind === objectKind.free) continue;
    add(kind === objectKind.type ? kinds.type : kinds.request, file.u32(ref, object.at.madeAt));
  }
  for (const ref of process.refs(communicator)) {
    if (file.u64(ref, communicator.at.handle) !== 0) add(kinds.communicator, file.u32(ref, communicator.at.madeAt));
  }
}
