/** Where ranks that are outside MPI were when they were last sampled. */
import { groupBy } from "../../model/lists.ts";
import type { LastSample, Snapshot, ThreadState } from "../../model/snapshot.ts";
import { functionKey } from "../frame-keys.ts";
import { codeOf } from "../names.ts";
import { callGraphOf } from "../telling.ts";
import type { JobState } from "./job-state.ts";
import type { SampledPlace, StuckRank } from "./report.ts";

/** A sample from before the thread's last call says nothing about where it is now. */
function freshSample({ sample, since }: ThreadState): LastSample | undefined {
  return sample && sample.takenAt >= since ? sample : undefined;
}

/** Gathers some ranks by the function that their last samples are in. The place with the most ranks comes first. */
export function sampledPlaces({ snapshot, activities }: JobState, ranks: readonly number[]): SampledPlace[] {
  const sampled = ranks.flatMap((rank) => {
    const { thread } = activities[rank];
    const sample = thread && freshSample(thread);
    return sample ? { rank, ...sample } : [];
  });
  const places = [...groupBy(sampled, ({ stack, state }) => `${stack} ${state}`).values()].flatMap((alike) => {
    const [{ stack, state }] = alike;
    const frames = snapshot.stacks[stack];
    const telling = callGraphOf(snapshot).ofSample(frames);
    return telling ? { ranks: alike.map(({ rank }) => rank), state, frames, telling } : [];
  });
  const byCount = (a: Pick<SampledPlace, "ranks">, b: Pick<SampledPlace, "ranks">): number =>
    b.ranks.length - a.ranks.length;
  return [...groupBy(places.sort(byCount), ({ state, telling }) => `${state} ${functionKey(telling.frame)}`).values()]
    .map((alike) => {
      const [{ state, frames, telling }] = alike;
      const members = alike.flatMap((place) => place.ranks).sort((a, b) => a - b);
      return { ranks: members, state, place: codeOf(telling), frames };
    })
    .sort(byCount);
}

export function lastSampleOf(
  snapshot: Snapshot,
  rank: number,
  thread: ThreadState | undefined,
): Pick<StuckRank, "frames" | "sampleAgeSeconds"> {
  const state = snapshot.ranks[rank];
  const sample = state?.stage === "finished" ? undefined : thread?.sample;
  if (!state || !sample) return { frames: null, sampleAgeSeconds: null };
  return { frames: snapshot.stacks[sample.stack], sampleAgeSeconds: Math.max(0, state.seenUntil - sample.takenAt) };
}
