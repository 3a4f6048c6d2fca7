/** A profile being filled by an importer. `finish` checks it, so that analyses can trust what it holds. */
import { blankProfile } from "../../model/blank.ts";
import { fileSchema } from "../../model/files.ts";
import {
  type CallPath,
  callSchema,
  counterSchema,
  type Frame,
  leakSchema,
  type Note,
  type Profile,
  pathRankSchema,
  pathSchema,
  peerSchema,
  type RegionNode,
  type RunInfo,
  rankSchema,
  regionSchema,
  regionValueSchema,
  sizeSchema,
  waitSchema,
} from "../../model/profile.ts";
import { nameRanks } from "../../model/ranges.ts";
import { type Samples, type Stack, stackRankSchema, threadSchema } from "../../model/samples.ts";
import { maskLine } from "../../model/secrets.ts";
import { type Row, type Schema, type Table, TableBuilder, tableOf } from "../../model/table.ts";
import { describeFunction } from "../../mpi/functions.ts";
import { blockingName } from "./bytes.ts";
import { type Consolidated, combined, consolidate, type RankedSchema } from "./consolidate.ts";
import { damaged, type Input, inputLimits, tooLarge } from "./input.ts";
import { checked } from "./ranges.ts";

export const pathMetrics = Object.keys(pathSchema) as (keyof typeof pathSchema)[];
const rankColumns = Object.keys(rankSchema) as (keyof typeof rankSchema)[];
type PathMetrics = Partial<Row<typeof pathSchema>>;
type OpenPath = { -readonly [Name in keyof CallPath]: CallPath[Name] };

/** Numbers things from 0 in order of first sight. */
export class Numbering<Item> {
  readonly items: Item[] = [];
  private readonly ids = new Map<string, number>();
  private readonly input: Input;

  constructor(input: Input) {
    this.input = input;
  }

  idOf(key: string, make: () => Item): number {
    let id = this.ids.get(key);
    if (id === undefined) {
      if (this.ids.size >= inputLimits.names)
        throw tooLarge(this.input, "the number of different names", inputLimits.names, "names");
      id = this.items.push(make()) - 1;
      this.ids.set(detached(key), id);
    }
    return id;
  }
}

/** A copy that does not keep alive the megabyte of input that `text` was sliced from. */
export function detached(text: string): string {
  return structuredClone(text);
}

export class Draft {
  readonly calls = new TableBuilder(callSchema);
  readonly pathRanks = new TableBuilder(pathRankSchema);
  readonly peers = new TableBuilder(peerSchema);
  readonly sizes = new TableBuilder(sizeSchema);
  readonly waits = new TableBuilder(waitSchema);
  readonly leaks = new TableBuilder(leakSchema);
  readonly regions = new TableBuilder(regionSchema);
  readonly regionValues = new TableBuilder(regionValueSchema);
  readonly counters = new TableBuilder(counterSchema);
  readonly files = new TableBuilder(fileSchema);
  readonly stacks: Stack[] = [];
  readonly stackRanks = new TableBuilder(stackRankSchema);
  readonly threads = new TableBuilder(threadSchema);
  readonly input: Input;
  private readonly ranks = new TableBuilder(rankSchema);
  private readonly notes = new Map<string, Note>();
  private readonly hosts: Numbering<string>;
  private readonly functions: Numbering<string>;
  private readonly names: Numbering<string>;
  private readonly fileNames: Numbering<string>;
  private readonly regionTree: Numbering<RegionNode & { depth: number }>;
  private readonly paths: Numbering<OpenPath>;

  constructor(input: Input) {
    this.input = input;
    this.hosts = new Numbering(input);
    this.functions = new Numbering(input);
    this.names = new Numbering(input);
    this.fileNames = new Numbering(input);
    this.regionTree = new Numbering(input);
    this.paths = new Numbering(input);
  }

  /** One more than the highest rank seen. */
  get rankCount(): number {
    return this.ranks.length;
  }

  get functionNames(): readonly string[] {
    return this.functions.items;
  }

  /** Says that the job has at least this many ranks. */
  expectRanks(count: number): void {
    if (count > inputLimits.ranks) throw tooLarge(this.input, "the job's size", inputLimits.ranks, "ranks");
    if (!Number.isInteger(count) || count < 1) throw damaged(this.input, `it describes a job of ${count} ranks`);
    while (this.ranks.length < count) this.ranks.add({});
  }

  /** Each rank is given once. Unless `values` says otherwise it is recorded and has finalized. */
  setRank(rank: number, values: Partial<Row<typeof rankSchema>>): void {
    if (!Number.isInteger(rank) || rank < 0) throw damaged(this.input, `it refers to rank ${rank}`);
    this.expectRanks(rank + 1);
    const { columns } = this.ranks;
    if (columns.recorded[rank]) throw damaged(this.input, `it holds rank ${rank} twice`);
    columns.recorded[rank] = columns.finalized[rank] = 1;
    for (const name of rankColumns) columns[name][rank] = values[name] ?? columns[name][rank];
  }

  hostId(name: string | null | undefined): number {
    return name ? this.hosts.idOf(name, () => detached(name)) : -1;
  }

  functionId(name: string): number {
    return this.functions.idOf(name, () => detached(name));
  }

  nameId(name: string): number {
    return this.names.idOf(name, () => detached(name));
  }

  fileId(name: string): number {
    return this.fileNames.idOf(name, () => detached(name));
  }

  regionId(parent: number, name: string): number {
    return this.regionTree.idOf(`${parent} ${name}`, () => {
      const depth = parent < 0 ? 1 : this.regionTree.items[parent].depth + 1;
      const limit = inputLimits.regionDepth;
      if (depth > limit) throw tooLarge(this.input, "the nesting of regions", limit, "levels");
      return { name: detached(name), parent, depth };
    });
  }

  /** The innermost of these nested regions, or -1 for none. */
  regionAt(names: readonly string[]): number {
    return names.reduce((parent, name) => this.regionId(parent, name), -1);
  }

  pathId(functionId: number, frames: readonly Frame[], region = -1): number {
    return this.paths.idOf(JSON.stringify([functionId, frames, region]), () => {
      const metrics = Object.fromEntries(pathMetrics.map((name) => [name, Number.NaN])) as Required<PathMetrics>;
      const polls = { emptyCount: Number.NaN, emptySeconds: Number.NaN };
      return { function: functionId, frames: structuredClone(frames), region, ...metrics, ...polls, sizes: [] };
    });
  }

  addToPath(id: number, metrics: PathMetrics): void {
    const path = this.paths.items[id];
    for (const name of pathMetrics) path[name] = combined(name, path[name], metrics[name] ?? Number.NaN);
  }

  /** Adds to the path's totals too. It fills the columns by name, as it runs for most lines of a large input. */
  addPathRank(id: number, rank: number, count: number, seconds: number): void {
    const row = this.pathRanks.append();
    const { columns } = this.pathRanks;
    columns.path[row] = id;
    columns.rank[row] = rank;
    columns.count[row] = count;
    columns.seconds[row] = seconds;
    columns.waitSeconds[row] = Number.NaN;
    const path = this.paths.items[id];
    path.count = (path.count || 0) + count;
    path.seconds = (path.seconds || 0) + seconds;
  }

  /** A message that was already noted is left out. */
  note(kind: string, message: string, ranks?: readonly number[]): void {
    this.notes.set(message, ranks ? { kind, message, ranks } : { kind, message });
  }

  /** Says how the tool's metrics fall short. */
  noteInexact(message: string, ranks?: readonly number[]): void {
    this.note("inexact-source", message, ranks);
  }

  /** Of a tool's `caveats` by `blockingName`, notes those about functions that were called. */
  noteCaveats(caveats: ReadonlyMap<string, string>): void {
    for (const name of this.functionNames) {
      const caveat = caveats.get(blockingName(name));
      if (caveat) this.noteInexact(caveat);
    }
  }

  /** Notes the ranks that were never given, and tells whether all others reached Finalize. */
  settleRanks(missingBecause: string): "complete" | "incomplete" {
    const { recorded, finalized } = this.ranks.finish();
    const missing = [...recorded.keys()].filter((rank) => !recorded[rank]);
    if (missing.length > 0) {
      this.note("missing-ranks", `Nothing is known of ${nameRanks(missing)}: ${missingBecause}.`, missing);
    }
    return finalized.every(Boolean) ? "complete" : "incomplete";
  }

  /** A table without rows is taken as one that the source does not hold, unless it is among `held`. */
  finish(run: Pick<RunInfo, "tool"> & Partial<RunInfo>, held: ReadonlySet<string> = new Set()): Profile {
    if (this.rankCount === 0) throw damaged(this.input, "it holds no rank");
    this.checkPaths(this.paths.items);
    if (run.status === "incomplete") this.explainIncomplete(run.tool);
    const isHeld = (name: string, length: number): boolean => length > 0 || held.has(name);
    const tidy = <S extends RankedSchema>(name: string, schema: S, rows: TableBuilder<S>): Consolidated<S> | null =>
      isHeld(name, rows.length) ? consolidate(schema, this.checked(name, schema, rows), this.rankCount) : null;
    const regions = tidy("regions", regionSchema, this.regions);
    const regionValues = this.regionValues.finish();
    regionValues.row.set(regionValues.row.map((row) => regions?.places[row] ?? row));
    const blank = blankProfile({ ...structuredClone(run), ranks: 0 });
    return {
      ...blank,
      run: { ...blank.run, ranks: this.rankCount, command: run.command ? maskLine(run.command) : null },
      notes: [...this.notes.values()],
      hosts: this.hosts.items,
      hostCpus: this.hosts.items.map(() => Number.NaN),
      functions: this.functions.items.map(describeFunction),
      names: this.names.items,
      ranks: this.checked("ranks", rankSchema, this.ranks),
      calls: consolidate(callSchema, this.checked("calls", callSchema, this.calls), this.rankCount).table,
      paths: isHeld("paths", this.paths.items.length) ? this.paths.items : null,
      pathRanks: tidy("pathRanks", pathRankSchema, this.pathRanks)?.table ?? null,
      peers: tidy("peers", peerSchema, this.peers)?.table ?? null,
      sizes: tidy("sizes", sizeSchema, this.sizes)?.table ?? null,
      waits: tidy("waits", waitSchema, this.waits)?.table ?? null,
      leaks: tidy("leaks", leakSchema, this.leaks)?.table ?? null,
      regionTree: this.regionTree.items.map(({ name, parent }) => ({ name, parent })),
      regions: regions?.table ?? null,
      regionValues: regions && regionValues,
      fileNames: this.fileNames.items,
      files: tidy("files", fileSchema, this.files)?.table ?? null,
      counters: tidy("counters", counterSchema, this.counters)?.table ?? null,
      samples: isHeld("stacks", this.stacks.length) ? this.samples() : null,
    };
  }

  private samples(): Samples {
    const { stacks, rankCount } = this;
    const metrics = { samples: "number", seconds: "number" } as const;
    checked(this.input, "stacks", metrics, tableOf(metrics, stacks), rankCount);
    const stackRanks = this.checked("stackRanks", stackRankSchema, this.stackRanks);
    if (stackRanks.stack.some((id) => !stacks[id])) throw damaged(this.input, "it refers to a stack that it lacks");
    return {
      periodSeconds: null,
      stacks,
      stackRanks: consolidate(stackRankSchema, stackRanks, rankCount).table,
      threads: consolidate(threadSchema, this.checked("threads", threadSchema, this.threads), rankCount).table,
    };
  }

  checkPaths(paths: readonly CallPath[]): void {
    checked(this.input, "paths", pathSchema, tableOf(pathSchema, paths), this.rankCount);
  }

  /** Names the ranks that did not finalize, unless the source's own notes say what happened. */
  private explainIncomplete(tool: string): void {
    if (tool === "rankscope" && this.notes.size > 0) return;
    const { recorded, finalized } = this.ranks.finish();
    const ranks = [...recorded.keys()].filter((rank) => recorded[rank] && !finalized[rank]);
    const message = `The profile shows no call of MPI_Finalize on ${nameRanks(ranks)}. The program ended without it, or the profile was written earlier.`;
    if (ranks.length > 0) this.note("not-finalized", message, ranks);
    else if (this.notes.size === 0)
      this.note("incomplete-source", "The file marks its run as incomplete, but does not say why.");
  }

  private checked<S extends Schema>(name: string, schema: S, rows: TableBuilder<S>): Table<S> {
    return checked(this.input, name, schema, rows.finish(), this.rankCount);
  }
}
