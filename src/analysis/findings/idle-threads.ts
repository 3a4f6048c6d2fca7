/** Threads without work: while the main thread runs a serial section, or at the end of an uneven parallel one. */
import type { Profile } from "../../model/profile.ts";
import { counted, formatSeconds, formatShare } from "../../model/units.ts";
import { costliestGroups, describeCode, sampledOf, secondsOf, tellingFunctionKey } from "../compute/stacks.ts";
import { parallelRegionOf } from "../compute/teams.ts";
import { threadGains, threadUseOf } from "../compute/threads.ts";
import { nameCode } from "../names.ts";
import type { Code, Finding } from "../results.ts";
import { type Facts, findingOf, ranksAbove } from "./facts.ts";
import { gainOf, stakeOf } from "./stakes.ts";

/** A smaller part of the threads' idle time is not worth a sentence. */
const leastShare = 0.2;

const schedules = "for instance with schedule(dynamic) or schedule(guided)";

/**
 * Where threads wait inside the body of a parallel section, if that is much of the `idleSeconds` that they lose in such
 * sections. A stripped runtime does not show whether they wait for a lock or at a barrier.
 */
function waitingInsideSections(profile: Profile, idleSeconds: number): Code | null {
  const sampled = sampledOf(profile);
  const inside =
    sampled?.stacks.filter(({ state, frames }) => state === "idle" && parallelRegionOf(frames)?.body) ?? [];
  if (!sampled || !(secondsOf(sampled, inside) > leastShare * idleSeconds)) return null;
  return describeCode(costliestGroups(inside, tellingFunctionKey)[0]);
}

export function findIdleThreads(facts: Facts): Finding[] {
  const use = threadUseOf(facts.profile);
  if (!use) return [];
  const { serialGainSeconds, unevenGainSeconds, serialSections, unevenSections } = use;
  const gains = threadGains(facts.profile);
  const rankFactors = gains.map((gain, rank) => 1 - gain / facts.times.useful[rank] || 1);
  const stake = stakeOf(facts, gainOf(facts, gains, false), () => ({ rankFactors }));
  const waitsAt = waitingInsideSections(facts.profile, unevenGainSeconds * use.threads);
  const where = ([first]: readonly Code[]): string => (first ? `, most of all in ${nameCode(first)}` : "");
  const causes = [
    {
      gain: serialGainSeconds,
      sections: serialSections,
      message: `The main thread works alone for ${formatSeconds(serialGainSeconds / (1 - 1 / use.threads))}${where(serialSections)}.`,
      advice: "Share the serial code among the threads, or run more ranks with fewer threads each.",
    },
    {
      gain: unevenGainSeconds,
      sections: unevenSections,
      ...(waitsAt
        ? {
            message: `Threads wait for each other inside a parallel section${where([waitsAt])}.`,
            advice: `If that is a critical section or a lock, use a reduction or data for each thread in its place. If it is the end of a loop, give all threads the same work in it, ${schedules}.`,
          }
        : {
            message: `Some threads finish parallel sections long before the others${where(unevenSections)}.`,
            advice: `Give all threads the same work in the parallel loop, ${schedules}.`,
          }),
    },
  ]
    .filter(({ gain }) => gain >= leastShare * (serialGainSeconds + unevenGainSeconds))
    .sort((a, b) => b.gain - a.gain);
  const code = causes
    .flatMap(({ sections }) => sections)
    .sort((a, b) => b.gainSeconds - a.gainSeconds)
    .map(({ gainSeconds, ...section }) => ({ ...section, activity: "computing" as const, seconds: gainSeconds }));
  return [
    findingOf(facts, {
      kind: "idle-threads",
      ...stake,
      culprits: ranksAbove(facts, gains),
      message: causes.map(({ message }) => message).join(" "),
      code,
      evidence: [
        `The mean rank has ${counted(use.threads, "thread")}, which work for ${formatShare(use.efficiency)} of their time outside MPI.`,
      ],
      advice: causes.map(({ advice }) => advice).join(" "),
    }),
  ];
}
