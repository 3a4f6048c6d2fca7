/** The table of the files that the program read or wrote with MPI-IO. */

import type { FileCost, FileReport } from "../analysis/files.ts";
import { nameSite } from "../analysis/names.ts";
import { formatBytes, formatCount, formatSeconds, formatShare } from "../model/units.ts";
import { type Column, nameColumn, numberColumn, rankColumn, type TableSpec } from "./table.ts";

function accessOf({ readCount, writeCount, collectiveCount }: FileCost): string {
  const calls = readCount + writeCount;
  if (calls === 0) return "";
  if (collectiveCount === 0) return "independent";
  return collectiveCount === calls ? "collective" : `${formatShare(collectiveCount / calls)} collective`;
}

function sizesOf({ minBytes, maxBytes }: FileCost): string {
  return minBytes === maxBytes ? "" : `${formatBytes(minBytes)} to ${formatBytes(maxBytes)}`;
}

export function fileTable(files: FileReport): TableSpec<FileCost> {
  const columnsOf = (side: "read" | "write", calls: string, bytes: string): Column<FileCost>[] =>
    files.rows.some((row) => row[`${side}Count`] > 0)
      ? [
          numberColumn(calls, (row) => row[`${side}Count`], formatCount),
          numberColumn(bytes, (row) => row[`${side}Bytes`], formatBytes),
        ]
      : [];
  const otherSeconds = (row: FileCost): number => row.totalSeconds - row.totalReadSeconds - row.totalWriteSeconds;
  const columns: Column<FileCost>[] = [
    nameColumn("File", (row) => row.name, { cut: "start" }),
    numberColumn("Ranks", (row) => row.ranks, formatCount, { optional: 2 }),
    numberColumn("Opens", (row) => row.openCount, formatCount, { optional: 6 }),
    ...columnsOf("read", "Reads", "Read"),
    ...columnsOf("write", "Writes", "Written"),
    numberColumn("Mean size", (row) => row.meanBytes, formatBytes, { optional: 1 }),
    { title: "Sizes", text: sizesOf, value: (row) => row.maxBytes, optional: 5 },
    nameColumn("Access", accessOf, { optional: 1 }),
    numberColumn("Time", (row) => row.maxSeconds, formatSeconds),
    rankColumn("On rank", (row) => row.slowestRank, { optional: 7 }),
    numberColumn("Open, sync, close", (row) => otherSeconds(row) / row.totalSeconds, formatShare, { optional: 8 }),
    numberColumn("Bytes/s", (row) => row.bytesPerSecond, formatBytes),
    nameColumn("Costliest call", ({ site }) => site && nameSite(site), { optional: 9, tone: () => "accent" }),
  ];
  const remarks = ["MPI-IO, summed over ranks", "time and bandwidth are those of the slowest rank"];
  return { title: "Files", remarks, columns, ...files };
}
