/** Time lost to the sheer number of calls. */

import { sumOf } from "../../model/lists.ts";
import { collectiveLatencySeconds, messageLatencySeconds, unitBytes } from "../../model/network.ts";
import type { CallPath, FunctionKind } from "../../model/profile.ts";
import { sizeClassOf } from "../../model/sizes.ts";
import { formatBytes, formatCount, formatSeconds } from "../../model/units.ts";
import { nameSite } from "../names.ts";
import type { Finding, SiteCost } from "../results.ts";
import { forEachSize } from "../sizes.ts";
import { meanOf } from "../spread.ts";
import { sumOfCalls } from "../times.ts";
import type { Change } from "../trace/change.ts";
import { type Facts, findingOf, functionAt, inRole, overPaths } from "./facts.ts";
import { waitsBriefly } from "./places.ts";
import { factorFor, gainOf, stakeOf, sumByRank } from "./stakes.ts";

/** Up to this size, a message costs about the same as an empty one. */
const smallBytes = 1024;
/** For each rank. Fewer calls are not many, however long they took. */
export const manyCalls = 1000;

const sendingKinds: readonly FunctionKind[] = ["send", "exchange", "start"];
const messageKinds: readonly FunctionKind[] = [...sendingKinds, "receive", "probe", "wait"];

/**
 * The time of calls without their waiting, but with as much of it as latency explains. NaN `waiting` may be all. In a run
 * that did not end well, the waiting may be that of one call that never returned.
 */
function ownSeconds({ profile }: Facts, seconds: number, waiting: number, latency: number): number {
  const waited = Number.isNaN(waiting) ? seconds : waiting;
  return seconds - waited + (profile.run.status === "complete" ? Math.min(waited, latency) : 0);
}

function smallCountAt(facts: Facts, site: SiteCost): number {
  return overPaths(facts, site, ({ sizes }) => sumOf(sizes, (bin) => (bin.maxBytes <= smallBytes ? bin.count : 0)));
}

/** Messages counted at either end. */
function smallMessageEnds({ profile }: Facts): { small: number; all: number } {
  const counts = { small: 0, all: 0 };
  const chosen = profile.functions.map(({ kind }) => messageKinds.includes(kind));
  const lastSmall = sizeClassOf(smallBytes);
  forEachSize(profile, (called, _, lastClass, count) => {
    if (!chosen[called]) return;
    counts.all += count;
    if (lastClass <= lastSmall) counts.small += count;
  });
  return counts;
}

export function findSmallMessages(facts: Facts): Finding[] {
  const { profile, times } = facts;
  const { calls, functions, paths } = profile;
  const sum = (column: Float64Array): number => sumOfCalls(profile, column, (kind) => messageKinds.includes(kind));
  if (!(sum(calls.seconds) >= facts.least)) return [];
  const { small, all } = smallMessageEnds(facts);
  const messages = small / 2 / times.ranks;
  if (messages < manyCalls) return [];
  const smallShare = small / (all + (sum(calls.sentBytes) + (sum(calls.receivedBytes) || 0)) / unitBytes);
  const saved = new Float64Array(profile.ranks.length);
  for (let row = 0; row < calls.length; row++) {
    if (!messageKinds.includes(functions[calls.function[row]].kind)) continue;
    const own = ownSeconds(facts, calls.seconds[row], calls.waitSeconds[row], calls.count[row] * messageLatencySeconds);
    const seconds = smallShare * Math.min(own, calls.count[row] * collectiveLatencySeconds);
    if (calls.rank[row] >= 0) saved[calls.rank[row]] += seconds;
    else saved.set(saved.map((before) => before + seconds / times.ranks));
  }
  const moving = [...(paths ?? []).entries()].filter(([, path]) =>
    messageKinds.includes(functions[path.function].kind),
  );
  // The time of a few slow calls, or of a size that the others do not have, is not that of the small messages.
  const keptAt = ({ sizes, count, seconds, waitSeconds }: CallPath): number => {
    const inBins = (most: number): number => sumOf(sizes, (bin) => (bin.maxBytes <= most ? bin.count : 0));
    const share = sizes.length > 0 ? inBins(smallBytes) / inBins(Number.POSITIVE_INFINITY) : smallShare;
    return 1 - share * Math.min(1, (count * collectiveLatencySeconds) / (seconds - waitSeconds)) || 0;
  };
  const stake = stakeOf(facts, gainOf(facts, saved, true), () => ({
    callFactors: new Map(moving.map(([id, path]) => [id, keptAt(path)])),
  }));
  const [chief] = facts.sites
    .filter((site) => sendingKinds.includes(functionAt(facts, site).kind) && functionAt(facts, site).does !== "receive")
    .map((site) => ({ site, count: smallCountAt(facts, site) }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
  const each = chief && formatBytes((chief.site.sentBytes ?? Number.NaN) / (chief.site.count ?? 0));
  return [
    findingOf(facts, {
      kind: "small-messages",
      ...stake,
      message:
        `The mean rank sends ${formatCount(messages)} messages of ${formatBytes(smallBytes)} or less` +
        `${chief ? `, chiefly from ${nameSite(chief.site)} (${each} a call)` : ""}.`,
      evidence: [
        `Sending and receiving one takes about ${formatSeconds(meanOf(saved) / messages)}, and a message ten times as large would take little longer.`,
      ],
      advice: "Pack what goes to the same rank into one buffer, and send it once.",
      sites: chief ? [inRole("sent by", chief.site)] : [],
    }),
  ];
}

/** One-sided calls and MPI-IO need barriers to order what the ranks see, so theirs may not be taken out. */
function needsBarriers({ profile }: Facts): boolean {
  return profile.functions.some(({ kind }) => kind === "oneSided" || kind === "file");
}

export function findFrequentCollectives(facts: Facts): Finding[] {
  const { ranks, seconds: runSeconds } = facts.times;
  const isBarrier = (site: SiteCost): boolean => functionAt(facts, site).shape === "barrier";
  const frequent = facts.sites
    .filter((site) => functionAt(facts, site).kind === "collective" && (site.count ?? 0) >= manyCalls * ranks)
    .filter((site) => (site.sentBytes ?? Number.NaN) / (site.count ?? 0) <= smallBytes)
    .filter((site) => !(isBarrier(site) && needsBarriers(facts)));
  if (ranks < 2 || frequent.length === 0) return [];
  const paths = frequent.flatMap((site) => site.paths);
  const saved = sumByRank(facts, paths, ({ count, seconds, waitSeconds }) =>
    ownSeconds(facts, seconds, waitSeconds, count * collectiveLatencySeconds),
  );
  // Brief waits go with the calls. Longer ones come from uneven work, which is another finding.
  const brief = frequent.filter(waitsBriefly);
  const change = (): Change => ({
    callFactors: factorFor(paths, 0),
    unlinked: new Set(brief.flatMap((site) => site.paths)),
  });
  const [site] = frequent;
  const calls = (site.count ?? 0) / ranks;
  return [
    findingOf(facts, {
      kind: "frequent-collectives",
      ...stakeOf(facts, gainOf(facts, saved, true), change),
      message: `Each rank calls ${nameSite(site)} ${formatCount(calls)} times, once every ${formatSeconds(runSeconds / calls)}.`,
      evidence: [
        `Each call takes ${formatSeconds((site.totalSeconds ?? 0) / ranks / calls)}, and will take longer on more ranks.`,
      ],
      advice: isBarrier(site)
        ? "Find out what the barrier is for. It must stay if it orders files, shared memory, ready sends or wildcard " +
          "receives. If it only serves timing or debugging, leave it out of real runs."
        : "Put the values of many calls into one call. If the result only decides when to stop, test that less often.",
      sites: frequent.slice(0, 2).map((each) => inRole("called at", each)),
    }),
  ];
}
