/** Puts a table of waits, from the estimator or from the replay, into the tables of a profile. */
import { hidesFromTrace } from "../../model/functions.ts";
import { type Grouping, groupRows, rowsWithKey } from "../../model/lists.ts";
import { waitKinds } from "../../model/playback.ts";
import { type Profile, type WaitMethod, waitSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import { TripleIndex } from "../../model/triples.ts";
import { unnamedPeer, type WaitTable } from "../../model/waits.ts";
import { withDoubtsOfRanks } from "./unknown.ts";

/** A profile's `waits` holds only rows above this share of the rank's wall time. */
const leastListedShare = 1e-3;
const lateReceiver = waitKinds.indexOf("lateReceiver");

/** The same waits with other paths. Those whose path becomes -1 are ignored from then on. */
export function renumberWaits(waits: WaitTable, newPath: Int32Array): WaitTable {
  return { ...waits, path: waits.path.map((path) => newPath[path] ?? -1) };
}

/** Gives the profile with all its columns of waiting filled in. This is the only place that writes them. */
export function applyWaits(profile: Profile, waits: WaitTable, waitMethod: WaitMethod): Profile {
  const { ranks, calls, paths, pathRanks, peers, functions } = profile;
  if (!paths || !pathRanks || !peers) return profile;
  const byRank = groupRows(waits.rank, ranks.length);
  const find = (table: RankKeyed, keys: Int32Array, keyCount: number, keyOf: KeyOfWait): Int32Array =>
    findRows(table.rank, keys, keyCount, byRank, (wait) => (waits.path[wait] < 0 ? null : keyOf(wait)));
  const pathRows = find(pathRanks, pathRanks.path, paths.length, (wait) => waits.path[wait]);
  const callRows = find(calls, calls.function, functions.length, (wait) => paths[waits.path[wait]].function);
  const peerRows = find(peers, peers.peer, ranks.length, (wait) => peerKey(waits.peer[wait]));
  const inPaths = sumInto(pathRanks.length, pathRows, waits.seconds, pathRanks.seconds);
  const inCalls = {
    waitCount: sumInto(calls.length, callRows, waits.count),
    waitSeconds: sumInto(calls.length, callRows, waits.seconds, calls.seconds),
  };
  const inPeers = {
    waitCount: sumInto(peers.length, peerRows, waits.messages ?? waits.count),
    waitSeconds: sumInto(peers.length, peerRows, waits.seconds),
  };
  if (waitMethod === "traced") {
    const hides = functions.map(hidesFromTrace);
    blankHidden(inPaths, (row) => hides[paths[pathRanks.path[row]].function]);
    for (const column of Object.values(inCalls)) blankHidden(column, (row) => hides[calls.function[row]]);
  }
  const ofPaths = new Float64Array(paths.length);
  const ofRanks = Float64Array.from(ranks.recorded, (recorded) => (recorded ? 0 : Number.NaN));
  for (let row = 0; row < pathRanks.length; row++) {
    if (inPaths[row] === 0) continue;
    ofPaths[pathRanks.path[row]] += inPaths[row];
    ofRanks[pathRanks.rank[row]] += inPaths[row] || 0;
  }
  return withDoubtsOfRanks({
    ...profile,
    run: { ...profile.run, waitMethod },
    // Threads may wait at the same time, while a rank's time in MPI counts each moment once.
    ranks: { ...ranks, waitSeconds: ofRanks.map((seconds, rank) => Math.min(seconds, ranks.mpiSeconds[rank])) },
    calls: { ...calls, ...inCalls },
    paths: paths.map((path, id) => ({ ...path, waitSeconds: ofPaths[id] })),
    pathRanks: { ...pathRanks, waitSeconds: inPaths },
    peers: { ...peers, ...inPeers },
    waits: listWaits(profile, waits, byRank),
  });
}

/** A table that keeps the rows of each rank together. */
interface RankKeyed {
  readonly rank: Int32Array;
}

type KeyOfWait = (wait: number) => number | null;

/** In `peers`, peer -1 stands for those without a world rank. A wait that has no peer at all belongs in no row. */
function peerKey(peer: number): number | null {
  return peer === unnamedPeer ? -1 : peer < 0 ? null : peer;
}

/** For each wait, the row of a table that has its rank and key, or -1. Keys go from -1 to `keyCount - 1`. */
function findRows(
  ranks: Int32Array,
  keys: Int32Array,
  keyCount: number,
  byRank: Grouping,
  keyOf: KeyOfWait,
): Int32Array {
  const rows = new Int32Array(byRank.rows.length).fill(-1);
  const rowOfKey = new Int32Array(keyCount + 1).fill(-1);
  for (let first = 0, end = 0; first < ranks.length; first = end) {
    const rank = ranks[first];
    for (; end < ranks.length && ranks[end] === rank; end++) rowOfKey[keys[end] + 1] = end;
    for (let at = byRank.starts[rank]; at < byRank.starts[rank + 1]; at++) {
      const key = keyOf(byRank.rows[at]);
      if (key !== null && rowOfKey[key + 1] >= first) rows[byRank.rows[at]] = rowOfKey[key + 1];
    }
  }
  return rows;
}

/** A column with the sum of each row's waits. `limits` caps it: a trace rounds its times, and moves them to align clocks. */
function sumInto(length: number, rows: Int32Array, values: Float64Array, limits?: Float64Array): Float64Array {
  const sums = new Float64Array(length);
  for (let wait = 0; wait < rows.length; wait++) {
    const row = rows[wait];
    if (row >= 0) sums[row] = Math.min(sums[row] + values[wait], limits ? limits[row] : Number.POSITIVE_INFINITY);
  }
  return sums;
}

/** Makes unknown the waiting of those rows in which a replay found none because it cannot see their partners. */
function blankHidden(column: Float64Array, isHidden: (row: number) => boolean | undefined): void {
  for (let row = 0; row < column.length; row++) if (column[row] === 0 && isHidden(row)) column[row] = Number.NaN;
}

/** Who waited where for whom: a row for each rank, path, peer and direction with enough waiting. */
function listWaits({ ranks }: Profile, waits: WaitTable, byRank: Grouping): Profile["waits"] {
  const listed = new TableBuilder(waitSchema);
  const blamed = waits.blamedSeconds ?? waits.seconds;
  const ids = new TripleIndex();
  for (let rank = 0; rank < ranks.length; rank++) {
    const sums: number[] = [];
    for (const wait of rowsWithKey(byRank, rank)) {
      if (waits.peer[wait] < 0 || waits.path[wait] < 0 || !(blamed[wait] > 0)) continue;
      const id = ids.idOf(waits.path[wait], waits.peer[wait], Number(waits.kind[wait] === lateReceiver));
      sums[id] = blamed[wait] + (id < sums.length ? sums[id] : 0);
    }
    for (let id = 0; id < sums.length; id++) {
      if (sums[id] <= leastListedShare * ranks.wallSeconds[rank]) continue;
      const row = listed.append();
      const { columns } = listed;
      columns.rank[row] = rank;
      columns.path[row] = ids.part(id, 0);
      columns.peer[row] = ids.part(id, 1);
      columns.sending[row] = ids.part(id, 2);
      columns.waitSeconds[row] = sums[id];
    }
    ids.clear();
    listed.passRank(ranks.length);
  }
  return listed.finish();
}
