/** Ranks that have more to do than the others, over the whole run. */
import { nameRanks } from "../../model/ranges.ts";
import { formatRatio, formatSeconds } from "../../model/units.ts";
import { agreeing, capitalised, firstFew } from "../../model/words.ts";
import { nameSite } from "../names.ts";
import type { Finding } from "../results.ts";
import { ranksWhere } from "../spread.ts";
import { type Facts, findingOf, inRole, meanOver } from "./facts.ts";
import { type Load, regionOfExcess, workOf } from "./load.ts";
import type { Place } from "./places.ts";
import { isRootAt, rootFinding } from "./root.ts";

/** How much longer than the late ranks the others spend at a place. */
function lagAt({ times }: Facts, load: Load, place: Place): number {
  const late = meanOver(load.late, place.seconds);
  return ((place.site.totalSeconds ?? 0) - late * load.late.length) / (times.ranks - load.late.length) - late;
}

/** `partners` holds the places that late senders and receivers explain. */
export function findImbalance(
  facts: Facts,
  load: Load,
  places: readonly Place[],
  partners: ReadonlyMap<Place, Finding>,
): Finding[] {
  if (load.late.length === 0) return [];
  const lagging = places
    .map((place) => ({ place, lag: lagAt(facts, load, place) }))
    .filter(({ place, lag }) => !partners.has(place) && lag >= load.excess / 8)
    .sort((a, b) => b.lag - a.lag);
  const chief = lagging.at(0);
  const slowHosts = slowHostsOf(facts, load);
  const named = new Set([...partners.values()].flatMap(({ culprits }) => culprits));
  if (!slowHosts && load.late.every((rank) => named.has(rank)) && !(chief && chief.lag >= facts.least)) return [];
  const [first] = load.late;
  if (chief && load.late.length === 1 && chief.place.sureWait > 0 && isRootAt(facts, chief.place.site, first)) {
    return [rootFinding(facts, load, first, chief.place, load.excess)];
  }
  const chiefPlaces = lagging.slice(0, 2).map(({ place }) => place);
  return [describe(facts, load, chiefPlaces, slowHosts)];
}

function describe(facts: Facts, load: Load, places: readonly Place[], slowHosts: string | null): Finding {
  const { late, usual, spread } = load;
  const known = facts.profile.run.waitMethod !== null;
  const lateWork = meanOver(late, load.work);
  const sites = places.map(({ site }) => inRole(known ? "waits in" : "lags in", site));
  const common = { seconds: load.excess, culprits: late, sites, regionIndex: regionOfExcess(facts, load) };
  const others = facts.times.ranks - late.length === 1 ? "the other rank" : "the others";
  const where = sites.length > 0 ? `; the difference is spent ${known ? "waiting " : ""}in ${nameSite(sites[0])}` : "";
  const compared = `${workOf(load, late)} and ${others} for ${formatSeconds(usual)}${where}.`;
  if (slowHosts) {
    return findingOf(facts, {
      ...common,
      kind: "slow-host",
      message: `On ${slowHosts}, ${compared}`,
      evidence: [`The ranks there are slow together, by ${formatRatio(lateWork / usual)}, and no others are.`],
      advice: `Run again without ${slowHosts}. If the slowness stays with the same ranks, they have more work.`,
    });
  }
  const share = `An even share would be ${formatSeconds(spread.mean)} each`;
  return findingOf(facts, {
    ...common,
    kind: "load-imbalance",
    message: capitalised(compared),
    evidence: [`${share}; rank ${spread.minRank} has the least, ${formatSeconds(spread.min)}.`],
    advice: `Move work from ${nameRanks(late)} to ${others}${where && ", in the code that runs before that call"}.`,
  });
}

/** Names the hosts, if the late ranks are just the ranks of a few hosts that each run several. */
function slowHostsOf({ profile }: Facts, load: Load): string | null {
  const { host } = profile.ranks;
  const slow = new Set(load.late.map((rank) => host[rank]));
  if (profile.hosts.length < 2 || slow.has(-1) || slow.size > Math.max(1, profile.hosts.length / 10)) return null;
  const residents = ranksWhere(load.work, (work, rank) => work >= 0 && slow.has(host[rank]));
  if (residents.length < 2 * slow.size || load.late.length < 0.75 * residents.length) return null;
  const names = [...slow].map((index) => profile.hosts[index]);
  return `${agreeing(names, "host", "hosts")} ${firstFew(names)}`;
}
