/**
 * How well the threads of hybrid ranks are used. A rank with a team of T threads that is outside MPI for t seconds could
 * do T × t seconds of work. What it does less is lost for want of CPUs, in serial sections, or in uneven parallel
 * sections.
 *
 * Example: 4 threads are outside MPI for 10 s, and so have 40 s. The main thread works alone for 2 s, which loses
 * 3 × 2 s and makes the serial factor 34 / 40. If all threads work for 28 s in all, the balance is 28 / 34.
 */
import { groupBy, sumOf } from "../../model/lists.ts";
import { memoised } from "../../model/memo.ts";
import type { Profile } from "../../model/profile.ts";
import { known } from "../../model/table.ts";
import { spreadAt } from "../spread.ts";
import { rankTimes } from "../times.ts";
import type { IdleCause, ThreadRow, ThreadUse } from "./results.ts";
import type { Sampled, SampledStack } from "./stacks.ts";
import { costliestGroups, describeCode, leastSamples, sampledOf, secondsOf, tellingFunctionKey } from "./stacks.ts";
import { regionBodies } from "./teams.ts";

const mostSections = 10;
/** A section that would gain less of its time is even, within the error of sampling. */
const leastGainShare = 0.05;

const hasEnoughSamples = (stacks: readonly SampledStack[]): boolean =>
  !(sumOf(stacks, ({ samples }) => samples) < leastSamples);

/**
 * The main thread is in a parallel region from its start to its end, working or idle, so its time there is the region's
 * length. An even share of all threads' work in the region would be shorter by the gain. A region is named by its costliest
 * function.
 */
function unevenSections(sampled: Sampled, threads: number): IdleCause[] {
  const byBody = groupBy(sampled.stacks, regionBodies(sampled.stacks));
  byBody.delete(undefined);
  return [...byBody.values()].flatMap((stacks) => {
    const work = stacks.filter(({ activity }) => activity !== "idle");
    const ofMain = stacks.filter(({ mainThread }) => mainThread);
    const seconds = secondsOf(sampled, ofMain);
    const gainSeconds = seconds - secondsOf(sampled, work) / threads;
    if (work.length === 0 || !hasEnoughSamples(ofMain)) return [];
    return [{ ...describeCode(costliestGroups(work, tellingFunctionKey)[0]), seconds, gainSeconds }];
  });
}

/** Seconds for each rank. All but the first are summed over its threads. */
interface TeamTimes {
  /** The time outside MPI in which the main thread is not blocked. More threads would not shorten a sleep or a read. */
  readonly span: Float64Array;
  /** What all threads have in that time, and what they have if no more run at once than the rank may use CPUs. */
  readonly available: Float64Array;
  readonly usable: Float64Array;
  /** The part of `usable` in which threads were queued for a CPU, and that in which they worked. */
  readonly queued: Float64Array;
  readonly work: Float64Array;
}

function teamTimes({ profile, teams, samples: { threads } }: Sampled): TeamTimes {
  const { useful, active } = rankTimes(profile);
  const [span, queued, work] = [0, 0, 0].map(() => new Float64Array(useful.length));
  for (const row of teams.rows) {
    const rank = threads.rank[row];
    if (threads.thread[row] === 0) span[rank] = Math.max(0, useful[rank] - (threads.blockedSeconds[row] || 0));
    queued[rank] += (threads.queuedSeconds[row] * useful[rank]) / active[rank] || 0;
    work[rank] += threads.workSeconds[row];
  }
  const available = span.map((seconds, rank) => teams.sizes[rank] * seconds);
  const cpusOf = (rank: number): number => profile.cpuSets[profile.ranks.cpuSet[rank]]?.length || teams.sizes[rank];
  const usable = available.map((all, rank) => Math.min(all, cpusOf(rank) * span[rank]));
  return {
    span,
    available,
    usable,
    queued: queued.map((seconds, rank) => Math.max(0, seconds - (available[rank] - usable[rank]))),
    work: work.map((seconds, rank) => Math.min(seconds, usable[rank])),
  };
}

/** `null` unless the run has samples and some rank has several threads that work. */
export const threadUseOf = memoised((profile: Profile): ThreadUse | null => {
  const sampled = sampledOf(profile);
  if (!sampled?.teams.isHybrid) return null;
  const team = teamTimes(sampled);
  const meanOf = (seconds: Float64Array): number => sumOf(seconds, Number) / sampled.ranks;
  const [available, usable, queued, work] = [team.available, team.usable, team.queued, team.work].map(meanOf);
  if (!(available > 0 && work >= 0)) return null;
  const threads = sumOf(sampled.teams.sizes, Number) / sampled.ranks;
  const running = (threads * usable) / available;
  const serial = sampled.active.filter(
    (stack) => stack.mainThread && stack.state === "running" && !sampled.teams.isParallel(stack),
  );
  const serialSeconds = secondsOf(sampled, serial);
  const afterSerial = Math.max(work, usable - (running - 1) * serialSeconds);
  const afterQueues = Math.max(work, afterSerial - queued);
  const serialGainSeconds = (usable - afterSerial) / running;
  const serialSections = costliestGroups(serial, tellingFunctionKey)
    .filter(hasEnoughSamples)
    .map((group) => {
      const seconds = secondsOf(sampled, group);
      return { ...describeCode(group), seconds, gainSeconds: (serialGainSeconds * seconds) / serialSeconds };
    });
  const largest = (causes: IdleCause[]): IdleCause[] =>
    causes
      .filter(({ seconds, gainSeconds }) => gainSeconds > leastGainShare * seconds)
      .sort((a, b) => b.gainSeconds - a.gainSeconds)
      .slice(0, mostSections);
  return {
    threads,
    efficiency: work / available,
    serial: afterSerial / usable,
    cpu: (usable / available) * (afterQueues / afterSerial || 1),
    balance: work / afterQueues || 1,
    serialGainSeconds,
    unevenGainSeconds: (afterQueues - work) / running,
    serialSections: largest(serialSections),
    unevenSections: largest(unevenSections(sampled, running)),
  };
});

/** For each rank, the time that it would save outside MPI if its threads shared all of its work evenly. */
export function threadGains(profile: Profile): Float64Array {
  const sampled = sampledOf(profile);
  if (!sampled) return new Float64Array(profile.ranks.length);
  const { span, usable, queued, work } = teamTimes(sampled);
  return usable.map((seconds, rank) => {
    const hasSeveral = seconds > span[rank];
    return hasSeveral ? span[rank] * Math.max(0, 1 - (work[rank] + queued[rank]) / seconds) : 0;
  });
}

/** By ascending thread number, over the ranks that are marked in `chosen`. */
export function threadRows({ samples: { threads } }: Pick<Sampled, "samples">, chosen: Uint8Array): ThreadRow[] {
  const kept = [...threads.rank.keys()].filter((row) => chosen[threads.rank[row]]);
  return [...groupBy(kept, (row) => threads.thread[row])]
    .sort(([a], [b]) => a - b)
    .map(([thread, rows]) => {
      const mean = (column: Float64Array): number | null => known(sumOf(rows, (row) => column[row]) / rows.length);
      return {
        thread,
        ranks: rows.length,
        cpuSeconds: mean(threads.cpuSeconds),
        workSeconds: mean(threads.workSeconds),
        idleSeconds: mean(threads.idleSeconds),
        mpiSeconds: mean(threads.mpiSeconds),
        blockedSeconds: mean(threads.blockedSeconds),
        queuedSeconds: mean(threads.queuedSeconds),
        spread: spreadAt(threads.workSeconds, threads.rank, rows),
      };
    });
}
