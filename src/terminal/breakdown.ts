/** Tables of ranks, peers, message sizes and communicators. */
import type { CommunicatorRow, Listing, PeerRow, RankRow, SizeRow } from "../analysis/breakdown.ts";
import { nameMembers } from "../analysis/members.ts";
import { nameSite } from "../analysis/names.ts";
import { largestOf } from "../model/lists.ts";
import { formatBytes, formatCount, formatSeconds, formatShare, unknown } from "../model/units.ts";
import { bar, type Screen } from "./screen.ts";
import { type Column, shownOf, tableSection } from "./table.ts";

const barWidth = 16;

/** A bar for each row, full for the largest. */
function barColumn<Row>(rows: readonly Row[], value: (row: Row) => number | null): Column<Row> {
  const most = largestOf(rows, value);
  const text = (row: Row): string => bar((value(row) ?? 0) / most, barWidth);
  return { title: "", text, align: "left", tone: () => "computing", optional: 4 };
}

export function rankSection(screen: Screen, ranks: Listing<RankRow>): string[] {
  const busy = (row: RankRow): number => (row.cpuSeconds ?? Number.NaN) / (row.wallSeconds ?? Number.NaN);
  const columns: Column<RankRow>[] = [
    { title: "Rank", text: (row) => String(row.rank) },
    { title: "Host", text: (row) => row.host ?? unknown, align: "left", cut: "end", optional: 1 },
    { title: "CPUs", text: (row) => row.cpus ?? unknown, align: "left", cut: "end", optional: 5 },
    { title: "Wall", text: (row) => formatSeconds(row.wallSeconds), optional: 2 },
    { title: "In MPI", text: (row) => formatSeconds(row.mpiSeconds) },
    { title: "Share", text: (row) => formatShare(row.mpiShare), optional: 3 },
    { title: "Waiting", text: (row) => formatSeconds(row.waitSeconds) },
    { title: "On CPU", text: (row) => formatShare(busy(row)), optional: 6 },
    { title: "Memory", text: (row) => formatBytes(row.peakBytes), optional: 7 },
    { title: "Computing", text: (row) => formatSeconds(row.computeSeconds) },
    barColumn(ranks.rows, (row) => row.computeSeconds),
  ];
  const remarks = shownOf(ranks).map((text) => `${text}: those that compute most and least`);
  return tableSection(screen, "Ranks", remarks, columns, ranks.rows);
}

export function peerSection(screen: Screen, peers: Listing<PeerRow>): string[] {
  const columns: Column<PeerRow>[] = [
    { title: "Rank", text: (row) => String(row.rank) },
    { title: "Peer", text: (row) => String(row.peer ?? "other") },
    { title: "Sends", text: (row) => formatCount(row.sentCount), optional: 2 },
    { title: "Sent", text: (row) => formatBytes(row.sentBytes) },
    { title: "Sending", text: (row) => formatSeconds(row.sendSeconds), optional: 1 },
    { title: "Receives", text: (row) => formatCount(row.receivedCount), optional: 2 },
    { title: "Received", text: (row) => formatBytes(row.receivedBytes) },
    { title: "Receiving", text: (row) => formatSeconds(row.receiveSeconds), optional: 1 },
    { title: "Waits", text: (row) => formatCount(row.waitCount), optional: 3 },
    { title: "Waiting", text: (row) => formatSeconds(row.waitSeconds) },
  ];
  return tableSection(
    screen,
    "Peers",
    [...shownOf(peers), "point-to-point messages, costliest first"],
    columns,
    peers.rows,
  );
}

function sizeText({ minBytes, maxBytes }: SizeRow): string {
  if (minBytes === maxBytes) return formatBytes(maxBytes);
  if (maxBytes > Number.MAX_SAFE_INTEGER) return `over ${formatBytes(minBytes - 1)}`;
  return minBytes === 0 ? `to ${formatBytes(maxBytes)}` : `>${formatBytes(minBytes - 1)} to ${formatBytes(maxBytes)}`;
}

export function sizeSection(screen: Screen, sizes: Listing<SizeRow>): string[] {
  const columns: Column<SizeRow>[] = [
    { title: "Function", text: (row) => row.function, align: "left", cut: "end" },
    { title: "Size", text: sizeText },
    { title: "Messages", text: (row) => formatCount(row.count) },
    { title: "Each", text: (row) => formatSeconds((row.totalSeconds ?? Number.NaN) / (row.count ?? 0)), optional: 1 },
    { title: "Time", text: (row) => formatSeconds(row.totalSeconds) },
    barColumn(sizes.rows, (row) => row.totalSeconds ?? row.count),
  ];
  const remarks = [...shownOf(sizes).map((text) => `the costliest ${text}`), "summed over ranks"];
  return tableSection(screen, "Message sizes", remarks, columns, sizes.rows);
}

export function communicatorSection(screen: Screen, communicators: Listing<CommunicatorRow>): string[] {
  const columns: Column<CommunicatorRow>[] = [
    { title: "Name", text: (row) => row.name, align: "left", cut: "end" },
    { title: "Size", text: (row) => formatCount(row.size) },
    { title: "Calls", text: (row) => formatCount(row.count) },
    { title: "Time", text: (row) => formatSeconds(row.totalSeconds) },
    { title: "Ranks", text: (row) => nameMembers(row) ?? unknown, align: "left", cut: "end", optional: 1 },
    {
      title: "Made by",
      text: (row) => (row.madeAt && nameSite(row.madeAt) !== row.name ? nameSite(row.madeAt) : ""),
      align: "left",
      cut: "start",
      optional: 2,
    },
  ];
  const remarks = [...shownOf(communicators), "summed over ranks"];
  return tableSection(screen, "Communicators", remarks, columns, communicators.rows);
}
