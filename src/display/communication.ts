/** The tables of peers, message sizes and communicators. */

import type { CommunicatorRow, Listing, PeerRow, SizeRow } from "../analysis/breakdown.ts";
import { nameSite } from "../analysis/names.ts";
import type { Measure, PairRow } from "../analysis/views/matrix.ts";
import type { MaybeNumber } from "../model/units.ts";
import { formatBytes, formatCount, formatSeconds } from "../model/units.ts";
import { nameMembers } from "./members.ts";
import type { Column, TableSpec } from "./table.ts";
import { barColumn, nameColumn, numberColumn, rankColumn } from "./table.ts";

export function peerTable(peers: Listing<PeerRow>): TableSpec<PeerRow> {
  const columns: Column<PeerRow>[] = [
    rankColumn("Rank", (row) => row.rank),
    numberColumn(
      "Peer",
      (row) => row.peer,
      (peer) => String(peer ?? "other"),
    ),
    numberColumn("Sends", (row) => row.sentCount, formatCount, { optional: 2 }),
    numberColumn("Sent", (row) => row.sentBytes, formatBytes),
    numberColumn("Sending", (row) => row.sendSeconds, formatSeconds, { optional: 1 }),
    numberColumn("Receives", (row) => row.receivedCount, formatCount, { optional: 2 }),
    numberColumn("Received", (row) => row.receivedBytes, formatBytes),
    numberColumn("Receiving", (row) => row.receiveSeconds, formatSeconds, { optional: 1 }),
    numberColumn("Waits", (row) => row.waitCount, formatCount, { optional: 3 }),
    numberColumn("Waiting", (row) => row.waitSeconds, formatSeconds),
  ];
  return { title: "Peers", remarks: ["point-to-point messages, costliest first"], columns, ...peers };
}

/** `8 B`, `>4 KiB to 8 KiB` or `over 1 MiB`. */
export function nameSizes({ minBytes, maxBytes }: Pick<SizeRow, "minBytes" | "maxBytes">): string {
  if (minBytes === maxBytes) return formatBytes(maxBytes);
  if (maxBytes > Number.MAX_SAFE_INTEGER) return `over ${formatBytes(minBytes - 1)}`;
  return minBytes === 0 ? `to ${formatBytes(maxBytes)}` : `>${formatBytes(minBytes - 1)} to ${formatBytes(maxBytes)}`;
}

export function sizeTable(sizes: Listing<SizeRow>): TableSpec<SizeRow> {
  const columns: Column<SizeRow>[] = [
    nameColumn("Function", (row) => row.function),
    { title: "Size", text: nameSizes, value: (row) => row.maxBytes },
    numberColumn("Messages", (row) => row.count, formatCount),
    numberColumn("Time each", (row) => (row.totalSeconds ?? Number.NaN) / (row.count ?? 0), formatSeconds, {
      optional: 1,
    }),
    numberColumn("Time", (row) => row.totalSeconds, formatSeconds),
    barColumn("", (row) => [["moving", row.totalSeconds ?? row.count]]),
  ];
  return {
    title: "Message sizes",
    remarks: ["summed over ranks"],
    columns,
    ...sizes,
    aboutPart: () => ", the costliest",
  };
}

/** A communicator that the program did not name is already named after the call that made it. */
function originOf({ madeAt, name }: CommunicatorRow): string {
  return madeAt && nameSite(madeAt) !== name ? nameSite(madeAt) : "";
}

export function communicatorTable(communicators: Listing<CommunicatorRow>): TableSpec<CommunicatorRow> {
  const columns: Column<CommunicatorRow>[] = [
    nameColumn("Name", (row) => row.name, { term: "Communicator" }),
    numberColumn("Size", (row) => row.size, formatCount),
    numberColumn("Calls", (row) => row.count, formatCount, { term: "Calls" }),
    numberColumn("Time", (row) => row.totalSeconds, formatSeconds),
    nameColumn("Ranks", nameMembers, { optional: 1 }),
    nameColumn("Made by", originOf, { cut: "start", optional: 2 }),
  ];
  return { title: "Communicators", remarks: ["summed over ranks"], columns, ...communicators };
}

/** How each measure of the rank-to-rank matrix is shown. */
export const measureStyles: Readonly<
  Record<Measure, { title: string; hue: "moving" | "waiting"; format(value: MaybeNumber): string }>
> = {
  sentBytes: { title: "Bytes", hue: "moving", format: formatBytes },
  sentCount: { title: "Messages", hue: "moving", format: formatCount },
  waitSeconds: { title: "Waiting", hue: "waiting", format: formatSeconds },
};

/** The pairs beside the matrix, heaviest first by `measure`. */
export function pairTable(rows: readonly PairRow[], measure: Measure): TableSpec<PairRow> {
  const weight = (row: PairRow): number =>
    measure === "waitSeconds" ? Math.max(row.receiverWaitSeconds, row.senderWaitSeconds) : row[measure];
  const columns: Column<PairRow>[] = [
    rankColumn("Sender", (row) => row.sender),
    rankColumn("Receiver", (row) => row.receiver),
    barColumn(`The ${formatCount(rows.length)} heaviest`, (row) => [[measureStyles[measure].hue, weight(row)]]),
    numberColumn("Bytes", (row) => row.sentBytes, formatBytes),
    numberColumn("Messages", (row) => row.sentCount, formatCount),
    numberColumn("Receiver waited", (row) => row.receiverWaitSeconds, formatSeconds, { term: "Waiting in a pair" }),
    numberColumn("Sender waited", (row) => row.senderWaitSeconds, formatSeconds, { term: "Waiting in a pair" }),
  ];
  return { title: "Pairs", remarks: [], columns, rows };
}
