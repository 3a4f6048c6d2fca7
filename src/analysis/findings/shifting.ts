import { counted, formatSeconds, formatShare } from "../../model/units.ts";
import { capitalised, ranksDo } from "../../model/words.ts";
import { nameSite } from "../names.ts";
import type { Finding } from "../results.ts";
import { meanOf, ranksWhere } from "../spread.ts";
import { type Facts, findingOf, inRole, meanOver } from "./facts.ts";
import type { Load } from "./load.ts";
import type { Place } from "./places.ts";
import { isRootAt, rootFinding } from "./root.ts";

/** Waits shorter than this come from the machine's jitter and the network's latency, not from uneven work. */
const leastWaitPerCall = 50e-6;

/** Waiting that the ranks' totals do not explain: they are late at different places, or in turns. */
export function findShiftingImbalance(
  facts: Facts,
  load: Load,
  places: readonly Place[],
  partners: ReadonlyMap<Place, Finding>,
): Finding[] {
  // In a run that hung, all ranks wait in calls that never returned, and none of them is late.
  if (facts.profile.run.status !== "complete") return [];
  const suspects = places
    .filter((place) => place.sureWait > 0)
    .map((place) => ({ place, late: leastWaiting(place) }))
    .map((suspect) => ({ ...suspect, explained: partners.has(suspect.place) || suspect.late.some(load.isLate) }))
    .sort((a, b) => Number(b.explained) - Number(a.explained));
  let accounted = load.late.length > 0 ? load.excess : 0;
  return suspects.flatMap(({ place, late, explained }) => {
    const unexplained = place.sureWait - accounted;
    accounted = Math.max(0, -unexplained);
    const cause = late.length > 0 ? meanOver(late, load.work) : load.spread.mean * (facts.times.ranks - 1);
    const seconds = Math.min(unexplained, cause);
    const perCall = (place.site.totalWaitSeconds ?? 0) / (place.site.count ?? 0);
    // This leaves out polls too, which may as well lie between pieces of work.
    if (explained || perCall < leastWaitPerCall || !(seconds >= facts.least)) return [];
    if (late.length === 1 && isRootAt(facts, place.site, late[0])) {
      return rootFinding(facts, load, late[0], place, seconds);
    }
    return describeShifting(facts, place, late, seconds);
  });
}

/** The callers that hardly wait at a place, and so are the ones waited for. */
function leastWaiting({ wait, count }: Place): number[] {
  const mean = meanOf(wait.filter((_, rank) => count[rank] > 0));
  return ranksWhere(wait, (seconds, rank) => count[rank] > 0 && seconds <= mean / 4);
}

function describeShifting(facts: Facts, place: Place, late: readonly number[], seconds: number): Finding {
  const waiting = ranksWhere(place.count, (count) => count > 0).length - late.length;
  const waited = formatSeconds((place.site.totalWaitSeconds ?? 0) / waiting);
  const calls = counted(Math.round((place.site.count ?? 0) / (waiting + late.length)), "call");
  const common = { kind: "load-imbalance", seconds, culprits: late, sites: [inRole("waits in", place.site)] } as const;
  if (late.length > 0) {
    return findingOf(facts, {
      ...common,
      message: `${capitalised(ranksDo(late, "come"))} late to ${nameSite(place.site)}, where the others wait ${waited} in ${calls}.`,
      evidence: ["The ranks' totals do not show it, since others are late elsewhere."],
      advice:
        "Even out the work in the code before this call: each stretch between two meetings needs its own balance.",
    });
  }
  const { cpuSeconds, wallSeconds } = facts.profile.ranks;
  const onCpu = meanOf(cpuSeconds) / meanOf(wallSeconds);
  const starved = onCpu < 0.85;
  const tracing = facts.trace ? "" : " `rankscope run --trace` shows who is late when.";
  return findingOf(facts, {
    ...common,
    message: `The ranks take turns at coming late to ${nameSite(place.site)}, where each waits ${waited} in ${calls}.`,
    evidence: [
      starved
        ? `They had a CPU for only ${formatShare(onCpu)} of their time: unless they slept, other processes held them up.`
        : "Their totals do not show it: the work is uneven within each step.",
    ],
    advice: starved
      ? "Run again on idle hosts. If it stays, even out each step or synchronise less often."
      : `Even out each step, or synchronise less often.${tracing}`,
  });
}
