/** Gathers the ranks that are in one state at one call path. */

import { groupBy, largestOf } from "../../model/lists.ts";
import { operationKind, type RankState, type ThreadState } from "../../model/snapshot.ts";
import { frameKey } from "../frame-keys.ts";
import { describeOperations } from "./details.ts";
import type { JobState } from "./job-state.ts";
import { functionAt, placeAt, siteAt } from "./lookup.ts";
import type { PendingSummary, RankStatus, StuckGroup } from "./report.ts";
import { describeOtherSamples, sampledPlaces } from "./samples.ts";

const mostOtherThreads = 4;
const placeWords = {
  inside: "in",
  polling: "polling with",
  callback: "in a callback from",
  outside: "outside MPI after",
};

type PlaceOf = (path: number) => number;

/** The groups of culprits come first, and then the largest. */
export function groupRanks(job: JobState, culprits: readonly number[]): StuckGroup[] {
  const blamed = new Set(culprits);
  const placeOf = placeNumbers(job);
  const { blocking, kind, peer } = job.snapshot.operations;
  const members = groupBy(job.activities.keys(), (rank) => {
    const { state, thread } = job.activities[rank];
    const row = thread?.awaits[0] ?? -1;
    // With different roots, one line of code is two collectives that never match.
    const root = blocking[row] && kind[row] === operationKind.collective && blamed.has(rank) ? peer[row] : "";
    const place =
      state === "finished" || !thread
        ? ""
        : `${thread.place} ${thread.inAddedBarrier === true} ${placeOf(thread.path)} ${root}`;
    return `${state} ${blamed.has(rank)} ${place}`;
  });
  return [...members.values()]
    .map((ranks) => describeGroup(job, ranks, blamed.has(ranks[0]), placeOf))
    .sort((a, b) => Number(b.culprit) - Number(a.culprit) || b.ranks.length - a.ranks.length);
}

/** Gives equal numbers to paths that read the same, as those of two programs or two regions can. */
function placeNumbers({ snapshot }: JobState): PlaceOf {
  const firstPaths = new Map<string, number>();
  const numbers = snapshot.paths.map(({ frames }, path) => {
    const key = [functionAt(snapshot, path).name, ...frames.map(frameKey)].join("\0");
    if (!firstPaths.has(key)) firstPaths.set(key, path);
    return firstPaths.get(key);
  });
  return (path) => numbers[path] ?? -1;
}

function describeGroup(job: JobState, ranks: number[], culprit: boolean, placeOf: PlaceOf): StuckGroup {
  const { snapshot, activities } = job;
  const { state, thread } = activities[ranks[0]];
  const path = state === "finished" ? -1 : (thread?.path ?? -1);
  const name = path < 0 ? null : functionAt(snapshot, path).name;
  const outside = thread?.place === "outside";
  const rows = ranks.flatMap((rank) => activities[rank].thread?.awaits ?? []);
  const { blocking } = snapshot.operations;
  const [own, requests] = [1, 0].map((flag) => rows.filter((row) => blocking[row] === flag));
  const times = ranks.map((rank) => activities[rank].seconds);
  const timed = state !== "finished" && state !== "aborted" && !times.some(Number.isNaN);
  return {
    ranks,
    state,
    culprit,
    function: outside ? null : name,
    lastFunction: outside ? name : null,
    ...placeAt(snapshot, path),
    sampled: state === "finished" ? [] : sampledPlaces(job, ranks),
    title: titleOf(state, name, thread, snapshot.ranks[ranks[0]]),
    detail: describeOperations(snapshot, own),
    minSeconds: timed ? times.reduce((a, b) => Math.min(a, b)) : null,
    maxSeconds: timed ? largestOf(times, Number) : null,
    requests: summariseRequests(job, requests, placeOf),
    otherThreads: describeOtherThreads(job, ranks),
  };
}

function titleOf(
  state: RankStatus,
  name: string | null,
  thread: ThreadState | undefined,
  rank: RankState | null,
): string {
  const after = name === null ? "" : ` after ${name}`;
  const call = `${thread?.inAddedBarrier ? "the barrier that --probe-waits adds before " : ""}${name ?? "MPI"}`;
  const outside = thread?.place === "callback" ? `in the program's own callback from ${call}` : `outside MPI${after}`;
  const place = name !== null && (thread?.place === "inside" || thread?.place === "polling") ? `in ${call}` : outside;
  const titles: Record<RankStatus, string> = {
    blocked: `blocked in ${call}`,
    communicating: `in ${call}`,
    polling: `polling with ${call}`,
    computing: outside,
    stopped: `stopped ${place}`,
    starting: "in MPI_Init",
    finished: "finished",
    aborted: "called MPI_Abort",
    exited: `exited without MPI_Finalize${after}`,
    dead: `${rank?.alive || rank?.silent ? "stopped responding" : "died"} ${place}`,
    unrecorded: "not recorded",
  };
  return titles[state];
}

/** Gathers the requests from one call path. Those that hold the call up come first. */
function summariseRequests({ snapshot, graph }: JobState, rows: number[], placeOf: PlaceOf): PendingSummary[] {
  const { path } = snapshot.operations;
  return [...groupBy(rows, (row) => 2 * placeOf(path[row]) + graph.unmet[row]).values()]
    .map((alike) => ({
      function: path[alike[0]] < 0 ? null : functionAt(snapshot, path[alike[0]]).name,
      ...placeAt(snapshot, path[alike[0]]),
      detail: describeOperations(snapshot, alike),
      count: alike.length,
      matched: !graph.unmet[alike[0]],
    }))
    .sort((a, b) => Number(a.matched) - Number(b.matched) || b.count - a.count);
}

function describeOtherThreads({ snapshot, activities }: JobState, ranks: readonly number[]): string[] {
  const places = new Set<string>();
  for (const rank of ranks) {
    const state = snapshot.ranks[rank];
    if (!state || state.stage === "finished" || places.size >= mostOtherThreads) continue;
    for (const thread of state.threads) {
      if (thread === activities[rank].thread) continue;
      places.add(`${placeWords[thread.place]} ${siteAt(snapshot, thread.path)}`);
    }
    const sampled = describeOtherSamples(snapshot, state);
    for (const place of sampled) places.add(place);
    if (state.hiddenThreads && sampled.length === 0) places.add("outside MPI, and has made no MPI call so far");
  }
  return [...places].slice(0, mostOtherThreads);
}
