/** Late senders and receivers: waiting that a different order of work and messages would remove. */

import { ascending, groupBy, largestOf, sumOf } from "../../model/lists.ts";
import { nameRanks } from "../../model/ranges.ts";
import { counted, formatSeconds, formatShare } from "../../model/units.ts";
import { agreeing, capitalised, ranksDo } from "../../model/words.ts";
import { nameSite } from "../names.ts";
import type { Finding, SiteCost } from "../results.ts";
import { meanOf, ranksWhere, spreadOf } from "../spread.ts";
import { type Facts, findingOf, forEachPathOf, functionAt, inRole, meanOver } from "./facts.ts";
import { type Load, regionOfExcess } from "./load.ts";
import { type Place, waitsBriefly } from "./places.ts";
import { atMost, type Stake, slackOf, stakeOf } from "./stakes.ts";

export interface Lateness {
  readonly place: Place;
  /** The victims were sending. */
  readonly sending: boolean;
  readonly culprits: readonly number[];
  readonly victims: readonly number[];
}

/** A finding, with the places whose waiting it explains and the ranks that wait or are waited for there. */
export interface Explanation {
  readonly finding: Finding;
  readonly places: readonly Place[];
  readonly ranks: readonly number[];
}

/**
 * Sending or receiving sooner takes no work from any rank, so all such findings together gain no more than the time
 * in which the busiest rank waits. Two ranks that take turns are both late, and get one finding.
 */
export function findLatePartners(facts: Facts, load: Load, places: readonly Place[]): Explanation[] {
  // A loop of polls waits for long in many brief calls.
  const latenesses = places
    .filter((place) => place.function.kind === "poll" || !waitsBriefly(place.site))
    .flatMap((place) => latenessAt(facts, load, place) ?? []);
  const found: Explanation[] = [];
  let slack = slackOf(facts);
  // The same ranks late in the same way at several places are one thing to mend.
  for (const alike of groupBy(latenesses, ({ sending, culprits }) => `${sending} ${culprits}`).values()) {
    const waitedAt = alike.map(({ place }) => place);
    // Only the culprits' work can be put after their call.
    const most = Math.min(
      slack,
      sumOf(alike[0].culprits, (rank) => load.work[rank]),
    );
    const estimate = Math.min(
      most,
      sumOf(waitedAt, (place) => longestSureWait(facts, place)),
    );
    const unlinked = new Set(waitedAt.flatMap(({ site }) => site.paths));
    const stake = atMost(
      stakeOf(facts, estimate, () => ({ unlinked }), true),
      most,
    );
    const ranks = ascending(alike.flatMap(({ culprits, victims }) => [...culprits, ...victims]));
    const last = found.at(-1);
    if (stake.seconds >= facts.least) {
      slack -= stake.seconds;
      found.push({ finding: describe(facts, load, alike, stake), places: waitedAt, ranks });
    } else if (last) found[found.length - 1] = { ...last, places: [...last.places, ...waitedAt] };
  }
  return found;
}

function longestSureWait({ times }: Facts, { wait, sureWait, site }: Place): number {
  return (largestOf(wait, (seconds) => seconds) * sureWait * times.ranks) / (site.totalWaitSeconds ?? 0);
}

/** Who waits for whom at a place. Where the late ranks make the same call too, the cause is imbalance, or a chain. */
export function latenessAt(facts: Facts, load: Load, place: Place): Lateness | null {
  if (!(place.sureWait > 0) || place.function.shape || place.function.collective) return null;
  const sending = meanOf(place.lateReceivers) > meanOf(place.lateSenders);
  const culprits = culpritsAmong(facts, load, place, sending ? place.lateReceivers : place.lateSenders);
  const alike = culprits.filter((rank) => place.count[rank] > 0);
  if (culprits.length === 0 || (2 * alike.length > culprits.length && !isChain(place, culprits))) return null;
  const longest = spreadOf(place.wait)?.max ?? 0;
  // A rank whose only call here never returned was not kept waiting by lateness: that is a hang or a crash.
  const victims = ranksWhere(place.wait, (seconds, rank) => seconds >= longest / 4 && place.count[rank] > 0);
  return victims.length > 0 ? { place, sending, culprits, victims } : null;
}

/** In a pipeline the first rank does not wait, and each later one waits for longer than the rank before it. */
function isChain({ function: { kind }, wait }: Place, culprits: readonly number[]): boolean {
  const longest = largestOf(wait, (seconds) => seconds);
  const waits = culprits.map((rank) => wait[rank] / longest);
  const inBetween = waits.filter((share) => share > 0.1 && share < 0.75);
  return (
    (kind === "receive" || kind === "probe") &&
    waits.some((share) => share < 0.1) &&
    3 * inBetween.length >= waits.length
  );
}

/** A peer that waits as long itself only passes lateness on. Without peers, as after a wildcard poll, load decides. */
function culpritsAmong({ profile }: Facts, load: Load, place: Place, late: Float64Array): readonly number[] {
  const most = spreadOf(late)?.max ?? 0;
  if (load.late.length === 0) return ranksWhere(late, (seconds) => seconds > most / 8);
  const blamed = ranksWhere(late, (seconds) => seconds > most / 4);
  const loaded = blamed.filter(load.isLate);
  const blameIsShared = !["send", "receive", "probe"].includes(place.function.kind);
  if (loaded.length > 0 && blameIsShared) return loaded;
  const isOwnFault = (peer: number): boolean => {
    const half = late[peer] / 2;
    return load.isLate(peer) || load.work[peer] - load.usual > half || profile.ranks.waitSeconds[peer] < half;
  };
  const own = blamed.filter(isOwnFault);
  // The ranks with the most work may be the very ones that wait here.
  const loadedWaitHere = meanOver(load.late, place.wait) > largestOf(place.wait, (seconds) => seconds) / 4;
  return own.length > 0 ? own : loadedWaitHere ? blamed : load.late;
}

function adviceFor({ place, sending, culprits }: Lateness): string {
  const late = nameRanks(culprits);
  if (place.function.kind === "oneSided") {
    return `Open and close the epoch on ${late} before the work that does not touch the window, and not after it.`;
  }
  return sending
    ? `Receive on ${late} before the work that does not need the buffer. Or send with MPI_Isend, and wait for it only ` +
        "when the sender needs its buffer again."
    : `Send from ${late} before the work that the message does not depend on. Or let the receiver first do the work ` +
        "that does not need the message.";
}

function describe(facts: Facts, load: Load, [lateness, ...others]: readonly Lateness[], stake: Stake): Finding {
  const { place, sending, culprits, victims } = lateness;
  const partner = partnerSite(facts, lateness);
  const waited = meanOver(victims, place.wait);
  const late = `${nameRanks(culprits)}, which ${agreeing(culprits, "is", "are")} late`;
  const calls = counted(Math.round(meanOver(victims, place.count)), "call");
  return findingOf(facts, {
    kind: sending ? "late-receiver" : "late-sender",
    ...stake,
    culprits,
    message:
      `${capitalised(ranksDo(victims, "wait"))} ${formatSeconds(waited)} in ` +
      `${nameSite(place.site)} for ${late} ${partner ? `to ${nameSite(partner)}` : sending ? "to receive" : "to send"}.`,
    evidence: [
      `That is ${formatShare(waited / meanOver(victims, place.seconds))} of the time in ${calls}.`,
      `No rank computes for more than ${formatSeconds(load.spread.max)} of the ${formatSeconds(facts.times.seconds)}, ` +
        "so the ranks work one after another where they might work at the same time.",
    ],
    advice: adviceFor(lateness),
    sites: [
      inRole("waits in", place.site),
      ...(partner ? [inRole("late to", partner)] : []),
      ...others.map((other) => inRole("waits in", other.place.site)),
    ],
    regionIndex: culprits.every(load.isLate) ? regionOfExcess(facts, load) : -1,
  });
}

/** The culprit's end of the messages, where only one of its call sites can be it. */
export function partnerSite(facts: Facts, { place, sending, culprits, victims }: Lateness): SiteCost | undefined {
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
