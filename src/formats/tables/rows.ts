/** A profile as the exported tables: names in place of indices, `null` in place of NaN, ranks in order. */
import { type CallPath, type Frame, fullShare, leakKinds, noShare, type Profile } from "../../model/profile.ts";
import { formatRanges } from "../../model/ranges.ts";
import { regionNames } from "../../model/regions.ts";
import type { Stack } from "../../model/samples.ts";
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

type Maker<Name extends TableName> = (profile: Profile) => Rows<TableRow<Name>> | null;
type Getters<Name extends TableName> = { [Column in keyof TableRow<Name>]?: (row: number) => TableRow<Name>[Column] };

/**
 * Gives a function that makes one exported row of a table of the model. A column that has no getter is the model's
 * column of the same name, with `null` for NaN and for an index of -1.
 */
function rowMaker<Name extends TableName>(
  name: Name,
  table: object,
  getters: Getters<Name>,
): (row: number) => TableRow<Name> {
  const names = Object.keys(tableFields[name]);
  const all = names.map((column): ((row: number) => unknown) => {
    const values: ArrayLike<number> = Object(table)[column];
    return (
      Object(getters)[column] ??
      (values instanceof Int32Array ? (row) => index(values[row]) : (row) => known(values[row]))
    );
  });
  return (row) => {
    const made: Record<string, unknown> = {};
    for (let at = 0; at < names.length; at++) made[names[at]] = all[at](row);
    return made as TableRow<Name>;
  };
}

type RankedName = "calls" | "pathRanks" | "peers" | "sizes" | "regions" | "counters" | "waits" | "leaks" | "files";

function inRankOrder<Name extends TableName>(
  { run }: Profile,
  name: Name,
  table: { readonly rank: Int32Array; readonly length: number },
  getters: Getters<Name> = {},
): Rows<TableRow<Name>> {
  const make = rowMaker(name, table, getters);
  const each = (): Iterator<TableRow<Name>> => mapInRankOrder(table, run.ranks, make)[Symbol.iterator]();
  return { length: table.length, rows: { [Symbol.iterator]: each } };
}

function byRank<Name extends RankedName>(
  name: Name,
  getters: (table: NonNullable<Profile[Name]>, profile: Profile) => Getters<Name> = () => ({}),
): Maker<Name> {
  return (profile) => {
    const table = profile[name];
    return table && inRankOrder(profile, name, table, getters(table, profile));
  };
}

function rankRows({ ranks, hosts, cpuSets }: Profile): Rows<TableRow<"ranks">> {
  const cpuLists = cpuSets.map((cpus) => formatRanges(cpus, Number.POSITIVE_INFINITY));
  const make = rowMaker("ranks", ranks, {
    rank: (rank) => rank,
    host: (rank) => hosts[ranks.host[rank]] ?? null,
    finalized: (rank) => (ranks.recorded[rank] ? ranks.finalized[rank] === 1 : null),
    recorded: (rank) => ranks.recorded[rank] === 1,
    cpus: (rank) => cpuLists[ranks.cpuSet[rank]] ?? null,
  });
  return inOrder(ranks.length, make);
}

function frameRow(frame: Frame): TableRow<"paths">["frames"][number] {
  const { symbol, file, line, module, offset, functionOffset = null, installed = null } = frame;
  return { symbol, file, line, module, offset, functionOffset, installed, package: frame.package ?? null };
}

function stackRow(profile: Profile, stack: Stack, id: number): TableRow<"stacks"> {
  return {
    id,
    frames: stack.frames.map(frameRow),
    state: stack.state,
    samples: known(stack.samples),
    seconds: known(stack.seconds),
    mainThread: stack.mainThread,
    regions: regionNames(profile, stack.region),
    after: index(stack.after),
  };
}

function pathRow(profile: Profile, path: CallPath, id: number): TableRow<"paths"> {
  return {
    id,
    function: profile.functions[path.function].name,
    frames: path.frames.map(frameRow),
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

const regionRows = byRank("regions", ({ region }, profile) => {
  const valuesOf = valuesByRow(profile);
  return {
    name: (row) => profile.regionTree[region[row]].name,
    parents: (row) => regionNames(profile, profile.regionTree[region[row]].parent),
    values: (row) => Object.fromEntries(valuesOf(row).map(({ name, value }) => [name, known(value)])),
    maximised: (row) => valuesOf(row).flatMap(({ name, maximised }) => (maximised ? [name] : [])),
  };
});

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

const rowMakers: { [Name in TableName]: Maker<Name> } = {
  ranks: rankRows,
  calls: byRank("calls", (calls, { functions }) => ({ function: (row) => functions[calls.function[row]].name })),
  paths: (profile) => {
    const { paths } = profile;
    return paths && inOrder(paths.length, (id) => pathRow(profile, paths[id], id));
  },
  pathRanks: byRank("pathRanks"),
  stacks: (profile) => {
    const { samples } = profile;
    return samples && inOrder(samples.stacks.length, (id) => stackRow(profile, samples.stacks[id], id));
  },
  stackRanks: (profile) => profile.samples && inRankOrder(profile, "stackRanks", profile.samples.stackRanks),
  threads: (profile) => profile.samples && inRankOrder(profile, "threads", profile.samples.threads),
  peers: byRank("peers"),
  sizes: byRank("sizes", (sizes, { functions }) => ({
    function: (row) => functions[sizes.function[row]].name,
    minBytes: (row) => minBytesOf(sizes.firstClass[row]),
    maxBytes: (row) => (sizes.lastClass[row] === lastSizeClass ? null : maxBytesOf(sizes.lastClass[row])),
  })),
  communicators: ({ communicators }) =>
    communicators &&
    inOrder(communicators.length, (row) => {
      const { name, size, count, seconds, members, remoteMembers, madeAt } = communicators[row];
      const totals = { size: known(size), count: known(count), seconds: known(seconds) };
      return { name, ...totals, members, remoteMembers, madeAt: index(madeAt) };
    }),
  regions: regionRows,
  counters: byRank("counters", ({ name }, { names }) => ({ name: (row) => names[name[row]] })),
  files: byRank("files", ({ name }, { fileNames }) => ({ name: (row) => fileNames[name[row]] })),
  waits: byRank("waits", ({ sending }) => ({ sending: (row) => sending[row] === 1 })),
  leaks: byRank("leaks", ({ kind }) => ({ kind: (row) => leakKinds[kind[row]] })),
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

export function runRow({ run, samples }: Profile): RunRow {
  const row: RunRow = { ...run, samplePeriodSeconds: samples?.periodSeconds ?? null };
  return Object.fromEntries(Object.keys(runFields).map((name) => [name, row[name as keyof RunRow]])) as RunRow;
}

/** One table's rows, made one at a time as they are visited; `null` when the source does not hold that table. */
export function tableRows<Name extends TableName>(profile: Profile, name: Name): Iterable<TableRow<Name>> | null {
  return rowMakers[name](profile)?.rows ?? null;
}

export function tableStream(profile: Profile, name: TableName): TableStream | null {
  const rows = rowMakers[name](profile);
  return rows && { name, fields: tableFields[name], ...rows };
}
