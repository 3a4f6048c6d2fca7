/** The exported tables back into a profile: the reverse of `tables/rows.ts`. */
import {
  type Activity,
  type CallPath,
  type Communicator,
  type Frame,
  fullShare,
  leakKinds,
  noShare,
  type Profile,
  type RankRange,
} from "../../model/profile.ts";
import { parseRanks } from "../../model/ranges.ts";
import type { Stack } from "../../model/samples.ts";
import { lastSizeClass } from "../../model/sizes.ts";
import type { Row, Schema, TableBuilder } from "../../model/table.ts";
import { classOf } from "../reading/bytes.ts";
import { Draft, Numbering, pathMetrics } from "../reading/draft.ts";
import { damaged, excerpt, type Input, inputLimits, tooLarge } from "../reading/input.ts";
import type { RunRow, TableName, TableRow } from "../tables/columns.ts";

const mostCpus = 8192;
const mostCpusInAllSets = 2 ** 24;

const orUnknown = (value: number | null): number => value ?? Number.NaN;

/** The named metrics of an exported row, with NaN for `null`. */
function metricsOf<Name extends string>(
  row: Record<Name, number | null>,
  names: readonly Name[],
): Record<Name, number> {
  return Object.fromEntries(names.map((name) => [name, orUnknown(row[name])])) as Record<Name, number>;
}

/** Adds an exported row to a table of the model. `own` has the columns that the model holds otherwise than the file. */
function add<S extends Schema>(table: TableBuilder<S>, row: object, own?: Partial<Row<S>>): number {
  return table.add(own ? Object.assign(row, own) : row);
}

function framesOf(frames: TableRow<"paths">["frames"]): Frame[] {
  return frames.map(({ functionOffset, installed, package: inPackage, ...frame }) => ({
    ...frame,
    ...(functionOffset !== null && { functionOffset }),
    ...(installed && { installed }),
    ...(inPackage && { package: inPackage }),
  }));
}

export class Loader {
  private readonly draft: Draft;
  private readonly paths: (readonly [id: number, path: CallPath])[] = [];
  private readonly stacks: (readonly [id: number, stack: Stack])[] = [];
  private readonly communicators: Communicator[] = [];
  private readonly hostCpus = new Map<number, number>();
  private readonly cpuSets: Numbering<readonly number[]>;
  private cpusInAllSets = 0;
  private readonly activity: { rank: number; binSeconds: number; shares: Uint8Array }[] = [];

  readonly takers: { readonly [Name in TableName]: (row: TableRow<Name>) => void } = {
    notes: ({ kind, message, ranks }) => this.draft.note(kind, message, ranks ?? undefined),
    hosts: ({ name, cpus }) => this.hostCpus.set(this.draft.hostId(name), orUnknown(cpus)),
    ranks: (row) => this.addRank(row),
    calls: (row) => add(this.draft.calls, row, { function: this.draft.functionId(row.function) }),
    paths: (row) => this.addPath(row),
    pathRanks: (row) => add(this.draft.pathRanks, row),
    stacks: (row) => this.addStack(row),
    stackRanks: (row) => add(this.draft.stackRanks, row),
    threads: (row) => add(this.draft.threads, row),
    peers: (row) => add(this.draft.peers, row),
    sizes: (row) =>
      add(this.draft.sizes, row, {
        function: this.draft.functionId(row.function),
        firstClass: classOf(row.minBytes),
        lastClass: row.maxBytes === null ? lastSizeClass : classOf(Math.max(row.minBytes, row.maxBytes)),
      }),
    communicators: (row) => {
      const { name, members, remoteMembers, madeAt } = row;
      const metrics = metricsOf(row, ["size", "count", "seconds"]);
      this.communicators.push({ name, ...metrics, members, remoteMembers, madeAt: madeAt ?? -1 });
    },
    regions: (row) => this.addRegion(row),
    counters: (row) => add(this.draft.counters, row, { name: this.draft.nameId(row.name) }),
    files: (row) => add(this.draft.files, row, { name: this.draft.fileId(row.name) }),
    waits: (row) => add(this.draft.waits, row, { sending: Number(row.sending) }),
    leaks: (row) => add(this.draft.leaks, row, { kind: leakKinds.indexOf(row.kind) }),
    activity: ({ rank, binSeconds, shares }) => {
      const stored = new Uint8Array(shares.length);
      shares.forEach((share, bin) => {
        stored[bin] = share === null ? noShare : Math.round(Math.min(1, Math.max(0, share)) * fullShare);
      });
      this.activity.push({ rank, binSeconds, shares: stored });
    },
  };

  constructor(input: Input) {
    this.draft = new Draft(input);
    this.cpuSets = new Numbering(input);
  }

  /** `held` names the tables that the file has, with or without rows. */
  finish({ samplePeriodSeconds, ...run }: RunRow, held: ReadonlySet<string>): Profile {
    const { draft } = this;
    draft.expectRanks(run.ranks);
    if (draft.rankCount > run.ranks) throw this.fault(`it has more ranks than the ${run.ranks} of its run`);
    for (const stack of this.byId("stacks", this.stacks)) draft.stacks.push(stack);
    const profile = draft.finish({ ...run, tool: run.tool ?? "rankscope" }, held);
    const paths = this.byId("paths", this.paths);
    draft.checkPaths(paths);
    this.checkReferences(profile);
    return {
      ...profile,
      hostCpus: profile.hosts.map((_, host) => this.hostCpus.get(host) ?? Number.NaN),
      cpuSets: this.cpuSets.items,
      paths: held.has("paths") ? paths : null,
      samples: profile.samples && { ...profile.samples, periodSeconds: samplePeriodSeconds },
      communicators: held.has("communicators") ? this.communicators : null,
      activity: this.joinActivity(run.ranks),
    };
  }

  private byId<Item>(table: TableName, rows: (readonly [id: number, item: Item])[]): Item[] {
    rows.sort(([a], [b]) => a - b);
    if (rows.some(([id], index) => id !== index)) throw this.fault(`the ids of its ${table} do not count up from 0`);
    return rows.map(([, item]) => item);
  }

  private addRank(row: TableRow<"ranks">): void {
    const { rank, host, finalized, recorded, cpus } = row;
    const flags = { recorded: Number(recorded ?? true), finalized: Number(finalized ?? false) };
    const cpuSet = cpus ? this.cpuSets.idOf(cpus, () => this.parseCpus(cpus)) : -1;
    this.draft.setRank(rank, Object.assign(row as object, flags, { host: this.draft.hostId(host), cpuSet }));
  }

  private parseCpus(list: string): number[] {
    let cpus: number[];
    try {
      cpus = parseRanks(list, mostCpus);
    } catch {
      throw this.fault(`${excerpt(list)} is not a list of CPUs below ${mostCpus}`);
    }
    this.cpusInAllSets += cpus.length;
    if (this.cpusInAllSets > mostCpusInAllSets)
      throw tooLarge(this.draft.input, "its CPU lists", mostCpusInAllSets, "CPUs");
    return cpus;
  }

  private addPath(row: TableRow<"paths">): void {
    const path = {
      function: this.draft.functionId(row.function),
      frames: framesOf(row.frames),
      region: this.draft.regionAt(row.regions ?? []),
      ...metricsOf(row, [...pathMetrics, "emptyCount", "emptySeconds"]),
      sizes: (row.sizes ?? []).map((bin) => metricsOf(bin, ["maxBytes", "count", "seconds"])),
    };
    this.paths.push([row.id, path]);
  }

  private addStack(row: TableRow<"stacks">): void {
    const stack = {
      frames: framesOf(row.frames),
      state: row.state,
      mainThread: row.mainThread ?? true,
      region: this.draft.regionAt(row.regions ?? []),
      after: row.after ?? -1,
      ...metricsOf(row, ["samples", "seconds"]),
    };
    this.stacks.push([row.id, stack]);
  }

  private addRegion(region: TableRow<"regions">): void {
    const { draft } = this;
    const row = add(draft.regions, region, { region: draft.regionAt([...region.parents, region.name]) });
    const maximised = new Set(region.maximised);
    for (const [name, value] of Object.entries(region.values)) {
      draft.regionValues.add({
        row,
        name: draft.nameId(name),
        maximised: Number(maximised.has(name)),
        value: orUnknown(value),
      });
    }
  }

  private checkReferences({ pathRanks, waits, leaks, files, notes, run }: Profile): void {
    const isPath = (id: number): boolean => id >= 0 && id < this.paths.length;
    const optional = [
      ...(leaks?.path ?? []),
      ...(files?.path ?? []),
      ...this.communicators.map(({ madeAt }) => madeAt),
      ...this.draft.stacks.map(({ after }) => after),
    ];
    const known = [pathRanks, waits].every((table) => !table || table.path.every(isPath));
    if (!known || !optional.every((id) => id === -1 || isPath(id)))
      throw this.fault("it refers to a path that it lacks");
    if (notes.some(({ ranks }) => ranks?.some((rank) => rank < 0 || rank >= run.ranks))) {
      throw this.fault("a note is about a rank that its run does not have");
    }
    const inWorld = ({ first, count, stride }: RankRange): boolean =>
      count >= 0 &&
      count <= inputLimits.ranks &&
      [first, first + (count - 1) * stride].every((rank) => rank >= -1 && rank < run.ranks);
    for (const { name, members, remoteMembers } of this.communicators) {
      if (![...(members ?? []), ...(remoteMembers ?? [])].every(inWorld)) {
        throw this.fault(`the communicator ${excerpt(name)} has members that are not ranks of its run`);
      }
    }
  }

  private joinActivity(ranks: number): Activity | null {
    const rows = this.activity.sort((a, b) => a.rank - b.rank);
    if (rows.length === 0) return null;
    const [bins, binSeconds] = [rows[0].shares.length, rows[0].binSeconds];
    if (
      rows.length !== ranks ||
      binSeconds < 0 ||
      rows.some((row, rank) => row.rank !== rank || row.shares.length !== bins)
    ) {
      throw this.fault("its activity does not have one row of the same length for each rank");
    }
    const shares = new Uint8Array(ranks * bins);
    for (const row of rows) shares.set(row.shares, row.rank * bins);
    return { bins, binSeconds, shares };
  }

  private fault(evidence: string): Error {
    return damaged(this.draft.input, evidence);
  }
}
