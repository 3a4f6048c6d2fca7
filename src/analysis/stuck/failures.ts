/** Finds the ranks that have failed. A launcher ends all ranks soon after one dies, so a dead rank is one that ended first. */
import { leftByItself, type RankState, type Snapshot } from "../../model/snapshot.ts";

/** Heartbeats of one host are a quarter of a second apart, on one clock. */
const hostSlackSeconds = 0.6;
/** A process that may still be there gets longer, since a busy host can be slow to wake its heartbeat. */
const livingSlackSeconds = 3;
/** Between hosts, clocks differ and a launcher's signals take longer. */
const jobSlackSeconds = 5;

export interface Failures {
  /** Whether any rank is alive. */
  readonly running: boolean;
  /** Marks the ranks that aborted, exited without Finalize, or died. */
  readonly failed: Uint8Array;
  /** Those of them that no other is known to have preceded, ascending. */
  readonly first: readonly number[];
}

export function findFailures({ ranks, copySeconds }: Snapshot): Failures {
  const hostEnds: number[] = [];
  let end = 0;
  let running = false;
  for (const state of ranks) {
    if (!state) continue;
    hostEnds[state.host] = Math.max(hostEnds[state.host] ?? 0, state.seenUntil);
    end = Math.max(end, state.seenUntil);
    running ||= state.alive;
  }
  const hasFailed = (state: RankState | null): boolean => {
    if (!state || state.stage === "finished" || state.stopped) return false;
    if (leftByItself(state)) return true;
    const slack = state.alive || state.stale ? livingSlackSeconds : hostSlackSeconds;
    if (state.seenUntil < hostEnds[state.host] - slack) return true;
    return running ? !state.alive : hostEnds[state.host] < end - jobSlackSeconds - 2 * copySeconds;
  };
  const failed = new Uint8Array(ranks.length).map((_, rank) => Number(hasFailed(ranks[rank])));
  return { running, failed, first: firstOf(ranks, failed) };
}

/** An abort or exit has an exact time, while a death lies up to a heartbeat after the rank was last seen. */
function firstOf(ranks: Snapshot["ranks"], failed: Uint8Array): number[] {
  const failures = ranks.flatMap((state, rank) => (state && failed[rank] ? [{ rank, state }] : []));
  const latest = (state: RankState): number => state.seenUntil + (leftByItself(state) ? 0 : hostSlackSeconds / 2);
  const bound = failures.reduce((least, { state }) => Math.min(least, latest(state)), Number.POSITIVE_INFINITY);
  return failures.filter(({ state }) => state.seenUntil <= bound).map(({ rank }) => rank);
}
