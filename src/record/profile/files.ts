/** The profile's `files`: a row for each rank and file that it opened with MPI-IO. */
import type { Counter } from "../../model/counters.ts";
import { fileSchema, otherFiles } from "../../model/files.ts";
import type { Profile } from "../../model/profile.ts";
import { RankRows } from "../../model/table.ts";
import type { Catalog } from "../decode/catalog.ts";
import { RecordedCounter } from "../decode/counters.ts";
import type { DecodedRank, RankCounter } from "../decode/rank.ts";
import { fileRecord } from "../layout/calls.ts";
import { processFlag } from "../layout/host.ts";
import type { Resolved, TableReader } from "./table-reader.ts";

/** Whether it counts reads or writes, or the requests of those. */
function accessesData({ type: { called, failed } }: Counter): boolean {
  return !failed && (called.does === "transfer" || called.does === "readFile" || called.splitPart !== undefined);
}

export class FileReader implements TableReader {
  private readonly rows: RankRows<typeof fileSchema>;
  private readonly nameIds = new Map<string, number>();
  /** A probe from before files were recorded has counted reads or writes. */
  private lacksNames = false;

  constructor(
    private readonly catalog: Catalog,
    ranks: number,
  ) {
    this.rows = new RankRows(fileSchema, ranks);
  }

  add(rank: DecodedRank): void {
    if (!this.catalog.functions.some(({ kind }) => kind === "file")) return;
    const own = rank.counters.filter(({ type }) => type.kind === "file");
    if (own.length === 0) return;
    const namesByRef = this.namesOf(rank);
    const secondsOfRequests = own.some(({ completedBy }) => completedBy >= 0) ? requestSeconds(rank) : null;
    const costliest = new Map<number, number>();
    for (const counter of own) {
      // A call in progress has no counter yet that could name its file.
      if (!(counter instanceof RecordedCounter)) continue;
      let name = namesByRef.get(counter.classRef);
      if (name === undefined) {
        if (!accessesData(counter)) continue;
        this.lacksNames ||= namesByRef.size === 0 && !rank.hasFlag(processFlag.outOfSpace);
        name = this.nameId(otherFiles);
      }
      const row = this.rowOf(name);
      const seconds = counter.type.isCall
        ? counter.seconds
        : counter.count * (secondsOfRequests?.get(counter.completedBy) ?? 0);
      this.addCounter(row, counter, seconds);
      if (seconds <= (costliest.get(row) ?? -1)) continue;
      costliest.set(row, seconds);
      this.rows.columns.path[row] = counter.type.path;
    }
    this.rows.endRank(rank.rank);
  }

  finish({ finalPath }: Resolved): Partial<Profile> {
    if (this.lacksNames) return {};
    const files = this.rows.finish();
    files.path.set(files.path.map((path) => finalPath[path] ?? -1));
    return { files, fileNames: [...this.nameIds.keys()] };
  }

  private namesOf({ process }: DecodedRank): Map<number, number> {
    const { file } = process;
    const nameAt = (ref: number): string =>
      file.tail(fileRecord, ref, fileRecord.at.name, file.u32(ref, fileRecord.at.length)).toString() || otherFiles;
    return new Map(Array.from(process.refs(fileRecord), (ref) => [ref, this.nameId(nameAt(ref))]));
  }

  private nameId(name: string): number {
    const id = this.nameIds.get(name) ?? this.nameIds.size;
    this.nameIds.set(name, id);
    return id;
  }

  private rowOf(name: number): number {
    if (this.rows.find(name) >= 0) return this.rows.find(name);
    const row = this.rows.rowOf(name);
    const { columns } = this.rows;
    columns.name[row] = name;
    columns.minBytes[row] = columns.maxBytes[row] = Number.NaN;
    return row;
  }

  private addCounter(row: number, counter: RankCounter, seconds: number): void {
    const { columns } = this.rows;
    const { type, count } = counter;
    columns.seconds[row] += seconds;
    if (type.called.does === "makeCommunicator") columns.openCount[row] += count;
    if (!accessesData(counter)) return;
    const side = type.called.writesFile ? "write" : "read";
    columns[`${side}Seconds`][row] += seconds;
    if (type.isCall && type.called.splitPart !== "end") {
      columns[`${side}Count`][row] += count;
      if (type.called.collective) columns.collectiveCount[row] += count;
    }
    if (!type.transfers) return;
    columns[`${side}Bytes`][row] += counter.bytes;
    const { minBytes, maxBytes } = counter.sizes;
    if (!(columns.minBytes[row] <= minBytes)) columns.minBytes[row] = minBytes;
    if (!(columns.maxBytes[row] >= maxBytes)) columns.maxBytes[row] = maxBytes;
  }
}

/**
 * For each path of a Wait or Test call, the time for one request that is no message. Messages have their share already,
 * and the rest is divided equally: after 3 s in an MPI_Waitall that completed two file writes, each write gets 1.5 s.
 */
function requestSeconds({ counters }: DecodedRank): Map<number, number> {
  const sums = new Map<number, { seconds: number; requests: number }>();
  for (const { type, completedBy, count, seconds } of counters) {
    const path = type.isCall ? type.path : completedBy;
    const sum = sums.get(path) ?? { seconds: 0, requests: 0 };
    sums.set(path, sum);
    if (type.isCall) sum.seconds += seconds;
    else if (type.isMessage) sum.seconds -= seconds;
    else sum.requests += count;
  }
  return new Map([...sums].map(([path, sum]) => [path, Math.max(0, sum.seconds) / Math.max(1, sum.requests)]));
}
