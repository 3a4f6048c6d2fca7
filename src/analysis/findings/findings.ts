/** Everything worth changing in a run. Each finder stays silent where the profile lacks what it needs. */
import type { Finding } from "../results.ts";
import { withRootCause } from "./causes.ts";
import type { Facts } from "./facts.ts";
import { findImbalance } from "./imbalance.ts";
import { findLeaks, findUnreceived } from "./leftovers.ts";
import { type Load, loadOf } from "./load.ts";
import { findBusyPolling, findFrequentCollectives, findSmallMessages } from "./overheads.ts";
import { findLatePartners } from "./partners.ts";
import { findCrowding } from "./placement.ts";
import { waitingPlaces } from "./places.ts";
import { findFunnels } from "./root.ts";
import { findShiftingImbalance } from "./shifting.ts";

/** Largest first. */
export function findAll(facts: Facts): Finding[] {
  const load = loadOf(facts);
  const { steady, shifting } = load ? findLateness(facts, load) : { steady: [], shifting: [] };
  // Ranks that share CPUs take turns at being late whatever the program does.
  const crowding = findCrowding(
    facts,
    shifting.find(({ culprits }) => culprits.length === 0),
  );
  const lateness = mergeAlike(crowding.length > 0 ? steady : [...steady, ...shifting], facts.times.seconds);
  const all = [
    ...(load ? lateness.map((finding) => withRootCause(facts, load, finding)) : []),
    ...crowding,
    ...[findFunnels, findSmallMessages, findFrequentCollectives, findBusyPolling].flatMap((find) => find(facts)),
    ...findUnreceived(facts),
    ...findLeaks(facts),
  ];
  return all.sort((a, b) => b.seconds - a.seconds);
}

function findLateness(facts: Facts, load: Load): { steady: Finding[]; shifting: Finding[] } {
  const places = waitingPlaces(facts);
  const partners = findLatePartners(facts, load, places);
  return {
    steady: [...partners.values(), ...findImbalance(facts, load, places, partners)],
    shifting: mergeAlike(findShiftingImbalance(facts, load, places, partners), facts.times.seconds),
  };
}

/** The same ranks late in the same way at several places are one thing to mend. */
function mergeAlike(findings: readonly Finding[], runSeconds: number): Finding[] {
  const merged = new Map<string, Finding>();
  for (const finding of findings.toSorted((a, b) => b.seconds - a.seconds)) {
    const key = `${finding.kind} ${finding.culprits.join()}`;
    const chief = merged.get(key);
    if (!chief) merged.set(key, finding);
    else {
      const seconds = Math.min(runSeconds, chief.seconds + finding.seconds);
      merged.set(key, { ...chief, seconds, sites: [...chief.sites, ...finding.sites.slice(0, 1)] });
    }
  }
  return [...merged.values()];
}
