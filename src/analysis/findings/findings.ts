/** Everything worth changing in a run. Each finder stays silent where the profile lacks what it needs. */
import type { Finding } from "../results.ts";
import { withRootCause } from "./causes.ts";
import type { Facts } from "./facts.ts";
import { findImbalance, findShiftingImbalance } from "./imbalance.ts";
import { findLeaks, findUnreceived } from "./leftovers.ts";
import { loadOf } from "./load.ts";
import { findBusyPolling, findFrequentCollectives, findSmallMessages } from "./overheads.ts";
import { findLatePartners } from "./partners.ts";
import { findCrowding } from "./placement.ts";
import { waitingPlaces } from "./places.ts";
import { findFunnels } from "./root.ts";

/** Largest first. */
export function findAll(facts: Facts): Finding[] {
  const crowding = findCrowding(facts);
  const all = [
    ...findLateness(facts, crowding.length > 0),
    ...crowding,
    ...[findFunnels, findSmallMessages, findFrequentCollectives, findBusyPolling].flatMap((find) => find(facts)),
    ...findUnreceived(facts),
    ...findLeaks(facts),
  ];
  return all.sort((a, b) => b.seconds - a.seconds);
}

/** Ranks that share CPUs take turns at being late whatever the program does. */
function findLateness(facts: Facts, crowded: boolean): Finding[] {
  const load = loadOf(facts);
  if (!load) return [];
  const places = waitingPlaces(facts);
  const partners = findLatePartners(facts, load, places);
  const found = [
    ...partners.values(),
    ...findImbalance(facts, load, places, partners),
    ...(crowded ? [] : findShiftingImbalance(facts, load, places, partners)),
  ];
  return mergeAlike(found, facts.times.seconds).map((finding) => withRootCause(facts, finding));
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
