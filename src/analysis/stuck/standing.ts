/** Sums up each rank as one state and the thread that stands for it. */
import type { RankState, Snapshot, ThreadState } from "../../model/snapshot.ts";
import { type Fates, leftByItself } from "./fates.ts";
import type { Whereabouts } from "./report.ts";
import type { WaitGraph } from "./waits.ts";

export interface Standing {
  readonly state: Whereabouts;
  readonly thread: ThreadState | undefined;
  /** How long the thread had been in its place when the rank was last seen; NaN without one. */
  readonly seconds: number;
}

export function findStandings(snapshot: Snapshot, fates: Fates, graph: WaitGraph): Standing[] {
  return snapshot.ranks.map((state, rank) => {
    if (!state) return { state: "unrecorded", thread: undefined, seconds: Number.NaN };
    const thread = leadingThread(state, graph);
    const waits = graph.likely[rank].targets.length > 0;
    return {
      state: whereabouts(state, thread, fates.failed[rank] === 1, waits),
      thread,
      seconds: thread ? Math.max(0, state.seenUntil - thread.since) : Number.NaN,
    };
  });
}

/** One that is held up, else one that is in MPI, else the last to have left it. */
function leadingThread({ threads }: RankState, graph: WaitGraph): ThreadState | undefined {
  if (threads.length === 1) return threads[0];
  const inside = threads.filter(({ place }) => place === "inside");
  return (
    inside.find(({ awaits }) => awaits.some((row) => graph.unmet[row])) ??
    inside[0] ??
    threads.find(({ place }) => place === "polling") ??
    threads.toSorted((a, b) => b.since - a.since)[0]
  );
}

function whereabouts(state: RankState, thread: ThreadState | undefined, failed: boolean, waits: boolean): Whereabouts {
  if (failed) return !leftByItself(state) ? "dead" : state.stage === "aborted" ? "aborted" : "exited";
  if (state.stage === "finished" || state.stage === "starting") return state.stage;
  if (thread?.place === "inside") return waits ? "blocked" : "communicating";
  return thread?.place === "polling" ? "polling" : "computing";
}
