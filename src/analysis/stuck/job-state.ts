/** Gathers what is known about a job before any verdict: who has failed, who waits for whom, and what each rank does. */
import type { Watch } from "../../model/progress.ts";
import { leftByItself, type RankState, type Snapshot, type ThreadState } from "../../model/snapshot.ts";
import { type Failures, findFailures } from "./failures.ts";
import type { RankStatus } from "./report.ts";
import { buildWaitGraph, type WaitGraph } from "./waits.ts";

export interface RankActivity {
  readonly state: RankStatus;
  /** The thread that stands for the rank. */
  readonly thread?: ThreadState;
  /** How long that thread had been in its place when the rank was last seen; NaN without one. */
  readonly seconds: number;
}

export interface JobState {
  readonly snapshot: Snapshot;
  readonly failures: Failures;
  readonly graph: WaitGraph;
  /** Row r is rank r. */
  readonly activities: readonly RankActivity[];
}

export async function jobStateOf(snapshot: Snapshot, watch: Watch): Promise<JobState> {
  const failures = findFailures(snapshot);
  const graph = await buildWaitGraph(snapshot, failures.failed, watch);
  const activities = snapshot.ranks.map((rank, index): RankActivity => {
    if (!rank) return { state: "unrecorded", seconds: Number.NaN };
    const thread = leadingThread(rank, graph);
    const state = activityOf(rank, thread, failures.failed[index] === 1, graph.likely[index].targets.length > 0);
    return { state, thread, seconds: thread ? Math.max(0, knownUntil(snapshot, rank) - thread.since) : Number.NaN };
  });
  return { snapshot, failures, graph, activities };
}

/** The last moment at which a rank is known to have been in its state. A stopped rank cannot have left it. */
export function knownUntil({ readAt }: Snapshot, { stopped, seenUntil }: RankState): number {
  return stopped ? Math.max(readAt, seenUntil) : seenUntil;
}

/** Lists the ranks for which `holds` is true, ascending. */
export function ranksWhere(job: JobState, holds: (activity: RankActivity, rank: number) => unknown): number[] {
  return job.activities.flatMap((activity, rank) => (holds(activity, rank) ? rank : []));
}

/** Leaves the shared nodes out of some nodes of the wait-for graph. */
export function ranksAmong({ activities }: JobState, nodes: readonly number[]): number[] {
  return nodes.filter((node) => node < activities.length);
}

/** Chooses a thread that is held up, or else one that is in MPI, or else the last to have left it. */
function leadingThread({ threads }: RankState, graph: WaitGraph): ThreadState | undefined {
  return (
    threads.find(({ place, awaits }) => place === "inside" && awaits.some((row) => graph.unmet[row])) ??
    threads.find(({ place }) => place === "inside") ??
    threads.find(({ place }) => place === "polling") ??
    threads.toSorted((a, b) => b.since - a.since)[0]
  );
}

function activityOf(rank: RankState, thread: ThreadState | undefined, failed: boolean, waits: boolean): RankStatus {
  if (failed) return !leftByItself(rank) ? "dead" : rank.stage === "aborted" ? "aborted" : "exited";
  if (rank.stopped) return "stopped";
  if (rank.stage === "finished" || rank.stage === "starting") return rank.stage;
  if (thread?.place === "inside") return waits ? "blocked" : "communicating";
  return thread?.place === "polling" ? "polling" : "computing";
}
