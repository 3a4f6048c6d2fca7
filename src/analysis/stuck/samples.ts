/** Where ranks that are outside MPI were when they were last sampled. */
import { groupBy } from "../../model/lists.ts";
import type { LastSample, RankState, Snapshot, ThreadState } from "../../model/snapshot.ts";
import { functionKey } from "../frame-keys.ts";
import { codeOf, nameCode } from "../names.ts";
import { originOf } from "../origins.ts";
import { callGraphOf } from "../telling.ts";
import type { JobState } from "./job-state.ts";
import { mostSampledRanks, type SampledPlace, type StuckRank } from "./report.ts";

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

/** Says where a rank's other threads are at work. One that sleeps in a library alone is taken for that library's helper. */
export function describeOtherSamples(snapshot: Snapshot, { otherSamples = [] }: RankState): string[] {
  return otherSamples.flatMap(({ stack, state }) => {
    const telling = callGraphOf(snapshot).ofSample(snapshot.stacks[stack]);
    if (!telling || (state !== "running" && originOf(telling.frame) !== "own")) return [];
    return `last seen ${state} in ${nameCode(codeOf(telling))}`;
  });
}

type RankSample = Pick<StuckRank, "frames" | "sampleAgeSeconds">;
export const noSample: RankSample = { frames: null, sampleAgeSeconds: null };

/** The last samples of the ranks that are outside MPI, up to `mostSampledRanks` of them. Culprits go first. */
export function lastSamples({ snapshot, activities }: JobState, culprits: readonly number[]): Map<number, RankSample> {
  const samples = new Map<number, RankSample>();
  for (const rank of [...culprits, ...activities.keys()]) {
    const { state, thread } = activities[rank];
    if (samples.size === mostSampledRanks) break;
    if (!thread?.sample || state === "finished") continue;
    const sampleAgeSeconds = Math.max(0, (snapshot.ranks[rank]?.seenUntil ?? 0) - thread.sample.takenAt);
    samples.set(rank, { frames: snapshot.stacks[thread.sample.stack], sampleAgeSeconds });
  }
  return samples;
}
