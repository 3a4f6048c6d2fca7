/**
 * A profile of only what ran under one function.
 *
 * The MPI calls under it are known exactly. The time outside MPI is not: it is each rank's whole time outside MPI, times
 * the share of its main thread's samples that lie under the function. A rank that is outside MPI for 8 s, has 600 of 800
 * samples under `run`, and spends 1 s in MPI calls there, has a wall time of 6 + 1 s.
 */
import { RankscopeError } from "../../model/error.ts";
import { groupBy, sumOf } from "../../model/lists.ts";
import { forEachMetric } from "../../model/metrics.ts";
import type { Frame, Note, Profile } from "../../model/profile.ts";
import { type Samples, type Stack, sampleStates } from "../../model/samples.ts";
import { sampledOf } from "../compute/stacks.ts";
import { parallelRegionOf, regionBodies } from "../compute/teams.ts";
import { sumsByKey } from "../spread.ts";
import { rankTimes } from "../times.ts";
import { narrow } from "../views/narrow.ts";
import { keepRows } from "../views/rows.ts";
import { withDoubtsOfRanks } from "../waiting/unknown.ts";
import { allFrames, framesNamed, namesLike } from "./matching.ts";

type IsUnder = (chain: { readonly frames: readonly Frame[] }) => boolean;

/**
 * The share of each stack that lies under the function. The stack of an OpenMP worker ends at the body of its parallel
 * region, so it takes the share that the main thread has in that body. So does the main thread's wait at the end of the
 * region, whose stack lacks a function that ends by jumping into the runtime.
 */
function sharesUnder(stacks: readonly Stack[], isUnder: IsUnder): Float64Array {
  const bodyOf = regionBodies(stacks);
  const isInBody = ({ mainThread, frames }: Stack): boolean => mainThread && Boolean(parallelRegionOf(frames)?.body);
  const secondsOf = (some: readonly Stack[]): number => sumOf(some, ({ seconds }) => seconds);
  const ofBody = new Map(
    Array.from(groupBy(stacks.filter(isInBody), bodyOf), ([body, some]) => [
      body,
      secondsOf(some.filter(isUnder)) / secondsOf(some),
    ]),
  );
  return Float64Array.from(stacks, (stack) =>
    isUnder(stack) ? 1 : (!isInBody(stack) && ofBody.get(bodyOf(stack))) || 0,
  );
}

/** For each rank, the share under the function of its seconds in the stacks that pass a test. */
function rankShares(
  { stacks, stackRanks }: Samples,
  shares: Float64Array,
  ranks: number,
  test: (stack: Stack) => boolean,
): Float64Array {
  const passes = Uint8Array.from(stacks, (stack) => Number(test(stack)));
  const [under, all] = [new Float64Array(ranks), new Float64Array(ranks)];
  for (let row = 0; row < stackRanks.length; row++) {
    const seconds = passes[stackRanks.stack[row]] * stackRanks.seconds[row];
    all[stackRanks.rank[row]] += seconds;
    under[stackRanks.rank[row]] += seconds * shares[stackRanks.stack[row]];
  }
  return under.map((seconds, rank) => seconds / all[rank] || 0);
}

/** For each rank, the share under the function of the work that its other threads do. */
function workerShares({ samples, ranks }: Profile, shares: Float64Array): Float64Array {
  if (!samples) return new Float64Array(ranks.length);
  return rankShares(samples, shares, ranks.length, ({ mainThread, state }) => !mainThread && state === "running");
}

/** Each rank's time outside MPI under the function. Where other threads run it for longer than the main one, it is theirs. */
function outsideMpiUnder(profile: Profile, shares: Float64Array, ofWorkers: Float64Array): Float64Array {
  const { useful } = rankTimes(profile);
  const sampled = sampledOf(profile);
  if (!sampled) return useful.map(() => Number.NaN);
  const { samples, sampledRanks } = sampled;
  const ofMain = rankShares(samples, shares, useful.length, (stack) => stack.mainThread);
  const outside = useful.map((seconds, rank) => (sampledRanks[rank] ? seconds * ofMain[rank] : Number.NaN));
  const { rank, thread, workSeconds } = samples.threads;
  for (let row = 0; row < rank.length; row++) {
    const worked = thread[row] === 0 ? 0 : Math.min(useful[rank[row]], workSeconds[row] * ofWorkers[rank[row]]);
    if (worked > outside[rank[row]]) outside[rank[row]] = worked;
  }
  return outside;
}

/** `before` and `after` are the ranks of the whole run and of its part. */
function samplesUnder(
  samples: Samples,
  shares: Float64Array,
  ofWorkers: Float64Array,
  before: Profile["ranks"],
  after: Profile["ranks"],
): Samples {
  const { stacks, stackRanks, threads } = samples;
  const [running, blocked, idle] = sampleStates.map((state) =>
    rankShares(samples, shares, after.length, (stack) => stack.mainThread && stack.state === state),
  );
  const scaled = (column: Float64Array, ofMain: (rank: number) => number, ofOthers = ofMain): Float64Array =>
    column.map((seconds, row) => seconds * (threads.thread[row] === 0 ? ofMain : ofOthers)(threads.rank[row]));
  const ofWall = (rank: number): number => after.wallSeconds[rank] / before.wallSeconds[rank] || 0;
  const kept = keepRows(stackRanks, (row) => shares[stackRanks.stack[row]] > 0);
  return {
    ...samples,
    stacks: stacks.map((stack, id) => ({
      ...stack,
      samples: Math.round(stack.samples * shares[id]),
      seconds: stack.seconds * shares[id],
    })),
    stackRanks: { ...kept, seconds: kept.seconds.map((seconds, row) => seconds * shares[kept.stack[row]]) },
    threads: {
      ...threads,
      cpuSeconds: threads.cpuSeconds.map(() => Number.NaN),
      workSeconds: scaled(
        threads.workSeconds,
        (rank) => running[rank],
        (rank) => ofWorkers[rank],
      ),
      blockedSeconds: scaled(threads.blockedSeconds, (rank) => blocked[rank], ofWall),
      idleSeconds: scaled(threads.idleSeconds, (rank) => idle[rank], ofWall),
      mpiSeconds: scaled(threads.mpiSeconds, (rank) => after.mpiSeconds[rank] / before.mpiSeconds[rank] || 0),
      queuedSeconds: scaled(threads.queuedSeconds, ofWall),
      probeSeconds: scaled(threads.probeSeconds, ofWall),
    },
  };
}

/** `calls` are the calls under the function, and `outside` is each rank's time outside MPI there. */
function ranksUnder(
  { ranks, functions, run }: Profile,
  calls: Profile["calls"],
  outside: Float64Array,
): Profile["ranks"] {
  const counted = keepRows(calls, (row) => functions[calls.function[row]].kind !== "lifecycle");
  const sumOfRank = (column: Float64Array, limits: Float64Array): Float64Array =>
    sumsByKey(counted.rank, column, ranks.length).map((seconds, rank) => Math.min(seconds, limits[rank]));
  const mpiSeconds = sumOfRank(counted.seconds, ranks.mpiSeconds);
  const waited = counted.waitSeconds.map((seconds) => seconds || 0);
  return {
    ...ranks,
    ...forEachMetric((name, { wholeRun }) => (wholeRun ? ranks[name].map(() => Number.NaN) : ranks[name])),
    pausedSeconds: ranks.pausedSeconds.map(() => 0),
    wallSeconds: mpiSeconds.map((seconds, rank) => seconds + outside[rank]),
    mpiSeconds,
    waitSeconds: run.waitMethod === null ? ranks.waitSeconds : sumOfRank(waited, mpiSeconds),
  };
}

function focusNote({ samples }: Profile, name: string): Note {
  const outside = samples ? "is estimated from samples" : "is unknown, since the run has no samples";
  return {
    kind: "focus",
    message: `Under ${name}, the numbers for MPI calls are exact, and the time outside MPI ${outside}.`,
  };
}

/**
 * Paths and stacks keep their ids, and cost nothing outside the function. Tables that are not kept by call path become
 * `null`. For a recorded run, `open` reads those that come from counters again.
 */
export function focus(profile: Profile, name: string): Profile {
  const frames = allFrames(profile);
  const matched = framesNamed(frames, name);
  if (matched.size === 0)
    throw new RankscopeError(`The run has no function or library "${name}".`, namesLike(frames, name));
  if (!profile.pathRanks) {
    throw new RankscopeError(`This ${profile.run.tool} profile holds no call paths by rank, which --focus needs.`);
  }
  const isUnder: IsUnder = (chain) => chain.frames.some((frame) => matched.has(frame));
  const under = (profile.paths ?? []).map(isUnder);
  const { calls, paths, pathRanks } = narrow(profile, { paths: [...under.keys()].filter((id) => under[id]) });
  const { samples, waits, leaks } = profile;
  const shares = sharesUnder(samples?.stacks ?? [], isUnder);
  const ofWorkers = workerShares(profile, shares);
  const ranks = ranksUnder(profile, calls, outsideMpiUnder(profile, shares, ofWorkers));
  return withDoubtsOfRanks({
    ...profile,
    run: { ...profile.run, focus: name },
    notes: [...profile.notes, focusNote(profile, name)],
    ranks,
    wholeRunRanks: profile.wholeRunRanks ?? profile.ranks,
    calls,
    paths,
    pathRanks,
    waits: waits && keepRows(waits, (row) => under[waits.path[row]]),
    leaks: leaks && keepRows(leaks, (row) => under[leaks.path[row]]),
    samples: samples && samplesUnder(samples, shares, ofWorkers, profile.ranks, ranks),
    ...{
      peers: null,
      files: null,
      sizes: null,
      communicators: null,
      regions: null,
      regionValues: null,
      counters: null,
      activity: null,
    },
  });
}
