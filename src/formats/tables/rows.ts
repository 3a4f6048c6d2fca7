/** A profile as the exported tables: names in place of indices, `null` in place of NaN, ranks in order. */
import { forEachMetric } from "../../model/metrics.ts";
import { type CallPath, fullShare, leakKinds, noShare, type Profile } from "../../model/profile.ts";
import { formatRanges } from "../../model/ranges.ts";
import { regionNames } from "../../model/regions.ts";
import { lastSizeClass, maxBytesOf, minBytesOf } from "../../model/sizes.ts";
import { known } from "../../model/table.ts";
import { mapInRankOrder } from "../by-rank.ts";
import { valuesByRow } from "../regions.ts";
import { type RunRow, runFields, type TableName, type TableRow, tableFields } from "./columns.ts";
import type { TableStream } from "./stream.ts";

interface Rows<Row> {
  readonly length: number;
  readonly rows: Iterable<Row>;
}

const index = (value: number): number | null => (value < 0 ? null : value);

function inOrder<Row>(length: number, make: (row: number) => Row): Rows<Row> {
  function* each(): Iterator<Row> {
    for (let row = 0; row < length; row++) yield make(row);
  }
  return { length, rows: { [Symbol.iterator]: each } };
}

function byRank<T extends { rank: Int32Array; length: number }, Row>(
  profile: Profile,
  table: T | null,
  make: (table: T, row: number) => Row,
): Rows<Row> | null {
  if (!table) return null;
  const each = (): Iterator<Row> =>
    mapInRankOrder(table, profile.run.ranks, (row) => make(table, row))[Symbol.iterator]();
  return { length: table.length, rows: { [Symbol.iterator]: each } };
}

function rankRows({ ranks, hosts, cpuSets }: Profile): Rows<TableRow<"ranks">> {
  const cpuLists = cpuSets.map((cpus) => formatRanges(cpus, Number.POSITIVE_INFINITY));
  return inOrder(ranks.length, (rank) => ({
    rank,
    host: hosts[ranks.host[rank]] ?? null,
    finalized: ranks.recorded[rank] ? ranks.finalized[rank] === 1 : null,
    wallSeconds: known(ranks.wallSeconds[rank]),
    mpiSeconds: known(ranks.mpiSeconds[rank]),
    waitSeconds: known(ranks.waitSeconds[rank]),
    recorded: ranks.recorded[rank] === 1,
    ...forEachMetric((name) => known(ranks[name][rank])),
    cpus: cpuLists[ranks.cpuSet[rank]] ?? null,
  }));
}

function pathRow(profile: Profile, path: CallPath, id: number): TableRow<"paths"> {
  return {
    id,
    function: profile.functions[path.function].name,
    frames: path.frames.map(({ symbol, file, line, module, offset }) => ({ symbol, file, line, module, offset })),
    count: known(path.count),
    seconds: known(path.seconds),
    waitSeconds: known(path.waitSeconds),
    sentBytes: known(path.sentBytes),
    receivedBytes: known(path.receivedBytes),
    minSeconds: known(path.minSeconds),
    maxSeconds: known(path.maxSeconds),
    emptyCount: known(path.emptyCount),
    emptySeconds: known(path.emptySeconds),
    regions: regionNames(profile, path.region),
    sizes: path.sizes.map((bin) => ({ maxBytes: bin.maxBytes, count: known(bin.count), seconds: known(bin.seconds) })),
  };
}

function regionRows(profile: Profile): Rows<TableRow<"regions">> | null {
  const valuesOf = valuesByRow(profile);
  return byRank(profile, profile.regions, (regions, row) => {
    const { name, parent } = profile.regionTree[regions.region[row]];
    const values = valuesOf(row);
    return {
      rank: regions.rank[row],
      name,
      parents: regionNames(profile, parent),
      count: known(regions.count[row]),
      seconds: known(regions.seconds[row]),
      exclusiveSeconds: known(regions.exclusiveSeconds[row]),
      mpiSeconds: known(regions.mpiSeconds[row]),
      values: Object.fromEntries(values.map((value) => [value.name, known(value.value)])),
      waitSeconds: known(regions.waitSeconds[row]),
      sentBytes: known(regions.sentBytes[row]),
      receivedBytes: known(regions.receivedBytes[row]),
      maximised: values.filter((value) => value.maximised).map((value) => value.name),
    };
  });
}

function activityRows({ activity, run }: Profile): Rows<TableRow<"activity">> | null {
  if (!activity) return null;
  const { bins, binSeconds, shares } = activity;
  return inOrder(run.ranks, (rank) => {
    const own = new Array<number | null>(bins);
    for (let bin = 0; bin < bins; bin++) {
      const share = shares[rank * bins + bin];
      own[bin] = share === noShare ? null : share / fullShare;
    }
    return { rank, binSeconds, shares: own };
  });
}

const rowMakers: { [Name in TableName]: (profile: Profile) => Rows<TableRow<Name>> | null } = {
  ranks: rankRows,
  calls: (profile) =>
    byRank(profile, profile.calls, (calls, row) => ({
      rank: index(calls.rank[row]),
      function: profile.functions[calls.function[row]].name,
      count: known(calls.count[row]),
      seconds: known(calls.seconds[row]),
      minSeconds: known(calls.minSeconds[row]),
      maxSeconds: known(calls.maxSeconds[row]),
      waitCount: known(calls.waitCount[row]),
      waitSeconds: known(calls.waitSeconds[row]),
      sentBytes: known(calls.sentBytes[row]),
      receivedBytes: known(calls.receivedBytes[row]),
    })),
  paths: (profile) => {
    const { paths } = profile;
    return paths && inOrder(paths.length, (id) => pathRow(profile, paths[id], id));
  },
  pathRanks: (profile) =>
    byRank(profile, profile.pathRanks, (pathRanks, row) => ({
      path: pathRanks.path[row],
      rank: pathRanks.rank[row],
      count: known(pathRanks.count[row]),
      seconds: known(pathRanks.seconds[row]),
      waitSeconds: known(pathRanks.waitSeconds[row]),
    })),
  peers: (profile) =>
    byRank(profile, profile.peers, (peers, row) => ({
      rank: peers.rank[row],
      peer: index(peers.peer[row]),
      sentCount: known(peers.sentCount[row]),
      sentBytes: known(peers.sentBytes[row]),
      receivedCount: known(peers.receivedCount[row]),
      receivedBytes: known(peers.receivedBytes[row]),
      sendSeconds: known(peers.sendSeconds[row]),
      receiveSeconds: known(peers.receiveSeconds[row]),
      waitCount: known(peers.waitCount[row]),
      waitSeconds: known(peers.waitSeconds[row]),
    })),
  sizes: (profile) =>
    byRank(profile, profile.sizes, (sizes, row) => ({
      rank: sizes.rank[row],
      function: profile.functions[sizes.function[row]].name,
      minBytes: minBytesOf(sizes.firstClass[row]),
      maxBytes: sizes.lastClass[row] === lastSizeClass ? null : maxBytesOf(sizes.lastClass[row]),
      count: known(sizes.count[row]),
      seconds: known(sizes.seconds[row]),
    })),
  communicators: ({ communicators }) =>
    communicators &&
    inOrder(communicators.length, (row) => {
      const { name, size, count, seconds, members, remoteMembers, madeAt } = communicators[row];
      const totals = { size: known(size), count: known(count), seconds: known(seconds) };
      return { name, ...totals, members, remoteMembers, madeAt: index(madeAt) };
    }),
  regions: regionRows,
  counters: (profile) =>
    byRank(profile, profile.counters, (counters, row) => ({
      rank: counters.rank[row],
      name: profile.names[counters.name[row]],
      total: known(counters.total[row]),
      max: known(counters.max[row]),
    })),
  waits: (profile) =>
    byRank(profile, profile.waits, (waits, row) => ({
      path: waits.path[row],
      rank: waits.rank[row],
      peer: index(waits.peer[row]),
      sending: waits.sending[row] === 1,
      waitSeconds: known(waits.waitSeconds[row]),
    })),
  leaks: (profile) =>
    byRank(profile, profile.leaks, (leaks, row) => ({
      rank: leaks.rank[row],
      kind: leakKinds[leaks.kind[row]],
      path: index(leaks.path[row]),
      count: known(leaks.count[row]),
    })),
  activity: activityRows,
  hosts: ({ hosts, hostCpus }) =>
    inOrder(hosts.length, (host) => ({ name: hosts[host], cpus: known(hostCpus[host] ?? Number.NaN) })),
  notes: ({ notes }) =>
    inOrder(notes.length, (row) => ({
      kind: notes[row].kind,
      message: notes[row].message,
      ranks: notes[row].ranks ?? null,
    })),
};

export function runRow({ run }: Profile): RunRow {
  return Object.fromEntries(Object.keys(runFields).map((name) => [name, run[name as keyof RunRow]])) as RunRow;
}

/** One table's rows, made one at a time as they are visited; `null` when the source does not hold that table. */
export function tableRows<Name extends TableName>(profile: Profile, name: Name): Iterable<TableRow<Name>> | null {
  return rowMakers[name](profile)?.rows ?? null;
}

export function tableStream(profile: Profile, name: TableName): TableStream | null {
  const rows = rowMakers[name](profile);
  return rows && { name, fields: tableFields[name], ...rows };
}
