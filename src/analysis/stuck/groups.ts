/** Gathers the ranks that are in one state at one call path. */

import { append } from "../../model/lists.ts";
import { operationKind } from "../../model/snapshot.ts";
import { known } from "../../model/table.ts";
import { frameKey } from "../names.ts";
import { framesAt, functionAt, siteAt } from "./calls.ts";
import { Details } from "./details.ts";
import type { PendingSummary, StuckGroup, Whereabouts } from "./report.ts";
import type { Scene } from "./verdict.ts";

const mostOtherThreads = 4;

/** Culprits first, then by size. */
export function groupRanks(scene: Scene, culprits: readonly number[]): StuckGroup[] {
  const blamed = new Set(culprits);
  const placeOf = placeNumbers(scene);
  const { blocking, kind, peer } = scene.snapshot.operations;
  const members = new Map<string, number[]>();
  scene.standings.forEach(({ state, thread }, rank) => {
    const row = thread?.awaits[0] ?? -1;
    // One line of code can be two collectives that never meet.
    const party = blocking[row] && kind[row] === operationKind.collective && blamed.has(rank) ? peer[row] : "";
    const place = state === "finished" || !thread ? "" : `${thread.place} ${placeOf(thread.path)} ${party}`;
    append(members, `${state} ${blamed.has(rank)} ${place}`, rank);
  });
  return [...members.values()]
    .map((ranks) => describeGroup(scene, ranks, blamed.has(ranks[0]), placeOf))
    .sort((a, b) => Number(b.culprit) - Number(a.culprit) || b.ranks.length - a.ranks.length);
}

/** Gives equal numbers to paths that read the same, as those of two programs or two regions can. */
function placeNumbers({ snapshot }: Scene): (path: number) => number {
  const firstPaths = new Map<string, number>();
  const numbers = snapshot.paths.map(({ frames }, path) => {
    const key = [functionAt(snapshot, path).name, ...frames.map(frameKey)].join("\0");
    if (!firstPaths.has(key)) firstPaths.set(key, path);
    return firstPaths.get(key);
  });
  return (path) => numbers[path] ?? -1;
}

function describeGroup(scene: Scene, ranks: number[], culprit: boolean, placeOf: (path: number) => number): StuckGroup {
  const { snapshot, standings } = scene;
  const { state, thread } = standings[ranks[0]];
  const path = state === "finished" ? -1 : (thread?.path ?? -1);
  const name = path < 0 ? null : functionAt(snapshot, path).name;
  const outside = thread?.place === "outside";
  const own = new Details(snapshot);
  let [least, most] = [Number.POSITIVE_INFINITY, 0];
  for (const rank of ranks) {
    const { thread, seconds } = standings[rank];
    for (const row of thread?.awaits ?? []) if (snapshot.operations.blocking[row]) own.add(row);
    least = Math.min(least, seconds);
    most = Math.max(most, seconds);
  }
  const timed = state !== "finished" && state !== "aborted";
  return {
    ranks,
    state,
    culprit,
    function: outside ? null : name,
    lastFunction: outside ? name : null,
    frames: framesAt(snapshot, path),
    title: titleOf(state, name, outside, snapshot.ranks[ranks[0]]?.alive === true),
    detail: own.describe(),
    minSeconds: timed ? known(least) : null,
    maxSeconds: timed ? known(most) : null,
    requests: summariseRequests(scene, ranks, placeOf),
    otherThreads: describeOtherThreads(scene, ranks),
  };
}

function titleOf(state: Whereabouts, name: string | null, outside: boolean, alive: boolean): string {
  // A process that a debugger or SIGSTOP holds has no heartbeat either.
  const died = alive ? "went silent" : "died";
  const after = name === null ? "" : ` after ${name}`;
  const inside = name ?? "MPI";
  const titles: Record<Whereabouts, string> = {
    blocked: `blocked in ${inside}`,
    communicating: `in ${inside}`,
    polling: `polling with ${inside}`,
    computing: `outside MPI${after}`,
    starting: "in MPI_Init",
    finished: "finished",
    aborted: "called MPI_Abort",
    exited: `exited without MPI_Finalize${after}`,
    dead: outside || name === null ? `${died} outside MPI${after}` : `${died} in ${name}`,
    unrecorded: "not recorded",
  };
  return titles[state];
}

/** Those that hold the call up come first. */
function summariseRequests(
  scene: Scene,
  ranks: readonly number[],
  placeOf: (path: number) => number,
): PendingSummary[] {
  const { snapshot, graph, standings } = scene;
  const { blocking, path } = snapshot.operations;
  const alike = new Map<number, { first: number; details: Details }>();
  for (const rank of ranks) {
    for (const row of standings[rank].thread?.awaits ?? []) {
      if (blocking[row]) continue;
      const key = 2 * placeOf(path[row]) + graph.unmet[row];
      let found = alike.get(key);
      if (!found) {
        found = { first: row, details: new Details(snapshot) };
        alike.set(key, found);
      }
      found.details.add(row);
    }
  }
  return [...alike.values()]
    .map(({ first, details }) => ({
      function: path[first] < 0 ? null : functionAt(snapshot, path[first]).name,
      frames: framesAt(snapshot, path[first]),
      detail: details.describe(),
      count: details.count,
      matched: !graph.unmet[first],
    }))
    .sort((a, b) => Number(a.matched) - Number(b.matched) || b.count - a.count);
}

function describeOtherThreads({ snapshot, standings }: Scene, ranks: readonly number[]): string[] {
  const places = new Set<string>();
  for (const rank of ranks) {
    const state = snapshot.ranks[rank];
    if (!state || state.stage === "finished" || places.size >= mostOtherThreads) continue;
    for (const thread of state.threads) {
      if (thread === standings[rank].thread) continue;
      const words = { inside: "in", polling: "polling with", outside: "outside MPI after" }[thread.place];
      places.add(`${words} ${siteAt(snapshot, thread.path)}`);
    }
    if (state.hiddenThreads) places.add("outside MPI, with no call so far");
  }
  return [...places].slice(0, mostOtherThreads);
}
