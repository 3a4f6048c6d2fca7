/** Threads without work: while the main thread runs a serial section, or at the end of an uneven parallel one. */
import { counted, formatSeconds, formatShare } from "../../model/units.ts";
import type { IdleCause } from "../compute/results.ts";
import { threadGains, threadUseOf } from "../compute/threads.ts";
import { nameCode } from "../names.ts";
import type { Finding } from "../results.ts";
import { type Facts, findingOf, ranksAbove } from "./facts.ts";
import { gainOf, stakeOf } from "./stakes.ts";

/** A smaller part of the threads' idle time is not worth a sentence. */
const leastShare = 0.2;

export function findIdleThreads(facts: Facts): Finding[] {
  const use = threadUseOf(facts.profile);
  if (!use) return [];
  const { serialGainSeconds, unevenGainSeconds, serialSections, unevenSections } = use;
  const gains = threadGains(facts.profile);
  const rankFactors = gains.map((gain, rank) => 1 - gain / facts.times.useful[rank] || 1);
  const stake = stakeOf(facts, gainOf(facts, gains, false), () => ({ rankFactors }));
  const where = ([first]: readonly IdleCause[]): string => (first ? `, most of all in ${nameCode(first)}` : "");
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
      message: `Some threads finish parallel sections long before the others${where(unevenSections)}.`,
      advice:
        "Give all threads the same work in the parallel loop, for instance with schedule(dynamic) or schedule(guided).",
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
