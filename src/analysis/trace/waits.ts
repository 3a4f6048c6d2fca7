/** Puts a replay's exact waiting in the place of a profile's estimate. */
import { type Grouping, groupRows, largestOf, rowsWithKey } from "../../model/lists.ts";
import { type Profile, waitSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import { none } from "../../model/trace.ts";
import { regionName } from "../names.ts";
import { withDoubtsOfRanks } from "../waiting/unknown.ts";
import type { Replay, TraceSummary } from "./result.ts";
import { waitKind } from "./rules.ts";

type Waits = Replay["waits"];
type Keyed = { readonly rank: Int32Array; readonly seconds?: Float64Array; readonly length: number };

/** A profile's `waits` holds only rows above this share of the rank's wall time. */
const leastListedShare = 1e-3;

/** The waits, and their rows by rank. */
interface RankedWaits {
  readonly waits: Waits;
  readonly ranks: number;
  readonly byRank: Grouping;
}

/** For each wait, the row of a table that has its rank and key, or `none`. */
function rowsOf(table: Keyed, keys: Int32Array, ranked: RankedWaits, keyOf: (wait: number) => number): Int32Array {
  const { waits, ranks, byRank } = ranked;
  const own = groupRows(table.rank, ranks);
  const latestWithKey = new Int32Array(largestOf(keys, (key) => key) + 1).fill(none);
  const rows = new Int32Array(waits.length).fill(none);
  for (let rank = 0; rank < ranks; rank++) {
    for (const row of rowsWithKey(own, rank)) latestWithKey[keys[row]] = row;
    for (const wait of rowsWithKey(byRank, rank)) {
      const row = latestWithKey[keyOf(wait)] ?? none;
      if (row !== none && table.rank[row] === rank) rows[wait] = row;
    }
  }
  return rows;
}

/** Sums the waits into the rows of a table, which `keys` and `keyOf` tell apart within a rank. */
function sumInto(
  table: Keyed,
  keys: Int32Array,
  ranked: RankedWaits,
  keyOf: (wait: number) => number,
): { waitCount: Float64Array; waitSeconds: Float64Array } {
  const { waits } = ranked;
  const rows = rowsOf(table, keys, ranked, keyOf);
  const [waitCount, waitSeconds] = [new Float64Array(table.length), new Float64Array(table.length)];
  for (let wait = 0; wait < waits.length; wait++) {
    const row = rows[wait];
    if (row === none) continue;
    waitCount[row] += waits.count[wait];
    // A trace rounds its times, and moves them to mend the order of clocks.
    waitSeconds[row] = Math.min(
      waitSeconds[row] + waits.seconds[wait],
      table.seconds?.[row] ?? Number.POSITIVE_INFINITY,
    );
  }
  return { waitCount, waitSeconds };
}

/** Makes unknown the waiting of rows in which the trace saw none because it could not. */
function blankHidden(column: Float64Array, hides: (row: number) => boolean): void {
  for (let row = 0; row < column.length; row++) if (column[row] === 0 && hides(row)) column[row] = Number.NaN;
}

/** The waits of `whole`, with the paths of a profile of the same run that is narrowed to a region, or -1. */
export function narrowWaits(waits: Waits, whole: Profile, narrowed: Profile): Waits {
  const keysOf = (profile: Profile): string[] =>
    (profile.paths ?? []).map((path) =>
      JSON.stringify([profile.functions[path.function].name, regionName(profile, path.region), path.frames]),
    );
  const ids = new Map(keysOf(narrowed).map((key, id) => [key, id]));
  const keys = keysOf(whole);
  return { ...waits, path: waits.path.map((path) => ids.get(keys[path]) ?? none) };
}

/** Whether the replay saw all the waiting that the profile holds. */
export function coversRun({ stop, untracedRanks, doubtful }: TraceSummary): boolean {
  return stop === null && untracedRanks === 0 && !doubtful;
}

export function withTracedWaits(profile: Profile, waits: Waits): Profile {
  const { ranks, calls, paths, pathRanks, peers } = profile;
  if (!paths || !pathRanks) return profile;
  const ranked = { waits, ranks: profile.run.ranks, byRank: groupRows(waits.rank, profile.run.ranks) };
  const functionOf = (wait: number): number => paths[waits.path[wait]]?.function ?? none;
  const peerOf = (wait: number): number => (waits.path[wait] === none ? none : waits.peer[wait]);
  const { waitSeconds } = sumInto(pathRanks, pathRanks.path, ranked, (wait) => waits.path[wait]);
  const inCalls = sumInto(calls, calls.function, ranked, functionOf);
  const hiding = profile.functions.map(({ hidesWaiting }) => hidesWaiting === true);
  blankHidden(waitSeconds, (row) => hiding[paths[pathRanks.path[row]].function]);
  for (const column of Object.values(inCalls)) blankHidden(column, (row) => hiding[calls.function[row]]);
  const byPath = new Float64Array(paths.length);
  const byRank = Float64Array.from(ranks.recorded, (recorded) => (recorded ? 0 : Number.NaN));
  for (let row = 0; row < pathRanks.length; row++) {
    const rank = pathRanks.rank[row];
    byPath[pathRanks.path[row]] += waitSeconds[row];
    // Threads may wait at the same time, while a rank's time in MPI counts each moment once.
    byRank[rank] = Math.min(ranks.mpiSeconds[rank], byRank[rank] + (waitSeconds[row] || 0));
  }
  return withDoubtsOfRanks({
    ...profile,
    run: { ...profile.run, waitMethod: "traced" },
    ranks: { ...ranks, waitSeconds: byRank },
    calls: { ...calls, ...inCalls },
    paths: paths.map((path, id) => ({ ...path, waitSeconds: byPath[id] })),
    pathRanks: { ...pathRanks, waitSeconds },
    peers: peers && { ...peers, ...sumInto(peers, peers.peer, ranked, peerOf) },
    waits: listedWaits(profile, ranked),
  });
}

function listedWaits({ ranks }: Profile, { waits, byRank }: RankedWaits): Profile["waits"] {
  const listed = new TableBuilder(waitSchema);
  const rows = byRank.rows.filter(
    (row) =>
      waits.peer[row] !== none &&
      waits.path[row] !== none &&
      waits.seconds[row] > leastListedShare * ranks.wallSeconds[waits.rank[row]],
  );
  listed.reserve(rows.length);
  for (const row of rows) {
    const sending = Number(waits.kind[row] === waitKind.lateReceiver);
    listed.add({
      path: waits.path[row],
      rank: waits.rank[row],
      peer: waits.peer[row],
      sending,
      waitSeconds: waits.seconds[row],
    });
  }
  return listed.finish();
}
