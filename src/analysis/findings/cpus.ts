/** Ranks and threads that go without a CPU: because of their binding, their number, or other processes. */

import { ascending, groupBy, largestOf, sumOf } from "../../model/lists.ts";
import { formatRanges, nameRanks } from "../../model/ranges.ts";
import { counted, formatShare } from "../../model/units.ts";
import { agreeing, capitalised, firstFew } from "../../model/words.ts";
import type { Finding } from "../results.ts";
import { ranksWhere, spreadOf } from "../spread.ts";
import { bindingFlags } from "./binding-flags.ts";
import { type Facts, findingOf, meanOver } from "./facts.ts";
import { gainWithCpus, type Queueing, queueingOf } from "./queueing.ts";
import { atMost, estimated } from "./stakes.ts";

/** Ranks of one host whose threads outnumber the CPUs that they may use. */
interface Crowd {
  readonly host: number;
  readonly ranks: readonly number[];
  readonly threads: number;
  readonly cpus: readonly number[];
  /** The ranks on the whole host, and their threads. */
  readonly hostRanks: number;
  readonly hostThreads: number;
}

/** `binding`: the host has a CPU for every thread. `threads`: only for every rank. `ranks`: not even that. */
type Shortage = "binding" | "threads" | "ranks";

/** A rank that queued for less of its time met only the system's own work. */
const leastQueuedShare = 0.2;
const lookLate = "Sharing CPUs makes ranks look late and slow, so it distorts the other measurements.";

function takesTurns({ kind, culprits }: Finding): boolean {
  return kind === "load-imbalance" && culprits.length === 0;
}

/** `lateness` holds the findings about late ranks. Where CPUs are shared, ranks that are late in turns are a symptom. */
export function findCpuShortage(facts: Facts, lateness: readonly Finding[]): Finding[] {
  const { hostCpus, ranks } = facts.profile;
  const queueing = queueingOf(facts);
  const turns = lateness.find(takesTurns);
  const lacked = (rank: number): number =>
    queueing?.allQueued[rank] ?? ranks.wallSeconds[rank] - ranks.cpuSeconds[rank];
  const placed = ranksWhere(ranks.host, (host, rank) => host >= 0 && ranks.cpuSet[rank] >= 0);
  const crowds = [...groupBy(placed, (rank) => ranks.host[rank])]
    .filter(([, members]) => turns || members.some((rank) => lacked(rank) >= facts.least / 2))
    .flatMap(([host, members]) => crowdsOn(facts, queueing, host, members));
  const shortageOf = ({ host, hostRanks, hostThreads }: Crowd): Shortage =>
    hostCpus[host] >= hostThreads ? "binding" : hostCpus[host] >= hostRanks ? "threads" : "ranks";
  const found = [...groupBy(crowds, shortageOf)].flatMap(([shortage, alike]) => {
    const seconds = queueing ? sampledGain(facts, queueing, shortage, alike) : gainByCpuTime(facts, alike, turns);
    // Threads that take turns on a CPU are a mistake to know of, even if this host has no more CPUs to gain by.
    const threadsQueue =
      shortage === "threads" && alike.some((crowd) => crowd.ranks.some((rank) => lacked(rank) >= 2 * facts.least));
    if (!(seconds >= facts.least || threadsQueue)) return [];
    return { ...describe(facts, queueing, shortage, alike, seconds), sites: turns?.sites ?? [] };
  });
  if (!queueing) return found;
  return (found.length > 0 ? found : findContention(facts, queueing)).map((finding) =>
    allowingForOrder(facts, queueing, lateness, finding),
  );
}

/**
 * A stake assumes that ranks with enough CPUs would no longer wait. But those that work one after another still do, for
 * the same share of the shorter run. What one rank lost outside MPI is gained in any case.
 */
function allowingForOrder(
  { times }: Facts,
  queueing: Queueing,
  lateness: readonly Finding[],
  finding: Finding,
): Finding {
  const inOrder = lateness.filter(({ kind }) => kind === "late-sender" || kind === "late-receiver");
  const share = Math.min(1, sumOf(inOrder, ({ seconds }) => seconds) / times.seconds);
  const gain = times.seconds - (times.seconds - finding.seconds) / (1 - share);
  const certain = largestOf(finding.culprits, (rank) => times.useful[rank] - queueing.unhindered[rank]);
  return share > 0 ? atMost(finding, Math.max(gain, certain)) : finding;
}

/** Each CPU set in use, and all of them together, is crowded if more threads are confined to it than it has CPUs. */
function crowdsOn({ profile }: Facts, queueing: Queueing | null, host: number, members: readonly number[]): Crowd[] {
  const threadsOf = (ranks: readonly number[]): number => sumOf(ranks, (rank) => queueing?.threads[rank] || 1);
  const onHost = { host, hostRanks: members.length, hostThreads: threadsOf(members) };
  const bySet = Array.from(
    groupBy(members, (rank) => profile.ranks.cpuSet[rank]),
    ([set, ranks]) => ({
      ...onHost,
      ranks,
      threads: threadsOf(ranks),
      cpus: profile.cpuSets[set],
    }),
  );
  const all = {
    ...onHost,
    ranks: members,
    threads: onHost.hostThreads,
    cpus: ascending(bySet.flatMap(({ cpus }) => cpus)),
  };
  // Until Finalize a rank's set may be that of its main thread alone. If it used more CPU time than the set has, its other threads ran elsewhere.
  const { cpuSeconds, wallSeconds } = profile.ranks;
  const isCrowded = ({ ranks, threads, cpus }: Crowd): boolean =>
    threads > cpus.length && !(sumOf(ranks, (rank) => cpuSeconds[rank] / wallSeconds[rank]) > 1.1 * cpus.length);
  return bySet.some(isCrowded) ? bySet.filter(isCrowded) : [all].filter(isCrowded);
}

function sampledGain(facts: Facts, queueing: Queueing, shortage: Shortage, crowds: readonly Crowd[]): number {
  const outside = facts.times.useful.slice();
  for (const { ranks, host, hostRanks } of crowds) {
    const cpusEach =
      shortage === "threads" ? Math.floor(facts.profile.hostCpus[host] / hostRanks) : Number.POSITIVE_INFINITY;
    for (const rank of ranks) outside[rank] = Math.max(queueing.unhindered[rank], queueing.onOneCpu[rank] / cpusEach);
  }
  return gainWithCpus(
    facts,
    queueing,
    crowds.flatMap(({ ranks }) => ranks),
    outside,
  );
}

/** Without samples: the time that the busiest rank of a crowd went without a CPU, or that the ranks were late in `turns`. */
function gainByCpuTime({ profile, times }: Facts, crowds: readonly Crowd[], turns: Finding | undefined): number {
  const { wallSeconds, cpuSeconds } = profile.ranks;
  return largestOf(crowds, ({ ranks, cpus }) => {
    const busiest = ranks.reduce((a, b) => (times.useful[b] > times.useful[a] ? b : a));
    // A rank that sleeps uses no CPU either, but under fair sharing it cannot have queued for longer than this.
    const queued = cpuSeconds[busiest] * (ranks.length / cpus.length - 1);
    const lost =
      (Math.min(wallSeconds[busiest] - cpuSeconds[busiest], queued) * times.active[busiest]) / wallSeconds[busiest];
    return Math.max(lost || 0, Math.min(turns?.seconds ?? 0, times.seconds * (1 - cpus.length / ranks.length)));
  });
}

function timeWithoutCpu({ profile, times }: Facts, queueing: Queueing | null, ranks: readonly number[]): string {
  const { cpuSeconds, wallSeconds } = profile.ranks;
  if (!queueing)
    return `They ran on a CPU for ${formatShare(meanOver(ranks, cpuSeconds) / meanOver(ranks, wallSeconds))} of their time.`;
  const share =
    sumOf(ranks, (rank) => queueing.allQueued[rank]) /
    sumOf(ranks, (rank) => (queueing.threads[rank] || 1) * times.active[rank]);
  return `They were ready to run but had no CPU for ${formatShare(share)} of their time.`;
}

function describe(
  facts: Facts,
  queueing: Queueing | null,
  shortage: Shortage,
  crowds: readonly Crowd[],
  seconds: number,
): Finding {
  const { hosts, hostCpus, run } = facts.profile;
  const [{ host, cpus, ranks, threads, hostRanks }] = crowds;
  const culprits = ascending(crowds.flatMap((crowd) => crowd.ranks));
  const threadsEach = Math.round(threads / ranks.length);
  const who = threads > ranks.length ? `the ${threads} threads of ${nameRanks(ranks)}` : nameRanks(ranks);
  const online = counted(hostCpus[host] || cpus.length, "CPU");
  const isConfined = cpus.length < hostCpus[host] && shortage !== "ranks";
  const sharing = isConfined
    ? `${who} are bound to ${agreeing(cpus, "CPU", "CPUs")} ${formatRanges(cpus)} alone, of the host's ${online}`
    : `${shortage === "ranks" ? counted(hostRanks, "rank") : who} share ${online}`;
  const others = culprits.length - (isConfined ? ranks.length : hostRanks);
  const cpusEach = Math.floor(hostCpus[host] / hostRanks);
  const advice = {
    binding: `Give each rank ${threadsEach > 1 ? `${threadsEach} cores` : "a core"} of its own: ${bindingFlags(run, threadsEach)}. Check that the job may use that many.`,
    threads:
      `The host has only ${counted(cpusEach, "CPU")} for each rank, so run ${counted(cpusEach, "thread")} in each (OMP_NUM_THREADS=${cpusEach}). To keep the threads, ` +
      `start fewer ranks on each host, with ${bindingFlags(run, threadsEach)}.`,
    ranks: "Spread the ranks over more hosts, so that each has a CPU. With fewer ranks on the same CPUs you gain less.",
  }[shortage];
  return findingOf(facts, {
    kind: isConfined || shortage === "binding" ? "bad-binding" : "oversubscribed",
    ...estimated(seconds),
    culprits,
    message: `On ${hosts[host]}, ${sharing}.${others > 0 ? ` The same holds for ${counted(others, "other rank")}.` : ""}`,
    evidence: [timeWithoutCpu(facts, queueing, culprits), lookLate],
    advice,
  });
}

function findContention(facts: Facts, queueing: Queueing): Finding[] {
  const { profile, times } = facts;
  const culprits = ranksWhere(queueing.queued, (queued, rank) => queued > leastQueuedShare * times.active[rank]);
  const seconds = gainWithCpus(facts, queueing, culprits, queueing.unhindered);
  if (!(seconds >= facts.least)) return [];
  const hosts = [...new Set(culprits.map((rank) => profile.hosts[profile.ranks.host[rank]]))];
  return [
    findingOf(facts, {
      kind: "cpu-contention",
      ...estimated(seconds),
      culprits,
      message: `${capitalised(nameRanks(culprits))} had to share ${agreeing(culprits, "its CPU", "their CPUs")} with other work on ${firstFew(hosts)}.`,
      evidence: [timeWithoutCpu(facts, queueing, culprits), lookLate],
      advice:
        "Run again on CPUs that nothing else uses: stop the other processes, or ask for whole nodes (--exclusive in Slurm).",
    }),
  ];
}

/** What remains of the findings about the program once every thread has a CPU. */
export function withoutShortage(
  facts: Facts,
  shortages: readonly Finding[],
  findings: readonly Finding[],
): readonly Finding[] {
  if (shortages.length === 0) return findings;
  const left = 1 - largestOf(shortages, ({ seconds }) => seconds) / facts.times.seconds;
  const work = spreadOf(queueingOf(facts)?.unhindered ?? facts.times.useful);
  return findings.flatMap((finding) => {
    // Ranks and threads that share CPUs wait for each other whatever the program does.
    if (takesTurns(finding) || finding.kind === "idle-threads") return [];
    const isAboutLoad = ["load-imbalance", "slow-host", "root-bottleneck"].includes(finding.kind);
    const most = isAboutLoad && work ? work.max - work.mean : left * finding.seconds;
    return atMost(finding, most);
  });
}
