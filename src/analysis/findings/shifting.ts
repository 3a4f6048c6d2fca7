/** Waiting that the ranks' totals do not explain: they are late at different places, or in turns. */
import { groupBy, sumOf } from "../../model/lists.ts";
import { nameRanks } from "../../model/ranges.ts";
import { counted, formatSeconds, formatShare } from "../../model/units.ts";
import { capitalised, ranksDo } from "../../model/words.ts";
import { nameSite } from "../names.ts";
import type { Finding } from "../results.ts";
import { meanOf, ranksWhere } from "../spread.ts";
import { stepEndsOf } from "../trace/step-ends.ts";
import { type Facts, findingOf, inRole, meanOver } from "./facts.ts";
import type { Load } from "./load.ts";
import { type Explanation, latenessAt } from "./partners.ts";
import { type Place, waitsBriefly } from "./places.ts";
import { isRootAt, rootFinding } from "./root.ts";
import { atMost, estimated, type Stake, stakeOf } from "./stakes.ts";

interface Suspect {
  readonly place: Place;
  /** None if the ranks take turns. */
  readonly late: readonly number[];
  /** The mean rank's waiting there that nothing else explains. */
  readonly seconds: number;
}

/** The findings in `others` account for the waiting at their places, and for as much of the rest as they gain. */
export function findShiftingImbalance(
  facts: Facts,
  load: Load,
  places: readonly Place[],
  others: readonly Explanation[],
): Finding[] {
  // In a run that hung, all ranks wait in calls that never returned, and none of them is late.
  if (facts.profile.run.status !== "complete") return [];
  const suspects = suspectsAmong(facts, load, places, others);
  // The same ranks late at several places are one thing to mend.
  return [...groupBy(suspects, ({ late }) => late.join()).values()].flatMap((alike) => {
    const stake = stakeAt(facts, alike);
    const [{ place, late }] = alike;
    if (stake.seconds < facts.least) return [];
    if (late.length === 1 && isRootAt(facts, place.site, late[0]))
      return rootFinding(facts, load, late[0], place, stake);
    return describeShifting(facts, alike, stake);
  });
}

function suspectsAmong(facts: Facts, load: Load, places: readonly Place[], others: readonly Explanation[]): Suspect[] {
  const explained = new Set(others.flatMap((other) => other.places));
  const waitedAt = places
    .filter((place) => place.sureWait > 0)
    .map((place) => ({ place, late: leastWaiting(place) }))
    .map((suspect) => ({ ...suspect, hasCause: explained.has(suspect.place) || suspect.late.some(load.isLate) }))
    .sort((a, b) => Number(b.hasCause) - Number(a.hasCause));
  let accounted = (load.late.length > 0 ? load.excess : 0) + sumOf(others, ({ finding }) => finding.seconds);
  return waitedAt
    .flatMap(({ place, late, hasCause }) => {
      const unexplained = place.sureWait - accounted;
      accounted = Math.max(0, -unexplained);
      const cause = late.length > 0 ? meanOver(late, load.work) : load.spread.mean * (facts.times.ranks - 1);
      const seconds = Math.min(unexplained, cause);
      // This leaves out polls too, which may as well lie between pieces of work.
      // Where the late ranks do not make the call themselves, they are late partners or nothing.
      const isOneWay = late.length === 0 && latenessAt(facts, load, place) !== null;
      return hasCause || isOneWay || waitsBriefly(place.site) || !(seconds >= facts.least / 2)
        ? []
        : { place, late, seconds };
    })
    .sort((a, b) => b.seconds - a.seconds);
}

/** A replay can even out the work before a call only if all ranks make that call alike. */
function stakeAt(facts: Facts, alike: readonly Suspect[]): Stake {
  const estimate = sumOf(alike, ({ seconds }) => seconds);
  const [{ late }] = alike;
  const stepEnds = facts.replay && stepEndsOf(facts.profile);
  if (!alike.every(({ place }) => stepEnds?.[place.site.path])) return estimated(estimate);
  const balance = late.length > 0 ? { ranks: late } : {};
  // Evening out each step also removes what other findings are about.
  return atMost(
    stakeOf(facts, estimate, () => ({ balance })),
    estimate,
  );
}

/** The callers that hardly wait at a place, and so are the ones waited for. */
function leastWaiting({ wait, count }: Place): number[] {
  const mean = meanOf(wait.filter((_, rank) => count[rank] > 0));
  return ranksWhere(wait, (seconds, rank) => count[rank] > 0 && seconds <= mean / 4);
}

/** Without samples, a rank that used little CPU time may have slept or may have been kept from running. */
function doubtAboutCpus({ profile: { ranks, samples } }: Facts): string[] {
  const onCpu = meanOf(ranks.cpuSeconds) / meanOf(ranks.wallSeconds);
  if (samples || !(onCpu < 0.85)) return [];
  return [
    `The ranks ran on a CPU for only ${formatShare(onCpu)} of their time. Unless they slept, other processes held them up: run again on idle hosts.`,
  ];
}

function describeShifting(facts: Facts, alike: readonly Suspect[], stake: Stake): Finding {
  const [{ place, late }] = alike;
  const waiting = ranksWhere(place.count, (count) => count > 0).length - late.length;
  const waited = formatSeconds((place.site.totalWaitSeconds ?? 0) / waiting);
  const calls = counted(Math.round((place.site.count ?? 0) / (waiting + late.length)), "call");
  const sites = alike.map((suspect) => inRole("waits in", suspect.place.site));
  const common = { kind: "load-imbalance", ...stake, culprits: late, sites } as const;
  if (late.length > 0) {
    return findingOf(facts, {
      ...common,
      message: `${capitalised(ranksDo(late, "come"))} late to ${nameSite(place.site)}, where the others wait ${waited} in ${calls}.`,
      evidence: [
        "Over the whole run this does not show, because other ranks have more work in other parts of the program.",
      ],
      advice: `Move work from ${nameRanks(late)} to the others in the code that runs just before this call. Less work elsewhere does not make up for it.`,
    });
  }
  const tracing = facts.trace ? "" : " `rankscope run --trace` shows who is late when.";
  return findingOf(facts, {
    ...common,
    message: `The ranks take turns at coming late to ${nameSite(place.site)}, where each waits ${waited} in ${calls}.`,
    evidence: [
      "Over the whole run they have about the same work, but in each step some have more.",
      ...doubtAboutCpus(facts),
    ],
    advice: `Give all ranks the same work in every step.${tracing}`,
  });
}
