/** The few call sites at which most of the waiting happens, rank by rank. */
import type { MpiFunction } from "../../model/profile.ts";
import { groupOfPath } from "../costs.ts";
import type { SiteCost } from "../results.ts";
import { type Facts, functionAt } from "./facts.ts";

export interface Place {
  readonly site: SiteCost;
  readonly function: MpiFunction;
  /** A value for each rank. */
  readonly count: Float64Array;
  readonly seconds: Float64Array;
  readonly wait: Float64Array;
  /** The waiting for each peer, as a late sender and as a late receiver. */
  readonly lateSenders: Map<number, number>;
  readonly lateReceivers: Map<number, number>;
  /** The mean rank's waiting, less what the estimate may have mistaken; NaN where waiting is unknown. */
  readonly sureWait: number;
}

const mostPlaces = 8;

export function waitingPlaces(facts: Facts): Place[] {
  const { pathRanks, waits, paths, ranks } = facts.profile;
  if (!pathRanks || !paths) return [];
  const weight = (site: SiteCost): number => site.totalWaitSeconds ?? site.totalSeconds ?? 0;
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
      lateSenders: new Map<number, number>(),
      lateReceivers: new Map<number, number>(),
      sureWait: sureWaitOf(facts, site) / facts.times.ranks,
    }));
  if (places.length === 0) return [];
  const placeOf = groupOfPath(
    paths.length,
    places.map(({ site }) => site.paths),
  );
  for (let row = 0; row < pathRanks.length; row++) {
    const index = placeOf[pathRanks.path[row]];
    if (index < 0) continue;
    const [place, rank] = [places[index], pathRanks.rank[row]];
    place.count[rank] += pathRanks.count[row];
    place.seconds[rank] += pathRanks.seconds[row];
    place.wait[rank] += pathRanks.waitSeconds[row];
  }
  for (let row = 0; waits && row < waits.length; row++) {
    const index = placeOf[waits.path[row]];
    if (!(index >= 0) || waits.peer[row] < 0) continue;
    const late = waits.sending[row] ? places[index].lateReceivers : places[index].lateSenders;
    late.set(waits.peer[row], (late.get(waits.peer[row]) ?? 0) + waits.waitSeconds[row]);
  }
  return places;
}

/** The estimate may call up to a quarter of a balanced transfer waiting, which is a third of the rest. */
function sureWaitOf({ profile }: Facts, { totalSeconds, totalWaitSeconds }: SiteCost): number {
  if (totalSeconds === null || totalWaitSeconds === null) return Number.NaN;
  const doubt = profile.run.waitMethod === "traced" ? 0 : (totalSeconds - totalWaitSeconds) / 3;
  return Math.max(0, totalWaitSeconds - doubt);
}
