/** Ranks that have more to do than the others, over the whole run. */
import { nameRanks } from "../../model/ranges.ts";
import { formatRatio, formatSeconds } from "../../model/units.ts";
import { agreeing, capitalised, firstFew } from "../../model/words.ts";
import { nameSite } from "../names.ts";
import type { Finding } from "../results.ts";
import { ranksWhere } from "../spread.ts";
import { type Facts, findingOf, inRole, meanOver } from "./facts.ts";
import { type Load, regionOfExcess, workOf } from "./load.ts";
import { latenessAt, partnerSite } from "./partners.ts";
import type { Place } from "./places.ts";
import { hubOf, isRootAt, rootFinding } from "./root.ts";
import { atMost, estimated, gainOf, type Stake, slackOf, stakeOf } from "./stakes.ts";

/** How much longer than the late ranks the others spend at a place. */
function lagAt({ times }: Facts, load: Load, place: Place): number {
  const late = meanOver(load.late, place.seconds);
  return ((place.site.totalSeconds ?? 0) - late * load.late.length) / (times.ranks - load.late.length) - late;
}

/** `correction` is what balancing gains beyond the late ranks' excess in the totals, which may be negative. */
export function findImbalance(facts: Facts, load: Load, places: readonly Place[], correction: number): Finding | null {
  const { late } = load;
  if (late.length === 0) return null;
  const lagging = places
    .map((place) => ({ place, lag: lagAt(facts, load, place) }))
    .filter(({ lag }) => lag >= load.excess / 8)
    .sort((a, b) => b.lag - a.lag)
    .map(({ place }) => place);
  const slowHosts = slowHostsOf(facts, load);
  const stake = slowHosts ? stakeOfHosts(facts, load) : stakeOfBalance(facts, load, correction);
  if (stake.seconds < facts.least) return null;
  const chief = lagging.at(0);
  if (
    chief &&
    late.length === 1 &&
    chief.sureWait > 0 &&
    (isRootAt(facts, chief.site, late[0]) || hubOf(facts) === late[0])
  ) {
    return rootFinding(facts, load, late[0], chief, stake);
  }
  return describe(facts, load, lagging.slice(0, 2), slowHosts, stake);
}

/**
 * A replay balances computing, and not MPI-IO. It also evens out the jitter of single steps, which no program can. And
 * it spreads a change evenly over a step, so that in a program without steps it may miss what is gained in one phase.
 * That is still the excess, less the time for which the late ranks wait themselves.
 */
function stakeOfBalance(facts: Facts, load: Load, correction: number): Stake {
  const estimate = load.excess + correction;
  if (load.withFiles) return estimated(estimate);
  const stake = stakeOf(facts, estimate, () => ({ balance: { ranks: load.late } }), slackOf(facts) > 0.1 * load.excess);
  return stake.seconds >= facts.least ? atMost(stake, estimate) : estimated(load.excess - slackOf(facts));
}

/** On another host the late ranks would be as fast as the rest, who get no more work by it. */
function stakeOfHosts(facts: Facts, { work, usual, isLate }: Load): Stake {
  const rankFactors = work.map((seconds, rank) => (isLate(rank) ? usual / seconds : 1));
  const saved = work.map((seconds, rank) => seconds * (1 - rankFactors[rank]));
  return stakeOf(facts, gainOf(facts, saved, false), () => ({ rankFactors }));
}

function describe(facts: Facts, load: Load, places: readonly Place[], slowHosts: string | null, stake: Stake): Finding {
  const { late, usual, spread } = load;
  const known = facts.profile.run.waitMethod !== null;
  const lateness = places.length > 0 ? latenessAt(facts, load, places[0]) : null;
  const partner = lateness && partnerSite(facts, lateness);
  const sites = [
    ...places.map(({ site }) => inRole(known ? "waits in" : "lags in", site)),
    ...(partner ? [inRole("late to", partner)] : []),
  ];
  const common = { ...stake, culprits: late, sites, regionIndex: regionOfExcess(facts, load) };
  const others = facts.times.ranks - late.length === 1 ? "the other rank" : "the others";
  const where = sites.length > 0 ? `; the difference is spent ${known ? "waiting " : ""}in ${nameSite(sites[0])}` : "";
  const compared = `${workOf(facts, load, late)} and ${others} for ${formatSeconds(usual)}${where}.`;
  if (slowHosts) {
    return findingOf(facts, {
      ...common,
      kind: "slow-host",
      message: `On ${slowHosts}, ${compared}`,
      evidence: [
        `The ranks there all take about ${formatRatio(meanOver(late, load.work) / usual)} as long, and no rank elsewhere does.`,
      ],
      advice: `Run again with another host in place of ${slowHosts}. If the same ranks stay slow, they have more work.`,
    });
  }
  const workInTurn = stake.basis === "estimated" && stake.seconds < 0.9 * load.excess;
  const placing = workInTurn ? " Put it where the time now goes to waiting, so that it delays no message." : "";
  const share = `An even share would be ${formatSeconds(spread.mean)} each`;
  return findingOf(facts, {
    ...common,
    kind: "load-imbalance",
    message: capitalised(compared),
    evidence: [`${share}; rank ${spread.minRank} has the least, ${formatSeconds(spread.min)}.`],
    advice: `Move work from ${nameRanks(late)} to ${others}${where && !facts.profile.samples ? ", in the code that runs before that call" : ""}.${placing}`,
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
