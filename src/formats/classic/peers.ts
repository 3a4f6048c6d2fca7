/** The tables of MPI_PROFILING_STATS that have a row for each rank and a column for each peer. */
import type { CounterRole, DetailCounter } from "../../model/detail.ts";
import { exponential, whole } from "../printf.ts";

export interface PeerTable {
  readonly title: string;
  /** The function, by its label, and the role of its counters that have a peer. */
  readonly label: string;
  readonly role: CounterRole;
  readonly inward: boolean;
  /** Shows the calls that waited and their waiting, in place of all calls and their time. */
  readonly waiting?: true;
  /** Has a column in front for the receives that named no source. They also count under their actual sender. */
  readonly anySource?: true;
}

const sends = (label: string): PeerTable => ({ title: `${label} profile`, label, role: "send", inward: false });

/** The five tables of the classic library, then three for which it kept counts but printed nothing. */
export const peerTables: readonly PeerTable[] = [
  { title: "recv profile", label: "recv", role: "receive", inward: true, anySource: true },
  { title: "recv wait for data profile", label: "recv", role: "receive", inward: true, waiting: true },
  sends("send"),
  sends("ssend"),
  sends("ibsend"),
  sends("isend"),
  { title: "irecv profile", label: "irecv", role: "receivedMessage", inward: true, anySource: true },
  { title: "probe profile", label: "probe", role: "post", inward: true, anySource: true },
];

const cell = (count: number, seconds: number): string =>
  `${whole(Math.round(count)).padStart(4)}/${exponential(seconds, 1)} `;
const emptyCell = cell(0, 0);
export const cellBytes = emptyCell.length;

export function tableHeading({ title, inward, anySource }: PeerTable, ranks: number): string {
  const corner = inward ? `local${anySource ? "   ANY_SOURCE" : ""}` : "  src";
  const peers = Array.from({ length: ranks }, (_, peer) => `${String(peer).padStart(9)}    `);
  const caption = `${" ".repeat(13)}cnt/sec for all ${inward ? "remote" : "destination"} ranks`;
  return `\n${title}\n\n${caption}\n${corner}${peers.join("")}\n rank\n`;
}

/** Empty for a rank that has nothing to show. `counters` are the rank's own of the table's function. */
export function tableRow(table: PeerTable, rank: number, ranks: number, counters: readonly DetailCounter[]): string {
  const anySource = ranks;
  const [counts, seconds] = [new Float64Array(ranks + 1), new Float64Array(ranks + 1)];
  let hasRow = false;
  for (const counter of counters) {
    const [count, time] = table.waiting ? [counter.waitCount, counter.waitSeconds] : [counter.count, counter.seconds];
    hasRow ||= count > 0;
    if (counter.failed || counter.role !== table.role) continue;
    for (const column of [counter.peer, counter.wildcard ? anySource : -1]) {
      if (column < 0) continue;
      counts[column] += count;
      seconds[column] += time;
    }
  }
  if (!hasRow) return "";
  const cellAt = (column: number): string => (counts[column] === 0 ? emptyCell : cell(counts[column], seconds[column]));
  const cells = Array.from({ length: ranks }, (_, peer) => cellAt(peer));
  return `${String(rank).padStart(5)} ${table.anySource ? cellAt(anySource) : ""}${cells.join("")}\n`;
}
