/** Ranks that have more to do than the others, over the whole run or step by step. */
import { nameRanks } from "../../model/ranges.ts";
import { nameSite } from "../names.ts";
import type { Finding } from "../results.ts";
import { meanOf, ranksWhere } from "../spread.ts";
import { counted, formatRatio, formatSeconds, formatShare } from "../units.ts";
import { capitalised, type Facts, findingOf, inRole, meanOver, verb } from "./facts.ts";
import { type Load, regionOfExcess } from "./load.ts";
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
  const known = facts.profile.run.waitMethod !== null;
  const lateWork = meanOver(load.late, load.work);
  const common = {
    seconds: load.excess,
    culprits: load.late,
    sites: lagging.slice(0, 2).map(({ place }) => inRole(known ? "waits in" : "lags in", place.site)),
    regionIndex: regionOfExcess(facts, load),
  };
  const compared =
    `${verb(load.late, "computes", "compute")} for ${formatSeconds(lateWork)} and ` +
    `${facts.times.ranks - load.late.length === 1 ? "the other rank" : "the others"} for ${formatSeconds(load.usual)}`;
  const where = chief ? `; the difference is spent ${known ? "waiting " : ""}in ${nameSite(chief.place.site)}` : "";
  if (slowHosts) {
    return [
      findingOf(facts, {
        ...common,
        kind: "slow-host",
        message: `On ${slowHosts}, ${nameRanks(load.late)} ${compared}${where}.`,
        evidence: [`The ranks there are slow together, by ${formatRatio(lateWork / load.usual)}, and no others are.`],
        advice: `Run again without ${slowHosts}. If the slowness stays with the same ranks, they have more work.`,
      }),
    ];
  }
  return [
    findingOf(facts, {
      ...common,
      kind: "load-imbalance",
      message: `${capitalised(nameRanks(load.late))} ${compared}${where}.`,
      evidence: [
        `An even share would be ${formatSeconds(load.spread.mean)} each; rank ${load.spread.minRank} has the least, ` +
          `${formatSeconds(load.spread.min)}.`,
      ],
      advice: `Move work from ${nameRanks(load.late)} to the others${chief ? ", in the code that runs before that call" : ""}.`,
    }),
  ];
}

/** Names the hosts, if the late ranks are just the ranks of a few hosts that each run several. */
function slowHostsOf({ profile }: Facts, load: Load): string | null {
  const { host } = profile.ranks;
  const slow = new Set(load.late.map((rank) => host[rank]));
  if (profile.hosts.length < 2 || slow.has(-1) || slow.size > Math.max(1, profile.hosts.length / 10)) return null;
  const residents = ranksWhere(load.work, (work, rank) => work >= 0 && slow.has(host[rank]));
  if (residents.length < 2 * slow.size || load.late.length < 0.75 * residents.length) return null;
  const names = [...slow].map((index) => profile.hosts[index]);
  const more = names.length > 3 ? ` and ${names.length - 3} more` : "";
  return `${verb(names, "host", "hosts")} ${names.slice(0, 3).join(", ")}${more}`;
}

/** Waits shorter than this come from the machine's jitter and the network's latency, not from uneven work. */
const leastWaitPerCall = 50e-6;

/** Waiting that the ranks' totals do not explain: they are late at different places, or in turns. */
export function findShiftingImbalance(
  facts: Facts,
  load: Load,
  places: readonly Place[],
  partners: ReadonlyMap<Place, Finding>,
): Finding[] {
  // In a run that hung, all ranks wait in calls that never returned, and none of them is late.
  if (facts.profile.run.status !== "complete") return [];
  const suspects = places
    .filter((place) => place.sureWait > 0)
    .map((place) => ({ place, late: leastWaiting(place) }))
    .map((suspect) => ({ ...suspect, explained: partners.has(suspect.place) || suspect.late.some(load.isLate) }))
    .sort((a, b) => Number(b.explained) - Number(a.explained));
  let accounted = load.late.length > 0 ? load.excess : 0;
  return suspects.flatMap(({ place, late, explained }) => {
    const unexplained = place.sureWait - accounted;
    accounted = Math.max(0, -unexplained);
    const cause = late.length > 0 ? meanOver(late, load.work) : load.spread.mean * (facts.times.ranks - 1);
    const seconds = Math.min(unexplained, cause);
    const perCall = (place.site.totalWaitSeconds ?? 0) / (place.site.count ?? 0);
    // This leaves out polls too, which may as well lie between pieces of work.
    if (explained || perCall < leastWaitPerCall || !(seconds >= facts.least)) return [];
    if (late.length === 1 && isRootAt(facts, place.site, late[0])) {
      return rootFinding(facts, load, late[0], place, seconds);
    }
    return describeShifting(facts, place, late, seconds);
  });
}

/** The callers that hardly wait at a place, and so are the ones waited for. */
function leastWaiting({ wait, count }: Place): number[] {
  const mean = meanOf(wait.filter((_, rank) => count[rank] > 0));
  return ranksWhere(wait, (seconds, rank) => count[rank] > 0 && seconds <= mean / 4);
}

function describeShifting(facts: Facts, place: Place, late: readonly number[], seconds: number): Finding {
  const waiting = ranksWhere(place.count, (count) => count > 0).length - late.length;
  const waited = formatSeconds((place.site.totalWaitSeconds ?? 0) / waiting);
  const calls = counted(Math.round((place.site.count ?? 0) / (waiting + late.length)), "call");
  const common = { kind: "load-imbalance", seconds, culprits: late, sites: [inRole("waits in", place.site)] } as const;
  if (late.length > 0) {
    return findingOf(facts, {
      ...common,
      message: `${capitalised(nameRanks(late))} ${verb(late, "comes", "come")} late to ${nameSite(place.site)}, where the others wait ${waited} in ${calls}.`,
      evidence: ["The ranks' totals do not show it, since others are late elsewhere."],
      advice:
        "Even out the work in the code before this call: each stretch between two meetings needs its own balance.",
    });
  }
  const { cpuSeconds, wallSeconds } = facts.profile.ranks;
  const onCpu = meanOf(cpuSeconds) / meanOf(wallSeconds);
  const starved = onCpu < 0.85;
  const tracing = facts.trace ? "" : " `rankscope run --trace` shows who is late when.";
  return findingOf(facts, {
    ...common,
    message: `The ranks take turns at coming late to ${nameSite(place.site)}, where each waits ${waited} in ${calls}.`,
    evidence: [
      starved
        ? `They had a CPU for only ${formatShare(onCpu)} of their time: unless they slept, other processes held them up.`
        : "Their totals do not show it: the work is uneven within each step.",
    ],
    advice: starved
      ? "Run again on idle hosts. If it stays, even out each step or synchronise less often."
      : `Even out each step, or synchronise less often.${tracing}`,
  });
}
