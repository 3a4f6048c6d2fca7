/** The profile's `leaks`: the requests, communicators and datatypes that a rank still held when it had finalized. */
import { leakKinds, leakSchema, type Profile } from "../../model/profile.ts";
import { RankRows } from "../../model/table.ts";
import type { Catalog } from "../decode/catalog.ts";
import type { DecodedRank } from "../decode/rank.ts";
import { processState } from "../layout/host.ts";
import { communicator, object, objectKind } from "../layout/state.ts";
import { renumberRows } from "./merge.ts";
import type { Resolved, TableReader } from "./table-reader.ts";

export class LeakReader implements TableReader {
  private readonly rows: RankRows<typeof leakSchema>;

  constructor(
    private readonly catalog: Catalog,
    ranks: number,
  ) {
    this.rows = new RankRows(leakSchema, ranks);
  }

  add({ rank, info, process }: DecodedRank): void {
    if (info.state !== processState.finished) return;
    const { file } = process;
    for (const ref of process.refs(object)) {
      const kind = file.u8(ref, object.at.kind);
      if (kind === objectKind.free) continue;
      const madeAt = this.catalog.pathId(file, file.u32(ref, object.at.madeAt));
      this.count(kind === objectKind.type ? "type" : "request", madeAt);
    }
    for (const ref of process.refs(communicator)) {
      if (file.u64(ref, communicator.at.handle) === 0) continue;
      this.count("communicator", this.catalog.pathId(file, file.u32(ref, communicator.at.madeAt)));
    }
    this.rows.endRank(rank);
  }

  finish({ finalPath }: Resolved): Partial<Profile> {
    renumberRows(this.rows, finalPath, "path");
    return { leaks: this.rows.finish() };
  }

  /** Predefined objects, and those made during a pause, have no path and do not count. */
  private count(name: (typeof leakKinds)[number], path: number): void {
    if (path < 0) return;
    const kind = leakKinds.indexOf(name);
    const row = this.rows.rowOf(path * leakKinds.length + kind);
    const { columns } = this.rows;
    columns.kind[row] = kind;
    columns.path[row] = path;
    columns.count[row]++;
  }
}
