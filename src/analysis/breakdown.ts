/** The tables that `report` prints on request. Each gives its most important rows, and says how many there are in all. */

import { ascending, heaviestRows } from "../model/lists.ts";
import type { Communicator, Profile, RankRange } from "../model/profile.ts";
import { formatRanges } from "../model/ranges.ts";
import { maxBytesOf, minBytesOf } from "../model/sizes.ts";
import { known } from "../model/table.ts";
import { lineCosts } from "./compute/functions.ts";
import type { CallTreeNode, Hotspot, ThreadRow } from "./compute/results.ts";
import { type Sampled, sampledOf } from "./compute/stacks.ts";
import { threadRows } from "./compute/threads.ts";
import { computingTree } from "./compute/tree.ts";
import { pathCosts } from "./costs.ts";
import { siteOf } from "./names.ts";
import type { PathCost, Site } from "./results.ts";
import { ranksWhere } from "./spread.ts";
import type { TimesByRank } from "./views/rank-times.ts";
import { mpiShareOf, timesWithin } from "./views/rank-times.ts";

export interface Listing<Row> {
  readonly rows: readonly Row[];
  /** Rows that there are, shown or not. */
  readonly total: number;
}

export interface Selection {
  /** The most rows to give; 20 by default. */
  readonly top?: number;
  /** Keeps only the rows of these ranks, in the tables that have rows by rank. */
  readonly ranks?: readonly number[];
}

export interface RankRow {
  readonly rank: number;
  readonly host: string | null;
  /** The CPUs that it may run on, as ranges. */
  readonly cpus: string | null;
  readonly finalized: boolean;
  readonly wallSeconds: number | null;
  readonly computeSeconds: number | null;
  readonly mpiSeconds: number | null;
  readonly mpiShare: number | null;
  readonly waitSeconds: number | null;
  readonly cpuSeconds: number | null;
  readonly peakBytes: number | null;
}

const peerMetrics = [
  "sentCount",
  "sentBytes",
  "receivedCount",
  "receivedBytes",
  "sendSeconds",
  "receiveSeconds",
  "waitCount",
  "waitSeconds",
] as const;

export type PeerRow = { readonly rank: number; readonly peer: number | null } & Readonly<
  Record<(typeof peerMetrics)[number], number | null>
>;

export interface SizeRow {
  readonly function: string;
  readonly minBytes: number;
  readonly maxBytes: number;
  readonly count: number | null;
  readonly totalSeconds: number | null;
}

export interface CommunicatorRow extends Pick<Communicator, "name" | "size" | "members" | "remoteMembers"> {
  readonly count: number | null;
  readonly totalSeconds: number | null;
  readonly madeAt: Site | null;
}

/** A table is `null` where the source does not hold it. */
export interface Breakdown {
  readonly ranks: Listing<RankRow>;
  readonly paths: Listing<PathCost> | null;
  readonly peers: Listing<PeerRow> | null;
  readonly sizes: Listing<SizeRow> | null;
  readonly communicators: Listing<CommunicatorRow> | null;
  /** The lines, call tree and threads need samples. */
  readonly lines: Listing<Hotspot> | null;
  readonly callTree: Listing<CallTreeNode> | null;
  readonly threads: Listing<ThreadRow> | null;
}

export const defaultTop = 20;

export function listing<Row>(rows: readonly Row[], top = defaultTop): Listing<Row> {
  return { rows: rows.slice(0, top), total: rows.length };
}

function rankFilter(profile: Profile, { ranks }: Selection): Uint8Array {
  if (!ranks) return profile.ranks.recorded;
  const chosen = new Uint8Array(profile.ranks.length);
  for (const rank of ranks) chosen[rank] = profile.ranks.recorded[rank];
  return chosen;
}

/** Gives a function that describes one rank. `times` may be those of the whole run or of a part of its code. */
export function rankDescriber({ ranks, hosts, cpuSets }: Profile, times: TimesByRank): (rank: number) => RankRow {
  const cpus = cpuSets.map((set) => formatRanges(set));
  return (rank) => ({
    rank,
    host: hosts[ranks.host[rank]] ?? null,
    cpus: cpus[ranks.cpuSet[rank]] ?? null,
    finalized: ranks.finalized[rank] !== 0,
    wallSeconds: known(ranks.wallSeconds[rank]),
    computeSeconds: known(times.computing[rank]),
    mpiSeconds: known(times.mpi[rank]),
    mpiShare: known(mpiShareOf(times.computing[rank], times.mpi[rank])),
    waitSeconds: known(times.waiting[rank]),
    cpuSeconds: known(ranks.cpuSeconds[rank]),
    peakBytes: known(ranks.peakBytes[rank]),
  });
}

/** Lists ranks in ascending order. If not all fit, it keeps those that compute most and those that compute least. */
function rankListing(profile: Profile, selection: Selection): Listing<RankRow> {
  const times = timesWithin(profile, {});
  const { top = defaultTop } = selection;
  const chosen = rankFilter(profile, selection);
  const byLoad = ranksWhere(chosen, Boolean).sort((a, b) => times.computing[b] - times.computing[a] || a - b);
  const shown = byLoad.filter((_, at) => at < Math.ceil(top / 2) || at >= byLoad.length - Math.floor(top / 2));
  return { rows: ascending(shown).map(rankDescriber(profile, times)), total: byLoad.length };
}

/** Lists the pairs that took the most time or, if the source has no times, that moved the most bytes. */
function peerListing(profile: Profile, selection: Selection): Listing<PeerRow> | null {
  const { peers } = profile;
  if (!peers) return null;
  const { top = defaultTop } = selection;
  const chosen = rankFilter(profile, selection);
  const timed = peers.sendSeconds.some((seconds) => seconds >= 0);
  const [out, back] = timed ? [peers.sendSeconds, peers.receiveSeconds] : [peers.sentBytes, peers.receivedBytes];
  const weight = (row: number): number => (chosen[peers.rank[row]] ? (out[row] || 0) + (back[row] || 0) : -1);
  const rows = heaviestRows(peers.length, top, weight).map((row) => ({
    rank: peers.rank[row],
    peer: peers.peer[row] < 0 ? null : peers.peer[row],
    ...Object.fromEntries(peerMetrics.map((metric) => [metric, known(peers[metric][row])])),
  }));
  return { rows: rows as PeerRow[], total: peers.rank.reduce((count, rank) => count + chosen[rank], 0) };
}

/** Lists the costliest size classes, ordered by function and then by size. */
function sizeListing(profile: Profile, selection: Selection): Listing<SizeRow> | null {
  const { sizes, functions } = profile;
  if (!sizes) return null;
  const chosen = rankFilter(profile, selection);
  const sums = new Map<number, { row: number; count: number; seconds: number }>();
  for (let row = 0; row < sizes.length; row++) {
    if (selection.ranks && !chosen[sizes.rank[row]]) continue;
    const key = (sizes.function[row] * 128 + sizes.firstClass[row]) * 128 + sizes.lastClass[row];
    const sum = sums.get(key) ?? { row, count: 0, seconds: 0 };
    if (sum.row === row) sums.set(key, sum);
    sum.count += sizes.count[row];
    sum.seconds += sizes.seconds[row];
  }
  const costliest = [...sums.values()].sort((a, b) => b.seconds - a.seconds || b.count - a.count);
  const rows = listing(costliest, selection.top).rows.map(({ row, count, seconds }) => ({
    function: functions[sizes.function[row]].name,
    minBytes: minBytesOf(sizes.firstClass[row]),
    maxBytes: maxBytesOf(sizes.lastClass[row]),
    count: known(count),
    totalSeconds: known(seconds),
  }));
  rows.sort((a, b) => (a.function === b.function ? a.minBytes - b.minBytes : a.function < b.function ? -1 : 1));
  return { rows, total: sums.size };
}

function hasMember({ members }: Communicator, ranks: Uint8Array): boolean {
  const holdsOne = ({ first, count, stride }: RankRange): boolean => {
    for (let at = 0; at < count; at++) if (ranks[first + at * stride]) return true;
    return false;
  };
  return members?.some(holdsOne) ?? true;
}

/** Lists the costliest communicators. `withMember` keeps only those that contain a rank marked in it. */
export function communicatorListing(
  profile: Profile,
  { top }: Selection,
  withMember?: Uint8Array,
): Listing<CommunicatorRow> | null {
  if (!profile.communicators) return null;
  const costliest = profile.communicators
    .filter((row) => !withMember || hasMember(row, withMember))
    .sort((a, b) => b.seconds - a.seconds || b.count - a.count);
  const rows = listing(costliest, top).rows.map(({ count, seconds, madeAt, ...rest }) => ({
    ...rest,
    count: known(count),
    totalSeconds: known(seconds),
    madeAt: madeAt < 0 ? null : siteOf(profile, madeAt),
  }));
  return { rows, total: costliest.length };
}

function pathListing(profile: Profile, { top }: Selection): Listing<PathCost> | null {
  const costs = pathCosts(profile);
  return costs && listing(costs, top);
}

function ifSampled<Row>(list: (sampled: Sampled, selection: Selection) => Listing<Row>) {
  return (profile: Profile, selection: Selection): Listing<Row> | null => {
    const sampled = sampledOf(profile);
    return sampled && list(sampled, selection);
  };
}

const listers: { readonly [Name in keyof Breakdown]: (profile: Profile, selection: Selection) => Breakdown[Name] } = {
  ranks: rankListing,
  paths: pathListing,
  peers: peerListing,
  sizes: sizeListing,
  communicators: communicatorListing,
  lines: ifSampled((sampled, { top }) => listing(lineCosts(sampled), top)),
  callTree: ifSampled((sampled, { top = defaultTop }) => computingTree(sampled, top)),
  threads: ifSampled((sampled, selection) =>
    listing(threadRows(sampled, rankFilter(sampled.profile, selection)), selection.top),
  ),
};

export const breakdownTables = Object.keys(listers) as (keyof Breakdown)[];

export function breakdownOf<Name extends keyof Breakdown>(
  profile: Profile,
  tables: readonly Name[],
  selection: Selection = {},
): Pick<Breakdown, Name> {
  return Object.fromEntries(tables.map((name) => [name, listers[name](profile, selection)])) as Pick<Breakdown, Name>;
}
