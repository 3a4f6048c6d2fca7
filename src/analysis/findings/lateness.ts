/** Decides why ranks wait for each other. The same waiting may fit several explanations, and gets only the best one. */
import { sumOf } from "../../model/lists.ts";
import type { Finding } from "../results.ts";
import { withRootCause } from "./causes.ts";
import type { Facts } from "./facts.ts";
import { findImbalance } from "./imbalance.ts";
import { asSerialIo } from "./io.ts";
import { loadOf } from "./load.ts";
import { notingOnce } from "./once.ts";
import { findLatePartners } from "./partners.ts";
import { waitingPlaces } from "./places.ts";
import { findBusyHub } from "./root.ts";
import { findShiftingImbalance } from "./shifting.ts";

export function findLateness(facts: Facts): Finding[] {
  const load = loadOf(facts);
  if (!load) return [];
  const places = waitingPlaces(facts);
  const hub = findBusyHub(facts, load, places);
  const partners = hub ? [] : findLatePartners(facts, load, places);
  const shifting = findShiftingImbalance(facts, load, places, hub ? [hub] : partners);
  // Where other ranks are late in other phases, that hides as much of the busiest ranks' excess in the totals.
  const hidden = sumOf(shifting, ({ culprits, seconds }) => (culprits.length > 0 ? seconds : 0));
  const steady = hub ? null : findImbalance(facts, load, places, hidden);
  // A rank with more work is also late to its partners. The change that gains more tells which is the cause.
  const rivals = partners.filter(({ ranks }) => ranks.some(load.isLate));
  const isImbalance = steady !== null && rivals.every(({ finding }) => finding.seconds <= steady.seconds);
  return [
    ...(hub ? [hub.finding] : []),
    ...(isImbalance ? [steady] : []),
    ...partners.filter((found) => !(isImbalance && rivals.includes(found))).map(({ finding }) => finding),
    ...shifting,
  ]
    .map((finding) => withRootCause(facts, load, finding))
    .map((finding) => asSerialIo(facts, load, finding))
    .map((finding) => notingOnce(facts, places, finding));
}
