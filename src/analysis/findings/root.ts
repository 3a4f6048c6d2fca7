/** One rank through which the work of all must pass. */

import { formatBytes, formatSeconds } from "../../model/units.ts";
import { capitalised } from "../../model/words.ts";
import { nameSite } from "../names.ts";
import type { Finding, SiteCost } from "../results.ts";
import { meanOf, spreadOf } from "../spread.ts";
import { type Facts, findingOf, forEachPathOf, functionAt, inRole } from "./facts.ts";
import { type Load, regionOfExcess, workOf } from "./load.ts";
import { type Explanation, latenessAt } from "./partners.ts";
import type { Place } from "./places.ts";
import { busyTimes, estimated, factorFor, gainOf, type Stake, stakeOf, sumByRank } from "./stakes.ts";

/** Between two ranks, either is as central as the other. */
const leastRanks = 3;

/** The rank that takes part in nearly all messages and hears from most other ranks, if there is one. */
export function hubOf({ profile, times }: Facts): number | null {
  const { peers } = profile;
  if (!peers || times.ranks < leastRanks) return null;
  const messages = new Float64Array(profile.ranks.length);
  const senders = new Int32Array(profile.ranks.length);
  for (let row = 0; row < peers.length; row++) {
    messages[peers.rank[row]] += peers.sentCount[row] + peers.receivedCount[row];
    if (peers.receivedCount[row] > 0) senders[peers.rank[row]]++;
  }
  const spread = spreadOf(messages);
  if (!spread || spread.max < 0.4 * spread.mean * messages.length) return null;
  return senders[spread.maxRank] > times.ranks / 2 ? spread.maxRank : null;
}

/** Whether `rank` is the root of a site's collective, which its bytes tell. */
export function isRootAt(facts: Facts, site: SiteCost, rank: number): boolean {
  const { calls, paths } = facts.profile;
  const { shape } = functionAt(facts, site);
  if (facts.times.ranks < leastRanks || (shape !== "oneToAll" && shape !== "allToOne")) return false;
  const bytes = shape === "oneToAll" ? calls.sentBytes : calls.receivedBytes;
  for (let row = calls.rank.indexOf(rank); row >= 0 && calls.rank[row] === rank; row++) {
    if (calls.function[row] === paths?.[site.path].function) return bytes[row] > 0;
  }
  return false;
}

export function rootFinding(facts: Facts, load: Load, root: number, place: Place, stake: Stake): Finding {
  const waited = ((place.site.totalWaitSeconds ?? 0) - place.wait[root]) / (facts.times.ranks - 1);
  const others = (load.spread.mean * facts.times.ranks - load.work[root]) / (facts.times.ranks - 1);
  const collective = place.function.shape !== undefined;
  return findingOf(facts, {
    kind: "root-bottleneck",
    ...stake,
    culprits: [root],
    message:
      `The other ranks wait ${formatSeconds(waited)} in ${nameSite(place.site)} for rank ${root}, ` +
      `${collective ? "its root" : "which serves them one at a time"}.`,
    evidence: [`${capitalised(workOf(facts, load, [root]))}, the others for ${formatSeconds(others)}.`],
    advice: collective
      ? `Share out the work that rank ${root} does alone before this call, or let every rank do it for its own part.`
      : `Share rank ${root}'s part among all ranks. If it only combines their data, MPI_Reduce does that for you.`,
    sites: [inRole("waits in", place.site)],
    regionIndex: load.isLate(root) ? regionOfExcess(facts, load) : -1,
  });
}

/** A hub that has no more to compute than the others, but keeps them waiting while it moves all their messages. */
export function findBusyHub(facts: Facts, load: Load, places: readonly Place[]): Explanation | null {
  const hub = places.length > 0 ? hubOf(facts) : null;
  if (hub === null || load.isLate(hub)) return null;
  const queues = places.filter((place) => {
    const lateness = latenessAt(facts, load, place);
    return lateness?.culprits.join() === `${hub}` && lateness.victims.length > 1;
  });
  const busy = busyTimes(facts);
  const stake = estimated(busy[hub] - meanOf(busy));
  if (queues.length === 0 || stake.seconds < facts.least) return null;
  return { finding: rootFinding(facts, load, hub, queues[0], stake), places: queues, ranks: [hub] };
}

/** Gathers and scatters in which the root's time goes into moving everybody's data. */
export function findFunnels(facts: Facts): Finding[] {
  const { profile } = facts;
  const { pathRanks } = profile;
  if (!pathRanks) return [];
  return facts.sites.flatMap((site) => {
    const { spread } = site;
    const { kind, operation = "" } = functionAt(facts, site);
    if (
      kind !== "collective" ||
      !["Gather", "Gatherv", "Scatter", "Scatterv"].includes(operation) ||
      !spread ||
      spread.max < facts.least
    )
      return [];
    const root = spread.maxRank;
    let [moving, calls] = [0, 0];
    forEachPathOf(profile, root, (path, row) => {
      if (!site.paths.includes(path)) return;
      moving += pathRanks.seconds[row] - pathRanks.waitSeconds[row];
      calls += pathRanks.count[row];
    });
    const bytes = site.sentBytes ?? 0;
    const large = bytes / calls >= 2 ** 20;
    if (!(moving >= facts.least) || !large || !isRootAt(facts, site, root)) return [];
    const saved = sumByRank(facts, site.paths, ({ seconds, waitSeconds }) => seconds - waitSeconds);
    return findingOf(facts, {
      kind: "root-bottleneck",
      ...stakeOf(facts, gainOf(facts, saved, true), () => ({ callFactors: factorFor(site.paths, 0) })),
      culprits: [root],
      message: `Rank ${root} spends ${formatSeconds(moving)} moving every rank's data through ${nameSite(site)}.`,
      evidence: [`${formatBytes(bytes)} pass through that one rank, ${formatBytes(bytes / calls)} in each call.`],
      advice: "Leave the data on the ranks that own it, and let each work on its own part. For files, use MPI-IO.",
      sites: [inRole("called at", site)],
    });
  });
}
