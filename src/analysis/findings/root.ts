/** One rank through which the work of all must pass. */

import { formatBytes, formatSeconds } from "../../model/units.ts";
import { capitalised } from "../../model/words.ts";
import { nameSite } from "../names.ts";
import type { Finding, SiteCost } from "../results.ts";
import { spreadOf } from "../spread.ts";
import { type Facts, findingOf, forEachPathOf, functionAt, inRole } from "./facts.ts";
import { type Load, regionOfExcess, workOf } from "./load.ts";
import type { Place } from "./places.ts";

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

export function rootFinding(facts: Facts, load: Load, root: number, place: Place, seconds: number): Finding {
  const waited = ((place.site.totalWaitSeconds ?? 0) - place.wait[root]) / (facts.times.ranks - 1);
  const others = (load.spread.mean * facts.times.ranks - load.work[root]) / (facts.times.ranks - 1);
  const collective = place.function.shape !== undefined;
  return findingOf(facts, {
    kind: "root-bottleneck",
    seconds,
    culprits: [root],
    message:
      `The other ranks wait ${formatSeconds(waited)} in ${nameSite(place.site)} for rank ${root}, ` +
      `${collective ? "its root" : "which serves them one at a time"}.`,
    evidence: [`${capitalised(workOf(load, [root]))}, the others for ${formatSeconds(others)}.`],
    advice: collective
      ? `Share out the work that rank ${root} does alone before this call, or let every rank do it for its own part.`
      : `Combine the messages with MPI_Reduce or MPI_Gather, or share rank ${root}'s part among several ranks.`,
    sites: [inRole("waits in", place.site)],
    regionIndex: load.isLate(root) ? regionOfExcess(facts, load) : -1,
  });
}

/** Gathers and scatters in which the root's time goes into moving everybody's data. */
export function findFunnels(facts: Facts): Finding[] {
  const { profile, times } = facts;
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
    const seconds = moving * (1 - 1 / times.ranks);
    const bytes = site.sentBytes ?? 0;
    const large = bytes / calls >= 2 ** 20;
    if (!(seconds >= facts.least) || !large || !isRootAt(facts, site, root)) return [];
    return findingOf(facts, {
      kind: "root-bottleneck",
      seconds,
      culprits: [root],
      message: `Rank ${root} spends ${formatSeconds(moving)} moving every rank's data through ${nameSite(site)}.`,
      evidence: [`${formatBytes(bytes)} pass through that one rank, ${formatBytes(bytes / calls)} in each call.`],
      advice: "Leave the data spread over the ranks: reduce it where it is, or read and write it with MPI-IO.",
      sites: [inRole("funnels in", site)],
    });
  });
}
