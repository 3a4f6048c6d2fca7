/** Late senders and receivers: waiting for particular ranks that are doing something else. */

import { sumOf } from "../../model/lists.ts";
import { nameRanks } from "../../model/ranges.ts";
import { counted, formatSeconds, formatShare } from "../../model/units.ts";
import { agreeing, capitalised, ranksDo } from "../../model/words.ts";
import { nameSite } from "../names.ts";
import type { Finding, SiteCost } from "../results.ts";
import { meanOf, ranksWhere, spreadOf } from "../spread.ts";
import { type Facts, findingOf, forEachPathOf, functionAt, inRole, meanOver } from "./facts.ts";
import { type Load, regionOfExcess } from "./load.ts";
import type { Place } from "./places.ts";
import { hubOf, rootFinding } from "./root.ts";

interface Lateness {
  readonly place: Place;
  /** The victims were sending. */
  readonly sending: boolean;
  readonly culprits: readonly number[];
  readonly victims: readonly number[];
}

/** The finding for each place that has one. Where the late ranks make the same call too, the cause is imbalance. */
export function findLatePartners(facts: Facts, load: Load, places: readonly Place[]): Map<Place, Finding> {
  const found = new Map<Place, Finding>();
  let hub: number | null | undefined;
  for (const place of places) {
    const lateness = latenessAt(facts, load, place);
    if (!lateness) continue;
    const [first] = lateness.culprits;
    if (hub === undefined) hub = hubOf(facts);
    const atHub = lateness.culprits.length === 1 && first === hub && lateness.victims.length > 1;
    const { waitSeconds } = facts.profile.ranks;
    // Only time in which the culprit was busy can have made it late.
    const busy = atHub ? facts.times.active[first] - waitSeconds[first] : meanOver(lateness.culprits, load.work);
    const seconds = Math.min(busy, atStake(facts, load, lateness));
    if (!(seconds >= facts.least)) continue;
    found.set(
      place,
      atHub ? rootFinding(facts, load, first, place, seconds) : describe(facts, load, lateness, seconds),
    );
  }
  return found;
}

function latenessAt(facts: Facts, load: Load, place: Place): Lateness | null {
  if (!(place.sureWait > 0) || place.function.shape || place.function.kind === "collective") return null;
  const sending = meanOf(place.lateReceivers) > meanOf(place.lateSenders);
  const culprits = culpritsAmong(facts, load, place, sending ? place.lateReceivers : place.lateSenders);
  const alike = culprits.filter((rank) => place.count[rank] > 0);
  if (culprits.length === 0 || 2 * alike.length > culprits.length) return null;
  const longest = spreadOf(place.wait)?.max ?? 0;
  // A rank whose only call here never returned was not kept waiting by lateness: that is a hang or a crash.
  const victims = ranksWhere(place.wait, (seconds, rank) => seconds >= longest / 4 && place.count[rank] > 0);
  return victims.length > 0 ? { place, sending, culprits, victims } : null;
}

/** A peer that waits as long itself only passes lateness on. Without peers, as after a wildcard poll, load decides. */
function culpritsAmong({ profile }: Facts, load: Load, place: Place, late: Float64Array): readonly number[] {
  const most = spreadOf(late)?.max ?? 0;
  const blamed = ranksWhere(late, (seconds) => seconds > most / 4);
  if (load.late.length === 0) return blamed;
  const loaded = blamed.filter(load.isLate);
  const blameIsShared = !["send", "receive", "probe"].includes(place.function.kind);
  if (loaded.length > 0 && blameIsShared) return loaded;
  const isOwnFault = (peer: number): boolean => {
    const half = late[peer] / 2;
    return load.isLate(peer) || load.work[peer] - load.usual > half || profile.ranks.waitSeconds[peer] < half;
  };
  const own = blamed.filter(isOwnFault);
  return own.length > 0 ? own : load.late;
}

function atStake({ times }: Facts, load: Load, { place, culprits }: Lateness): number {
  // Where most ranks are late, the few that wait are merely short of work, as a master is.
  if (2 * culprits.length > times.ranks) return place.sureWait;
  const spreadOut = (place.sureWait * times.ranks) / (times.ranks - culprits.length);
  if (!culprits.every(load.isLate)) return spreadOut;
  const sure = (place.sureWait * times.ranks) / (place.site.totalWaitSeconds ?? 0);
  const longest = sure * (spreadOf(place.wait)?.max ?? 0);
  return Math.max(spreadOut, Math.min(longest, meanOver(culprits, load.work) - load.usual));
}

function describe(facts: Facts, load: Load, lateness: Lateness, seconds: number): Finding {
  const { place, sending, culprits, victims } = lateness;
  const partner = partnerSite(facts, lateness);
  const waited = meanOver(victims, place.wait);
  const late = `${nameRanks(culprits)}, which ${agreeing(culprits, "is", "are")} late`;
  const loaded = culprits.every(load.isLate);
  return findingOf(facts, {
    kind: sending ? "late-receiver" : "late-sender",
    seconds,
    culprits,
    message:
      `${capitalised(ranksDo(victims, "wait"))} ${formatSeconds(waited)} in ` +
      `${nameSite(place.site)} for ${late} ${partner ? `to ${nameSite(partner)}` : sending ? "to receive" : "to send"}.`,
    evidence: [
      `That is ${formatShare(waited / meanOver(victims, place.seconds))} of the time in ` +
        `${counted(Math.round(meanOver(victims, place.count)), "call")}. ` +
        `${capitalised(ranksDo(culprits, "compute"))} for ` +
        `${formatSeconds(meanOver(culprits, load.work))}, ${nameRanks(victims)} for ` +
        `${formatSeconds(meanOver(victims, load.work))}.`,
    ],
    advice: sending
      ? `Post the receive with MPI_Irecv before ${ranksDo(culprits, "start")} to compute, ` +
        "or send with MPI_Isend and complete it later."
      : `Send before the work on ${nameRanks(culprits)} that the message does not depend on, or move some of that ` +
        "work to the ranks that wait.",
    sites: [inRole("waits in", place.site), ...(partner ? [inRole("late to", partner)] : [])],
    regionIndex: loaded ? regionOfExcess(facts, load) : -1,
  });
}

/** The culprit's end of the messages, where only one of its call sites can be it. */
function partnerSite(facts: Facts, { place, sending, culprits, victims }: Lateness): SiteCost | undefined {
  const calls = new Map<number, number>();
  forEachPathOf(facts.profile, culprits[0], (path, row) => calls.set(path, facts.profile.pathRanks?.count[row] ?? 0));
  const countAt = (site: SiteCost): number => sumOf(site.paths, (path) => calls.get(path) ?? 0);
  const candidates = facts.sites.filter((site) => {
    const { kind } = functionAt(facts, site);
    if (kind === "start" || kind === "exchange")
      return (sending ? site.receivedBytes : site.sentBytes) && countAt(site);
    return kind === (sending ? "receive" : "send") && countAt(site) > 0;
  });
  const each = place.count[victims[0]];
  const matching = candidates.filter((site) => [each, each * victims.length].includes(countAt(site)));
  return [candidates, matching].find((sites) => sites.length === 1)?.[0];
}
