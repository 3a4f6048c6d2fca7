/** The few call sites at which most of the waiting happens, rank by rank. */

import type { MpiFunction, pathRankSchema } from "../../model/profile.ts";
import type { Table } from "../../model/table.ts";
import type { SiteCost } from "../results.ts";
import { groupOfKeys } from "../spread.ts";
import { type Facts, functionAt } from "./facts.ts";

export interface Place {
  readonly site: SiteCost;
  readonly function: MpiFunction;
  /** A value for each rank. */
  readonly count: Float64Array;
  readonly seconds: Float64Array;
  readonly wait: Float64Array;
  /** The waiting for each peer, as a late sender and as a late receiver. */
  readonly lateSenders: Float64Array;
  readonly lateReceivers: Float64Array;
  /** The mean rank's waiting, less what the estimate may have mistaken; NaN where waiting is unknown. */
  readonly sureWait: number;
}

const mostPlaces = 8;

/** Waits of under 50 µs come from the machine's jitter and the network's latency, not from a rank that is late. */
export function waitsBriefly({ totalWaitSeconds, count }: SiteCost): boolean {
  return (totalWaitSeconds ?? 0) / (count ?? 0) < 50e-6;
}

export function waitingPlaces(facts: Facts): Place[] {
  const { pathRanks, waits, paths, ranks } = facts.profile;
  if (!pathRanks || !paths) return [];
  const weight = (site: SiteCost): number => {
    // Unequal times in a collective point at a late rank even where the estimate saw no waiting.
    const lag = site.spread && functionAt(facts, site).shape ? site.spread.mean - site.spread.min : 0;
    return Math.max(site.totalWaitSeconds ?? site.totalSeconds ?? 0, lag * facts.times.ranks);
  };
  const places = facts.sites
    .filter((site) => weight(site) / facts.times.ranks >= facts.least / mostPlaces)
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, mostPlaces)
    .map((site) => ({
      site,
      function: functionAt(facts, site),
      count: new Float64Array(ranks.length),
      seconds: new Float64Array(ranks.length),
      wait: new Float64Array(ranks.length),
      lateSenders: new Float64Array(ranks.length),
      lateReceivers: new Float64Array(ranks.length),
      sureWait: sureWaitOf(facts, site) / facts.times.ranks,
    }));
  if (places.length === 0) return [];
  const placeOf = groupOfKeys(
    paths.length,
    places.map(({ site }) => site.paths),
  );
  addRanks(places, placeOf, pathRanks);
  for (let row = 0; waits && row < waits.length; row++) {
    const index = placeOf[waits.path[row]];
    if (!(index >= 0) || waits.peer[row] < 0) continue;
    const late = waits.sending[row] ? places[index].lateReceivers : places[index].lateSenders;
    late[waits.peer[row]] += waits.waitSeconds[row];
  }
  return places;
}

function addRanks(places: readonly Place[], placeOf: Int32Array, pathRanks: Table<typeof pathRankSchema>): void {
  const { path, rank, count, seconds, waitSeconds, length } = pathRanks;
  for (let row = 0; row < length; row++) {
    const index = placeOf[path[row]];
    if (index < 0) continue;
    const place = places[index];
    place.count[rank[row]] += count[row];
    place.seconds[rank[row]] += seconds[row];
    place.wait[rank[row]] += waitSeconds[row];
  }
}

/** The estimate may call up to a quarter of a balanced transfer waiting, which is a third of the rest. */
function sureWaitOf({ profile }: Facts, { totalSeconds, totalWaitSeconds }: SiteCost): number {
  if (totalSeconds === null || totalWaitSeconds === null) return Number.NaN;
  const doubt = profile.run.waitMethod === "traced" ? 0 : (totalSeconds - totalWaitSeconds) / 3;
  return Math.max(0, totalWaitSeconds - doubt);
}
