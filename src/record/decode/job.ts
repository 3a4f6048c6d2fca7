/** Decodes the ranks of one job against one catalog, as often as its readers need them. */
import type { JobTopology } from "../../model/counters.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import type { HostFile, HostProcess } from "../host/host-file.ts";
import { readHostFile, scanHosts } from "../host/scan.ts";
import { isRank, type Survey } from "../host/survey.ts";
import { processFlag } from "../layout/host.ts";
import { traceState } from "../layout/trace.ts";
import type { Job } from "../storage/job.ts";
import { Catalog } from "./catalog.ts";
import { DecodedRank } from "./rank.ts";
import { findSenderSizes, type SenderSizes } from "./sender-sizes.ts";

/** A host file, which is valid only until the next is asked for, and its processes that are ranks of the job. */
export interface HostRanks {
  readonly file: HostFile;
  readonly processes: readonly HostProcess[];
  /** The ranks that a second process claims to be. Only the first is among the `processes` of any host. */
  readonly doubled: readonly number[];
}

export class JobDecoder implements JobTopology {
  readonly catalog = new Catalog();
  readonly ranks: number;
  /** For each rank, the index of its host file, or -1. */
  readonly hostOf: Int32Array;
  private senderSizes: SenderSizes = new Map();

  constructor(
    readonly job: Job,
    private readonly survey: Survey,
  ) {
    this.ranks = survey.ranks;
    this.hostOf = new Int32Array(survey.ranks).fill(-1);
    for (const [index, file] of survey.sample) this.ranksIn(file, index);
  }

  /** The processes of the survey's sample of hosts. */
  get sample(): HostProcess[] {
    return [...this.survey.sample].flatMap(([index, file]) => this.ranksIn(file, index).processes);
  }

  get isTraced(): boolean {
    return this.sample.some((process) => process.refs(traceState).length > 0);
  }

  communicatorSize(commClass: number): number {
    return this.catalog.communicators.classes[commClass]?.size ?? Number.NaN;
  }

  decode(process: HostProcess): DecodedRank {
    return new DecodedRank(this.job, this.catalog, process, this.senderSizes.get(process.info.rank));
  }

  /** Lets later readings give bytes to the messages whose receiver could not learn their size, if the sample has any. */
  async learnSenderSizes(watch: Watch): Promise<void> {
    if (!this.sample.some(({ info }) => info.flags & processFlag.unsizedReceive)) return;
    this.senderSizes = await findSenderSizes((visit) => this.forEachRank("Matching sizes", watch, visit));
  }

  /** Every host file, in bounded memory. Those of the sample come first. */
  async *hosts(): AsyncGenerator<HostRanks> {
    const { sample, entries } = this.survey;
    for (const [index, file] of sample) yield this.ranksIn(file, index);
    const rest = [...entries.keys()].filter((index) => !sample.has(index));
    let done = 0;
    for await (const file of scanHosts(
      this.job.files,
      {},
      rest.map((index) => entries[index]),
    )) {
      yield this.ranksIn(file, rest[done++]);
    }
  }

  /** Calls `visit` for each rank, and `visitHost` before those of each file. */
  async forEachRank(
    step: string,
    watch: Watch,
    visit: (rank: DecodedRank) => void,
    visitHost?: (host: HostRanks) => void,
  ): Promise<void> {
    let done = 0;
    for await (const host of this.hosts()) {
      visitHost?.(host);
      for (const process of host.processes) {
        visit(this.decode(process));
        process.releaseLists();
        await checkpoint(watch, step, ++done, this.ranks);
      }
    }
  }

  /**
   * What `convert` makes of each rank, in ascending order of ranks. All hosts must have been read once before. Where ranks
   * are dealt round the hosts, the next `lookAhead` ranks are kept when their file is left, and later ones read it again.
   */
  async *inRankOrder<Item>(lookAhead: number, convert: (rank: DecodedRank) => Item): AsyncGenerator<Item> {
    const { sample, entries } = this.survey;
    const kept = new Map<number, Item>();
    const inOpenFile = new Map<number, HostProcess>();
    for (const [rank, index] of this.hostOf.entries()) {
      if (index >= 0 && !kept.has(rank) && !inOpenFile.has(rank)) {
        for (const [later, process] of inOpenFile) {
          if (later > rank && later < rank + lookAhead && !kept.has(later))
            kept.set(later, convert(this.decode(process)));
        }
        inOpenFile.clear();
        const file = sample.get(index) ?? readHostFile(this.job.files, entries[index]);
        for (const process of this.ranksIn(file, index).processes) inOpenFile.set(process.info.rank, process);
      }
      const process = inOpenFile.get(rank);
      const item = kept.get(rank) ?? (process && convert(this.decode(process)));
      if (item) yield item;
      kept.delete(rank);
    }
  }

  private ranksIn(file: HostFile, index: number): HostRanks {
    const processes = new Map<number, HostProcess>();
    const doubled: number[] = [];
    for (const process of file.processes) {
      const { rank, size } = process.info;
      if (!isRank(process) || size !== this.ranks) continue;
      if (this.hostOf[rank] < 0) this.hostOf[rank] = index;
      if (this.hostOf[rank] !== index || processes.has(rank)) doubled.push(rank);
      else processes.set(rank, process);
    }
    return { file, processes: [...processes.values()], doubled };
  }
}
