/** The profile's `ranks`, with their hosts and the CPUs that they were bound to. */
import { sumOf } from "../../model/lists.ts";
import { type Metric, type RankMetric, rankMetrics } from "../../model/metrics.ts";
import { type Profile, rankSchema } from "../../model/profile.ts";
import { blankTable, type Table } from "../../model/table.ts";
import { probeSeconds } from "../decode/probe-cost.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { HostFile, HostProcess } from "../host/host-file.ts";
import { processState, textTopic } from "../layout/host.ts";
import type { TableReader } from "./table-reader.ts";

export function pausedSeconds(rank: DecodedRank): number {
  const { pausedSince, pausedTicks, initLeft, secondsPerTick } = rank.info;
  const pause = pausedSince ? rank.secondsBetween(Math.max(pausedSince, initLeft), rank.endTicks) : 0;
  return Math.min(rank.wallSeconds, pausedTicks * secondsPerTick + pause);
}

/** How each metric is read. The probe leaves a value 0 until it has first measured it. */
const metricReaders: Record<RankMetric, (rank: DecodedRank) => number> = {
  pausedSeconds,
  initSeconds: (rank) => rank.secondsBetween(rank.info.initEntered, rank.info.initLeft),
  finalizeSeconds: (rank) => rank.secondsBetween(rank.info.finalizeEntered || Number.NaN, rank.lastTicks),
  cpuSeconds: ({ info }) => info.cpuNanoseconds / 1e9 || Number.NaN,
  peakBytes: ({ info }) => info.peakBytes || Number.NaN,
  probeSeconds: (rank) => probeSeconds(rank) || Number.NaN,
  probeBytes: ({ info }) => info.probeBytes || Number.NaN,
  threads: ({ info }) => info.threads,
};
const metrics = Object.entries(rankMetrics) as [RankMetric, Metric][];

export class RankReader implements TableReader {
  readonly table: Table<typeof rankSchema>;
  private readonly hosts = new Map<string, { id: number; cpus: number }>();
  /** By the bytes of their mask. */
  private readonly cpuSets = new Map<string, { id: number; cpus: number[] }>();

  constructor(ranks: number) {
    this.table = blankTable(rankSchema, ranks);
  }

  add(decoded: DecodedRank): void {
    const { table } = this;
    const { rank, process } = decoded;
    table.recorded[rank] = 1;
    table.finalized[rank] = Number(decoded.info.state === processState.finished);
    table.host[rank] = this.hostId(process.file);
    table.cpuSet[rank] = this.cpuSetId(process);
    table.wallSeconds[rank] = decoded.wallSeconds;
    table.mpiSeconds[rank] = decoded.mpiSeconds;
    for (const [name] of metrics) table[name][rank] = metricReaders[name](decoded);
  }

  /** Makes the time in a region the wall time of a rank that has been added, and whose counters are those inside it. */
  narrow({ rank, counters }: DecodedRank, secondsInside: number): void {
    const { table } = this;
    const inCalls = sumOf(counters, ({ type, seconds }) => (type.isCall ? seconds : 0));
    table.wallSeconds[rank] = Math.min(secondsInside, table.wallSeconds[rank]);
    table.mpiSeconds[rank] = Math.min(table.wallSeconds[rank], inCalls);
    table.pausedSeconds[rank] = 0;
    for (const [name, { wholeRun }] of metrics) if (wholeRun) table[name][rank] = Number.NaN;
  }

  finish(): Partial<Profile> {
    return {
      ranks: this.table,
      hosts: [...this.hosts.keys()],
      hostCpus: [...this.hosts.values()].map(({ cpus }) => cpus),
      cpuSets: [...this.cpuSets.values()].map(({ cpus }) => cpus),
    };
  }

  private hostId({ host, header }: HostFile): number {
    const entry = this.hosts.get(host) ?? { id: this.hosts.size, cpus: header?.onlineCpus || Number.NaN };
    this.hosts.set(host, entry);
    return entry.id;
  }

  private cpuSetId(process: HostProcess): number {
    const mask = process.texts(textTopic.cpuSet).at(-1);
    if (!mask) return -1;
    const key = mask.toString("latin1", 0, 1 + mask.findLastIndex(Boolean));
    const entry = this.cpuSets.get(key) ?? { id: this.cpuSets.size, cpus: cpusOf(mask) };
    this.cpuSets.set(key, entry);
    return entry.id;
  }
}

function cpusOf(mask: Uint8Array): number[] {
  const cpus: number[] = [];
  for (let cpu = 0; cpu < 8 * mask.length; cpu++) if ((mask[cpu >> 3] >> (cpu & 7)) & 1) cpus.push(cpu);
  return cpus;
}
