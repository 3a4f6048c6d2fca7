/** Ranks that must share CPUs. Their binding says that they must; their CPU time says what it cost. */

import { groupBy } from "../../model/lists.ts";
import { formatRanges, nameRanks } from "../../model/ranges.ts";
import { counted, formatShare } from "../../model/units.ts";
import { agreeing } from "../../model/words.ts";
import type { Finding } from "../results.ts";
import { ranksWhere } from "../spread.ts";
import { type Facts, findingOf } from "./facts.ts";

interface Crowd {
  readonly host: number;
  readonly ranks: readonly number[];
  readonly cpus: readonly number[];
  /** The rank with the most work, which sets the pace, and the time that it went without a CPU. */
  readonly busiest: number;
  readonly seconds: number;
}

/** `turns` is lateness that goes round the ranks. Where CPUs are shared, it is a symptom of that. */
export function findCrowding(facts: Facts, turns: Finding | undefined): Finding[] {
  const { hostCpus, ranks } = facts.profile;
  const placed = ranksWhere(ranks.host, (host, rank) => host >= 0 && ranks.cpuSet[rank] >= 0);
  const residents = groupBy(placed, (rank) => ranks.host[rank]);
  const crowds = [...residents]
    .filter(([, members]) => turns || members.some((rank) => wentWithoutCpu(facts, rank)))
    .flatMap(([host, members]) => crowdsOn(facts, host, members))
    .map((crowd) => {
      const explicable = facts.times.seconds * (1 - crowd.cpus.length / crowd.ranks.length);
      return { ...crowd, seconds: Math.max(crowd.seconds || 0, Math.min(turns?.seconds ?? 0, explicable)) };
    })
    .filter((crowd) => crowd.seconds >= facts.least)
    .sort((a, b) => b.seconds - a.seconds);
  const hasRoom = ({ host }: Crowd): boolean => hostCpus[host] >= (residents.get(host)?.length ?? 0);
  return [crowds.filter((crowd) => !hasRoom(crowd)), crowds.filter(hasRoom)]
    .filter((alike) => alike.length > 0)
    .map((alike) => describe(facts, alike, hasRoom(alike[0]), turns));
}

/** For long enough to be worth a finding. */
function wentWithoutCpu({ profile: { ranks }, least }: Facts, rank: number): boolean {
  return ranks.wallSeconds[rank] - ranks.cpuSeconds[rank] >= least;
}

/** Each CPU set in use, and all of them together, is crowded if more ranks are confined to it than it has CPUs. */
function crowdsOn(facts: Facts, host: number, members: readonly number[]): Crowd[] {
  const { cpuSets, ranks } = facts.profile;
  const bySet = groupBy(members, (rank) => ranks.cpuSet[rank]);
  const crowded = [...bySet].filter(([set, confined]) => confined.length > cpuSets[set].length);
  if (crowded.length > 0) return crowded.map(([set, confined]) => crowdOf(facts, host, confined, cpuSets[set]));
  const all = [...new Set([...bySet.keys()].flatMap((set) => cpuSets[set]))];
  return members.length > all.length ? [crowdOf(facts, host, members, all)] : [];
}

function crowdOf({ profile, times }: Facts, host: number, ranks: readonly number[], cpus: readonly number[]): Crowd {
  const { wallSeconds, cpuSeconds } = profile.ranks;
  const busiest = ranks.reduce((a, b) => (times.useful[b] > times.useful[a] ? b : a));
  // A rank that sleeps uses no CPU either, but under fair sharing it cannot have queued for longer than this.
  const queued = cpuSeconds[busiest] * (ranks.length / cpus.length - 1);
  const lost = Math.min(wallSeconds[busiest] - cpuSeconds[busiest], queued);
  return { host, ranks, cpus, busiest, seconds: (lost * times.active[busiest]) / wallSeconds[busiest] };
}

function describe(facts: Facts, crowds: readonly Crowd[], hasRoom: boolean, turns?: Finding): Finding {
  const { hosts, hostCpus, ranks } = facts.profile;
  const [{ host, cpus, busiest, seconds, ranks: sharing }] = crowds;
  const onHost = ranks.host.reduce((count, index) => count + Number(index === host), 0);
  const otherHosts = new Set(crowds.map((crowd) => crowd.host)).size - 1;
  const elsewhere = otherHosts > 0 ? `, and it is the same on ${counted(otherHosts, "other host")}` : "";
  const bound = `${nameRanks(sharing)} are confined to ${agreeing(cpus, "CPU", "CPUs")} ${formatRanges(cpus)}`;
  return findingOf(facts, {
    kind: hasRoom ? "bad-binding" : "oversubscribed",
    seconds,
    culprits: crowds.flatMap((crowd) => crowd.ranks).sort((a, b) => a - b),
    message: hasRoom
      ? `On ${hosts[host]}, ${bound} of ${hostCpus[host]}${elsewhere}.`
      : `On ${hosts[host]}, ${onHost} ranks share ${counted(hostCpus[host] || cpus.length, "CPU")}${elsewhere}.`,
    evidence: [
      `Rank ${busiest} had a CPU for ${formatShare(ranks.cpuSeconds[busiest] / ranks.wallSeconds[busiest])} of its time. ` +
        "Ranks that queue for one look late, so the other figures say little about the program.",
      ...(turns ? [turns.message] : []),
    ],
    sites: turns?.sites,
    advice: hasRoom
      ? "Give each rank a core of its own (mpirun --bind-to core, srun --cpu-bind=cores), and check that the job may use enough."
      : "Start no more ranks on a host than it has CPUs.",
  });
}
