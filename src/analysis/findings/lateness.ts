/** Decides why ranks wait for each other. The same waiting may fit several explanations, and gets only the best one. */
import { sumOf } from "../../model/lists.ts";
import type { Finding } from "../results.ts";
import { meanOf } from "../spread.ts";
import { withRootCause } from "./causes.ts";
import { type Facts, meanOver } from "./facts.ts";
import { findImbalance } from "./imbalance.ts";
import { asSerialIo } from "./io.ts";
import { type Load, loadOf } from "./load.ts";
import { notingOnce } from "./once.ts";
import { findLatePartners } from "./partners.ts";
import { type Place, waitingPlaces } from "./places.ts";
import { findBusyHub } from "./root.ts";
import { findShiftingImbalance } from "./shifting.ts";
import { atMost, mostByMovingWork } from "./stakes.ts";

export function findLateness(facts: Facts): Finding[] {
  const load = loadOf(facts);
  if (!load) return [];
  const places = waitingPlaces(facts);
  const hub = findBusyHub(facts, load, places);
  const partners = hub ? [] : findLatePartners(facts, load, places);
  const shifting = findShiftingImbalance(facts, load, places, hub ? [hub] : partners);
  // A rank with more work is also late to its partners. The change that gains more tells which is the cause.
  const rivals = partners.filter(({ ranks }) => ranks.some(load.isLate));
  const inTurn = sumOf(rivals, ({ finding }) => finding.seconds);
  // Moving work gains nothing as far as the ranks work one after another, which a replay finds for itself.
  const correction = hiddenExcess(load, places, shifting) - (facts.replay ? 0 : inTurn);
  const steady = hub ? null : findImbalance(facts, load, places, correction);
  const isImbalance = steady !== null && inTurn < (facts.replay ? steady.seconds : load.excess);
  const most = mostByMovingWork(facts);
  return [
    ...(hub ? [hub.finding] : []),
    ...(isImbalance ? [steady] : []),
    ...partners.filter((found) => !(isImbalance && rivals.includes(found))).map(({ finding }) => finding),
    ...shifting,
  ]
    .map((finding) => atMost(finding, most))
    .map((finding) => withRootCause(facts, load, finding))
    .map((finding) => asSerialIo(facts, load, finding))
    .map((finding) => notingOnce(facts, places, finding));
}

/** Where other ranks are late, the busiest ranks have less work than the mean. That hides as much of their excess. */
function hiddenExcess(load: Load, places: readonly Place[], shifting: readonly Finding[]): number {
  const paths = shifting.flatMap(({ culprits, sites }) => (culprits.length > 0 ? sites.map(({ path }) => path) : []));
  const elsewhere = places.filter(({ site }) => paths.includes(site.path));
  return sumOf(elsewhere, ({ wait }) => Math.max(0, meanOver(load.late, wait) - meanOf(wait)) || 0);
}
