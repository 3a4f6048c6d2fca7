/** Time lost to the sheer number of calls. */

import { sumOf } from "../../model/lists.ts";
import { collectiveLatencySeconds, messageLatencySeconds, unitBytes } from "../../model/network.ts";
import type { CallPath, FunctionKind } from "../../model/profile.ts";
import { sizeClassOf } from "../../model/sizes.ts";
import { counted, formatBytes, formatCount, formatSeconds } from "../../model/units.ts";
import { nameSite } from "../names.ts";
import type { Finding, SiteCost } from "../results.ts";
import { forEachSize } from "../sizes.ts";
import { ranksWhere } from "../spread.ts";
import { sumOfCalls } from "../times.ts";
import { type Facts, findingOf, functionAt, inRole } from "./facts.ts";

/** Up to this size, a message costs about the same as an empty one. */
const smallBytes = 1024;
/** For each rank. Fewer calls are not many, however long they took. */
const manyCalls = 1000;

const sendingKinds: readonly FunctionKind[] = ["send", "exchange", "start"];
const messageKinds: readonly FunctionKind[] = [...sendingKinds, "receive", "probe", "wait"];

/** The time of calls without their waiting, but with as much of it as latency explains. NaN `waiting` may be all. */
function ownSeconds(seconds: number, waiting: number, latency: number): number {
  const waited = Number.isNaN(waiting) ? seconds : waiting;
  return seconds - waited + Math.min(waited, latency);
}

function overPaths({ profile }: Facts, site: SiteCost, value: (path: CallPath) => number): number {
  return sumOf(site.paths, (path) => (profile.paths ? value(profile.paths[path]) : 0));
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
  const { calls } = profile;
  const sum = (column: Float64Array): number => sumOfCalls(profile, column, (kind) => messageKinds.includes(kind));
  const inCalls = sum(calls.seconds);
  if (!(inCalls / times.ranks >= facts.least)) return [];
  const { small, all } = smallMessageEnds(facts);
  const smallShare = small / (all + (sum(calls.sentBytes) + (sum(calls.receivedBytes) || 0)) / unitBytes);
  const own = ownSeconds(inCalls, sum(calls.waitSeconds), small * messageLatencySeconds) * smallShare;
  const seconds = Math.min(own, small * collectiveLatencySeconds) / times.ranks;
  const messages = small / 2 / times.ranks;
  if (messages < manyCalls || !(seconds >= facts.least)) return [];
  const [chief] = facts.sites
    .filter((site) => sendingKinds.includes(functionAt(facts, site).kind) && functionAt(facts, site).does !== "receive")
    .map((site) => ({ site, count: smallCountAt(facts, site) }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
  const each = chief && formatBytes((chief.site.sentBytes ?? Number.NaN) / (chief.site.count ?? 0));
  return [
    findingOf(facts, {
      kind: "small-messages",
      seconds,
      message:
        `The mean rank sends ${formatCount(messages)} messages of ${formatBytes(smallBytes)} or less` +
        `${chief ? `, chiefly from ${nameSite(chief.site)} (${each} a call)` : ""}.`,
      evidence: [`Each costs its two ends ${formatSeconds(seconds / messages)}, whatever it holds.`],
      advice: "Pack what goes to the same rank into one buffer, and send it once.",
      sites: chief ? [inRole("sent by", chief.site)] : [],
    }),
  ];
}

export function findFrequentCollectives(facts: Facts): Finding[] {
  const { ranks, seconds: runSeconds } = facts.times;
  const frequent = facts.sites
    .filter((site) => functionAt(facts, site).kind === "collective" && (site.count ?? 0) >= manyCalls * ranks)
    .filter((site) => (site.sentBytes ?? Number.NaN) / (site.count ?? 0) <= smallBytes)
    .map((site) => {
      const latency = (site.count ?? 0) * collectiveLatencySeconds;
      return {
        site,
        seconds: ownSeconds(site.totalSeconds ?? 0, site.totalWaitSeconds ?? Number.NaN, latency) / ranks,
      };
    })
    .sort((a, b) => b.seconds - a.seconds);
  const seconds = sumOf(frequent, (entry) => entry.seconds);
  if (ranks < 2 || !(seconds >= facts.least)) return [];
  const { site } = frequent[0];
  const calls = (site.count ?? 0) / ranks;
  const barrier = functionAt(facts, site).shape === "barrier";
  return [
    findingOf(facts, {
      kind: "frequent-collectives",
      seconds,
      message: `The ranks meet in ${nameSite(site)} ${formatCount(calls)} times, once every ${formatSeconds(runSeconds / calls)}.`,
      evidence: [
        `Each call takes ${formatSeconds((site.totalSeconds ?? 0) / ranks / calls)}, and will take longer on more ranks.`,
      ],
      advice: barrier
        ? "Take the barrier out: messages and other collectives already order what depends on them."
        : "Put several values into one call, or make it only every few steps.",
      sites: frequent.slice(0, 2).map((entry) => inRole("called at", entry.site)),
    }),
  ];
}

interface Polling {
  readonly site: SiteCost;
  readonly empty: number;
  readonly found: number;
  /** Of the mean rank. */
  readonly seconds: number;
}

function pollingAt(facts: Facts, site: SiteCost): Polling {
  const empty = overPaths(facts, site, (path) => path.emptyCount);
  // Polls that drive a large transfer are not idle.
  const idle = Math.min(
    overPaths(facts, site, (path) => path.emptySeconds),
    site.totalWaitSeconds ?? Number.POSITIVE_INFINITY,
  );
  return { site, empty, found: (site.count ?? 0) - empty, seconds: idle / facts.times.ranks };
}

export function findBusyPolling(facts: Facts): Finding[] {
  const busy = facts.sites
    .filter((site) => functionAt(facts, site).kind === "poll")
    .map((site) => pollingAt(facts, site))
    .filter(({ empty, found, seconds }) => empty >= Math.max(manyCalls, 10 * found) && seconds >= facts.least / 4)
    .sort((a, b) => b.seconds - a.seconds);
  const seconds = sumOf(busy, (polling) => polling.seconds);
  if (!(seconds >= facts.least)) return [];
  const [{ site, empty, found }] = busy;
  const others = busy.length > 1 ? `, and so it goes at ${counted(busy.length - 1, "other place")}` : "";
  const probe = facts.profile.run.probeSecondsPerCall;
  const blocking = functionAt(facts, site).does === "probe" ? "MPI_Probe" : "a Wait call";
  return [
    findingOf(facts, {
      kind: "busy-polling",
      seconds,
      culprits: pollersAt(facts, site),
      message: `${nameSite(site)} finds nothing ${formatCount(empty)} times and something ${counted(found, "time")}${others}.`,
      evidence: [
        `Each poll takes ${formatSeconds((site.totalSeconds ?? 0) / (empty + found))}` +
          `${probe ? `; measuring it costs about ${formatSeconds(probe)}, so expect less without the probe` : ""}.`,
      ],
      advice: `If there is nothing else to do, block in ${blocking}; if there is, do more of it between polls.`,
      sites: busy.slice(0, 3).map((polling) => inRole("polls in", polling.site)),
    }),
  ];
}

/** None if all ranks poll alike. */
function pollersAt({ profile, times }: Facts, site: SiteCost): number[] {
  const { pathRanks } = profile;
  const paths = new Set(site.paths);
  const seconds = new Float64Array(profile.ranks.length);
  for (let row = 0; pathRanks && row < pathRanks.length; row++) {
    if (paths.has(pathRanks.path[row])) seconds[pathRanks.rank[row]] += pathRanks.seconds[row];
  }
  const pollers = ranksWhere(seconds, (polled) => polled > (site.spread?.max ?? 0) / 4);
  return pollers.length === times.ranks ? [] : pollers;
}
