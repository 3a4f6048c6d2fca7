/** Folds a job's host files into a profile, one host at a time. */
import { nameSite } from "../../analysis/names.ts";
import type { DetailSource } from "../../model/detail.ts";
import { leakSchema, type OptionalPart, type Profile } from "../../model/profile.ts";
import { checkpoint, type ReadOptions, type Watch } from "../../model/progress.ts";
import { type Growing, TableBuilder } from "../../model/table.ts";
import { describeFunction } from "../../mpi/functions.ts";
import type { CellType } from "../cell-type.ts";
import type { RankCells } from "../cells.ts";
import { Catalog } from "../decode/catalog.ts";
import type { Job } from "../find/folder.ts";
import { CellReader } from "../fold/cell-reader.ts";
import { CellTypes } from "../fold/cell-types.ts";
import { clockOf } from "../fold/clock.ts";
import { Communicators } from "../fold/communicators.ts";
import type { HostFile, HostProcess } from "../host/host-file.ts";
import { isRank, Survey } from "../host/survey.ts";
import { counterRecord } from "../layout/calls.ts";
import { processState } from "../layout/host.ts";
import { region as regionRecord } from "../layout/regions.ts";
import { traceState } from "../layout/trace.ts";
import { RegionReader } from "../regions/reader.ts";
import { makeRoom } from "../room.ts";
import { resolveFrames } from "../symbols/frames.ts";
import { Tables } from "../tables/tables.ts";
import { WaitEstimator } from "../waits/estimator.ts";
import { ActivityFold } from "./activity.ts";
import { readDetail } from "./detail.ts";
import { addLeaks } from "./leaks.ts";
import { type MergedPaths, mergePaths, renumberRows } from "./merge.ts";
import { type Losses, runNotes } from "./notes.ts";
import { Ranks } from "./ranks.ts";
import { runInfo } from "./run-info.ts";

/** A job whose records can be matched with its profile. */
export interface RecordedJob extends Job {
  /** The profile's id of the `path` record at `ref`, or -1. */
  pathOf(file: HostFile, ref: number): number;
  /** The index into `regionTree` of the `region` record at `ref`, or -1. */
  regionOf(file: HostFile, ref: number): number;
}

export interface FoldOptions extends ReadOptions {
  /** Narrows the profile to the regions of this name and those inside them. */
  readonly region?: string;
  /** These parts of a recorded run are left `null`, which saves time on many ranks. */
  readonly omit?: readonly OptionalPart[];
}

export interface Folded {
  readonly profile: Profile;
  readonly detail: DetailSource;
  readonly job: RecordedJob;
  /** Some rank was traced. */
  readonly traced: boolean;
}

export async function foldJob(job: Job, options: FoldOptions): Promise<Folded> {
  const survey = await Survey.of(job, options);
  const fold = new Fold(job, survey, options);
  await fold.learn();
  for (const [index, file] of survey.sample) await fold.addHost(file, index);
  const claimRoom = makeRoom(fold.rows, survey.growth());
  for await (const [index, file] of survey.rest()) {
    await claimRoom(file.bytes.length);
    await fold.addHost(file, index);
  }
  return fold.finish();
}

/** A host of ranks with no more than this takes too little time to be worth interrupting. */
const manyCells = 1000;

class Fold {
  private readonly tables: Tables;
  private readonly survey: Survey;
  private readonly job: Job;
  private readonly region: string | null;
  private readonly watch: Watch;
  private readonly regions: RegionReader;
  private readonly catalog: Catalog;
  private readonly types: CellTypes;
  private readonly communicators: Communicators;
  private readonly listsCommunicators: boolean;
  private readonly leaks = new TableBuilder(leakSchema);
  private readonly losses: Losses = { damagedRanks: [], damagedFiles: [], doubledRanks: [], starting: 0 };
  private readonly reader: CellReader;
  private readonly ranks: Ranks;
  private readonly activity: ActivityFold | null;
  private readonly waits: WaitEstimator;
  /** For each rank seen so far, the index of its host file. */
  private readonly hostOf: Int32Array;
  private cellCount = 0;
  private traced = false;

  constructor(job: Job, survey: Survey, { region, omit = [], ...watch }: FoldOptions) {
    const { ranks } = survey;
    this.job = job;
    this.survey = survey;
    this.region = region ?? null;
    this.listsCommunicators = !omit.includes("communicators");
    this.watch = watch;
    this.regions = new RegionReader(this.region);
    this.catalog = new Catalog(this.regions.nodeOf);
    this.types = new CellTypes(this.catalog);
    this.communicators = new Communicators(this.catalog);
    this.tables = new Tables(this.catalog, this.types.all, ranks, !omit.includes("sizes"));
    this.reader = new CellReader(this.types, this.catalog, this.communicators, ranks);
    this.ranks = new Ranks(job, ranks);
    this.activity = this.region !== null || omit.includes("activity") ? null : new ActivityFold(ranks);
    this.hostOf = new Int32Array(ranks).fill(-1);
    this.waits = new WaitEstimator({
      ranks,
      hostOf: this.hostOf,
      groupSize: (group) => this.communicators.sizeOf(group),
    });
  }

  /** Finds from the sample what calls cost when nobody is late. */
  async learn(): Promise<void> {
    const sampled = [...this.survey.sample].map(([index, file]) => [index, this.ranksIn(file, index)] as const);
    for (const [index, processes] of sampled) {
      for (const process of processes) {
        this.waits.learn(this.cellsOf(process, index));
        await this.checkpoint();
      }
    }
  }

  /** The tables that grow with each rank. */
  get rows(): Growing[] {
    return [...this.tables.rows, ...this.waits.rows];
  }

  async addHost(file: HostFile, index: number): Promise<void> {
    const { losses } = this;
    const processes = this.ranksIn(file, index);
    const starting = file.processes.filter(
      (process) => !isRank(process) && process.info.state !== processState.finished,
    );
    losses.starting += starting.length;
    if (file.damaged || processes.length + starting.length < file.processes.length) losses.damagedFiles.push(file.name);
    for (const process of processes) {
      if (this.ranks.has(process.info.rank)) losses.doubledRanks.push(process.info.rank);
      else this.addRank(process, index);
      if (process.refs(counterRecord).length > manyCells) await this.checkpoint();
    }
    await this.checkpoint();
  }

  async finish(): Promise<Folded> {
    const { catalog, job, watch } = this;
    const typesOf = this.tables.totals.byPath(this.types.all);
    const used = [...typesOf.keys()];
    const { frames, notes } = await resolveFrames(job, catalog, used, watch);
    await checkpoint(watch, "Summing up", 0, 0);
    const merged = mergePaths(catalog, used, frames);
    const profile = this.waits.settle(this.profile(merged, typesOf, notes), merged.finalPath);
    const finalPath = (path: number): number => merged.finalPath[path] ?? -1;
    return {
      profile,
      traced: this.traced,
      detail: this.detail(finalPath),
      job: { ...job, pathOf: (file, ref) => finalPath(catalog.pathId(file, ref)), regionOf: this.regions.nodeOf },
    };
  }

  private checkpoint(): Promise<void> {
    return checkpoint(this.watch, "Reading ranks", this.ranks.recorded, this.survey.ranks);
  }

  private ranksIn(file: HostFile, index: number): HostProcess[] {
    const processes = file.processes.filter((process) => this.survey.belongs(process));
    for (const { info } of processes) this.hostOf[info.rank] = index;
    return processes;
  }

  private cellsOf(process: HostProcess, index: number, clock = clockOf(this.job, process)): RankCells {
    return this.reader.read(process, clock, index);
  }

  /** Leaves out the cells outside the region asked for. */
  private narrow(rank: RankCells): RankCells {
    if (this.region === null) return rank;
    return {
      ...rank,
      cells: rank.cells.filter(({ type }) => this.regions.selects(this.catalog.regionOfPath(type.path))),
    };
  }

  private addRank(process: HostProcess, index: number): void {
    const { rank, state } = process.info;
    const clock = clockOf(this.job, process);
    const cells = this.narrow(this.cellsOf(process, index, clock));
    const waitSeconds = this.waits.estimate(cells);
    this.tables.add(cells);
    if (this.listsCommunicators) this.communicators.add(cells);
    this.ranks.add(process, clock, index, waitSeconds);
    const secondsInside = this.regions.addProcess(process, rank, clock.endTicks);
    if (process.refs(regionRecord).length > 0) this.addRegionTraffic(cells);
    this.activity?.add(process, clock);
    if (this.region !== null) this.ranks.narrow(cells, secondsInside);
    if (state === processState.finished) addLeaks(this.leaks, process, this.catalog);
    if (process.damaged || cells.damaged) this.losses.damagedRanks.push(rank);
    this.traced ||= process.refs(traceState).length > 0;
    this.cellCount += cells.cells.length;
  }

  private addRegionTraffic({ cells }: RankCells): void {
    for (const { type, sentBytes, receivedBytes } of cells) {
      const region = this.catalog.regionOfPath(type.path);
      if (region >= 0 && type.moves && type.called.kind !== "file")
        this.regions.addTraffic(region, sentBytes, receivedBytes);
    }
  }

  private profile(merged: MergedPaths, typesOf: Map<number, CellType[]>, symbolNotes: Profile["notes"]): Profile {
    const { catalog, tables, ranks } = this;
    // The files of a running job change while they are read, which looks like damage.
    const losses = ranks.alive ? { ...this.losses, damagedRanks: [], damagedFiles: [] } : this.losses;
    const functions = catalog.functionNames.map(describeFunction);
    const paths = merged.sources.map((sources, id) =>
      tables.totals.pathOf(
        {
          function: catalog.functionOf(sources[0]),
          frames: merged.frames[id],
          region: catalog.regionOfPath(sources[0]),
        },
        sources.flatMap((path) => typesOf.get(path) ?? []),
      ),
    );
    renumberRows(tables.paths.rows, merged);
    renumberRows(this.leaks, merged);
    const nameOf = (id: number): string =>
      nameSite({ function: functions[paths[id].function].name, frames: paths[id].frames });
    const regionParts = this.regions.finish();
    return {
      samples: null,
      ...ranks.parts(),
      ...regionParts,
      run: runInfo(ranks, losses, this.region),
      notes: [...runNotes(ranks, losses), ...regionParts.notes, ...symbolNotes],
      waits: null,
      functions,
      paths,
      calls: tables.calls.sums.rows.finish(),
      pathRanks: tables.paths.rows.finish(),
      peers: tables.peers.sums.rows.finish(),
      sizes: tables.sizes?.sums.rows.finish() ?? null,
      leaks: this.leaks.finish(),
      communicators: this.listsCommunicators ? this.communicators.finish(merged.finalPath, nameOf) : null,
      activity: this.activity?.finish(ranks.startedAt) ?? null,
    };
  }

  private detail(finalPath: (path: number) => number): DetailSource {
    return () =>
      readDetail({
        survey: this.survey,
        files: this.ranks.files,
        cellsPerRank: this.cellCount / this.ranks.recorded,
        cellsOf: (process, index) => {
          const cells = this.narrow(this.cellsOf(process, index));
          this.waits.revisit(cells);
          return cells;
        },
        finalPath,
        functionOf: (path) => this.catalog.functionOf(path),
        partnersOf: (group) => this.communicators.partnersOf(group),
      });
  }
}
