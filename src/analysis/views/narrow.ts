/** A profile cut down to what the user has selected, so that the usual analyses can run on it. */

import { marked } from "../../model/lists.ts";
import { type CallPath, callSchema, type Profile } from "../../model/profile.ts";
import type { Samples, Stack } from "../../model/samples.ts";
import { TableBuilder } from "../../model/table.ts";
import { sourceKey } from "../frame-keys.ts";
import { sumsByKey } from "../spread.ts";
import { keepRows } from "./rows.ts";

/** What the user has selected in the page. A field that is left out selects everything. */
export interface Filter {
  readonly ranks?: readonly number[];
  /** As in C: `MPI_Send`. */
  readonly function?: string;
  /** Index into `regionTree`. The regions inside it are selected too. */
  readonly region?: number;
  /** The call paths of one call site. */
  readonly paths?: readonly number[];
  /** The key of one of the program's functions. Whatever it calls is selected too. */
  readonly code?: string;
}

/** Whether only call paths can tell which calls are selected. */
export function selectsByPath({ region, paths, code }: Filter): boolean {
  return region !== undefined || paths !== undefined || code !== undefined;
}

/** 1 for each selected rank. */
export function rankMask(ranks: number, selection: Filter): Uint8Array {
  return selection.ranks ? marked(ranks, selection.ranks) : new Uint8Array(ranks).fill(1);
}

function regionMask({ regionTree }: Pick<Profile, "regionTree">, region: number | undefined): Uint8Array {
  const mask = new Uint8Array(regionTree.length);
  regionTree.forEach(({ parent }, at) => {
    mask[at] = +(region === undefined || at === region || mask[parent] === 1);
  });
  return mask;
}

/** Gives a test of whether a call path or a sampled stack lies in the selected region and function of the program. */
function placeTest(profile: Profile, { region, code }: Filter): (place: Pick<Stack, "region" | "frames">) => boolean {
  const inRegion = regionMask(profile, region);
  return (place) =>
    (region === undefined || inRegion[place.region] === 1) &&
    (code === undefined || place.frames.some((frame) => sourceKey(frame) === code));
}

/** 1 for each call path in the selection. */
export function pathMask(profile: Profile, selection: Filter): Uint8Array {
  const isInPlace = placeTest(profile, selection);
  const ofSite = selection.paths && new Set(selection.paths);
  return Uint8Array.from(
    profile.paths ?? [],
    (path, id) =>
      +(
        (selection.function === undefined || profile.functions[path.function].name === selection.function) &&
        isInPlace(path) &&
        (ofSite?.has(id) ?? true)
      ),
  );
}

/** 1 for each sampled stack in the selection. A selection of MPI calls holds none. */
export function stackMask(profile: Profile, selection: Filter): Uint8Array {
  const isInPlace = placeTest(profile, selection);
  const ofCalls = selection.function !== undefined || selection.paths !== undefined;
  return Uint8Array.from(profile.samples?.stacks ?? [], (stack) => +(!ofCalls && isInPlace(stack)));
}

/** Stacks keep their ids. With `ranks`, their seconds are summed again over those ranks. */
function narrowSamples(samples: Samples, chosen: Uint8Array, ranks: Uint8Array | undefined): Samples {
  const { stack, rank } = samples.stackRanks;
  const stackRanks = keepRows(samples.stackRanks, (row) => chosen[stack[row]] === 1 && ranks?.[rank[row]] !== 0);
  const sums = ranks && sumsByKey(stackRanks.stack, stackRanks.seconds, chosen.length);
  const stacks = samples.stacks.map((whole, id) => {
    const seconds = sums ? sums[id] : whole.seconds * chosen[id];
    return { ...whole, seconds, samples: seconds && (whole.samples * seconds) / whole.seconds };
  });
  const threads = keepRows(samples.threads, (row) => ranks?.[samples.threads.rank[row]] !== 0);
  return { ...samples, stacks, stackRanks, threads };
}

const unknownMetrics = { sentBytes: Number.NaN, receivedBytes: Number.NaN, sizes: [] };
const zeroMetrics = { count: 0, seconds: 0, waitSeconds: 0, sentBytes: 0, receivedBytes: 0, sizes: [] };

/** Paths summed over the rows that are left. Their bytes and sizes are not kept by rank, so they become unknown. */
function sumPaths(paths: readonly CallPath[], rows: NonNullable<Profile["pathRanks"]>): CallPath[] {
  const sums = paths.map((path) => ({ ...path, ...zeroMetrics, ...unknownMetrics }));
  for (let row = 0; row < rows.length; row++) {
    const sum = sums[rows.path[row]];
    sum.count += rows.count[row];
    sum.seconds += rows.seconds[row];
    sum.waitSeconds += rows.waitSeconds[row];
  }
  return sums;
}

/** Rows for each rank and function, for selections that the `calls` table is too coarse for. */
function callsOfPaths(paths: readonly CallPath[], rows: NonNullable<Profile["pathRanks"]>): Profile["calls"] {
  const calls = new TableBuilder(callSchema);
  const rowOfFunction = new Map<number, number>();
  for (let row = 0; row < rows.length; row++) {
    if (rows.rank[row] !== rows.rank[row - 1]) rowOfFunction.clear();
    const called = paths[rows.path[row]].function;
    const at =
      rowOfFunction.get(called) ??
      calls.add({ rank: rows.rank[row], function: called, count: 0, seconds: 0, waitSeconds: 0 });
    rowOfFunction.set(called, at);
    calls.columns.count[at] += rows.count[row];
    calls.columns.seconds[at] += rows.seconds[row];
    calls.columns.waitSeconds[at] += rows.waitSeconds[row];
  }
  return calls.finish();
}

function regionsOfRanks(
  { regions, regionValues }: Profile,
  ranks: Uint8Array,
): Pick<Profile, "regions" | "regionValues"> {
  if (!regions) return { regions, regionValues };
  const isKept = (row: number): boolean => ranks[regions.rank[row]] === 1;
  let kept = 0;
  const newRow = regions.rank.map((_, row) => (isKept(row) ? kept++ : -1));
  const values = regionValues && keepRows(regionValues, (at) => isKept(regionValues.row[at]));
  return {
    regions: keepRows(regions, isKept),
    regionValues: values && { ...values, row: values.row.map((row) => newRow[row]) },
  };
}

function withRanks(table: Profile["ranks"], ranks: Uint8Array): Profile["ranks"] {
  const blanked = (column: Float64Array): Float64Array =>
    column.map((value, rank) => (ranks[rank] ? value : Number.NaN));
  return {
    ...table,
    recorded: table.recorded.map((recorded, rank) => recorded & ranks[rank]),
    wallSeconds: blanked(table.wallSeconds),
    mpiSeconds: blanked(table.mpiSeconds),
    waitSeconds: blanked(table.waitSeconds),
    pausedSeconds: blanked(table.pausedSeconds),
  };
}

/** Ranks outside the selection count as not recorded, and paths outside it keep their ids but cost nothing. */
export function narrow(profile: Profile, selection: Filter): Profile {
  const ranks = rankMask(profile.run.ranks, selection);
  const chosen = pathMask(profile, selection);
  const ofRanks = <T extends { rank: Int32Array; length: number }>(
    table: T,
    keep = (_row: number): boolean => true,
  ): T => keepRows(table, (row) => (!selection.ranks || ranks[table.rank[row]] === 1) && keep(row));
  const ofFunction = <T extends { rank: Int32Array; function: Int32Array; length: number }>(table: T): T =>
    ofRanks(
      table,
      (row) => selection.function === undefined || profile.functions[table.function[row]]?.name === selection.function,
    );

  const allPathRanks = profile.pathRanks;
  const pathRanks = allPathRanks && ofRanks(allPathRanks, (row) => chosen[allPathRanks.path[row]] === 1);
  let paths = profile.paths?.map((path, id) => (chosen[id] ? path : { ...path, ...zeroMetrics })) ?? null;
  if (selection.ranks) paths = paths && pathRanks && sumPaths(paths, pathRanks);
  const byPath = selectsByPath(selection);
  return {
    ...profile,
    ...regionsOfRanks(profile, ranks),
    ranks: withRanks(profile.ranks, ranks),
    calls: byPath && paths && pathRanks ? callsOfPaths(paths, pathRanks) : ofFunction(profile.calls),
    paths,
    pathRanks,
    sizes: byPath ? null : profile.sizes && ofFunction(profile.sizes),
    counters: profile.counters && ofRanks(profile.counters),
    files: profile.files && ofRanks(profile.files),
    samples: profile.samples && narrowSamples(profile.samples, stackMask(profile, selection), selection.ranks && ranks),
  };
}
