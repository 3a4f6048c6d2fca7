/**
 * Waiting in collectives. The rank that arrives last may be any one of 100,000, so no sample will do: every rank's
 * times are learned, its slow calls are set aside, and their waiting is worked out when all ranks have been read.
 */
import { Collective, type CollectivePart } from "../../analysis/waiting/collectives.ts";
import { unitsOf } from "../../model/network.ts";
import { TableBuilder } from "../../model/table.ts";
import type { CellType } from "../cell-type.ts";
import type { Cell, RankCells } from "../cells.ts";
import { Levels, type WaitContext } from "./cells.ts";
import { tolerance } from "./messages.ts";

/** The slow calls of one cell. Counts stop at the largest 32-bit number. */
const slowSchema = {
  rank: "index",
  path: "index",
  /** Index into `parts`. */
  part: "index",
  count: "index",
  /** Those that took over twice as long as the cell's fastest. */
  longCount: "index",
  seconds: "number",
  /** Of each call. */
  units: "number",
  fastestSeconds: "number",
} as const;

type SlowCalls = Record<Exclude<keyof typeof slowSchema, "rank" | "path" | "part">, number>;

export interface Waited {
  count: number;
  seconds: number;
}

const mostCount = 2 ** 31 - 1;

export class CollectiveWaits {
  private readonly context: WaitContext;
  /** For each function, its collectives by group; and the same for each path, which spares a look-up by name. */
  private readonly byFunction = new Map<string, Map<number, Collective>>();
  private readonly byPath: Map<number, Collective>[] = [];
  slow = new TableBuilder(slowSchema);
  private readonly parts: CollectivePart[] = [];
  private readonly levels = new Levels();
  private readonly calls: SlowCalls = { count: 0, longCount: 0, seconds: 0, units: 0, fastestSeconds: 0 };

  constructor(context: WaitContext) {
    this.context = context;
  }

  /** `cell` holds the time. `started` names the collective: the same cell, or for a Wait call the request's. */
  add(rank: RankCells, cell: Cell, started: Cell): void {
    if (!(cell.count > 0)) return;
    const part = this.partOf(rank, cell, started);
    const calls = this.slowCallsOf(cell);
    part.addBytes(cell.count, Math.max(cell.bytes, cell.otherBytes));
    const levels = this.levels.of(rank, cell);
    for (let at = 0; at < levels.length; at++)
      part.timings.add(rank.rank, levels.count[at], levels.each[at] / calls.units);
    if (calls.count === 0 || part.collective.members === 1) return;
    const row = this.slow.append();
    const { columns } = this.slow;
    columns.rank[row] = rank.rank;
    columns.path[row] = cell.type.path;
    columns.count[row] = Math.min(mostCount, calls.count);
    columns.longCount[row] = Math.min(mostCount, calls.longCount);
    columns.seconds[row] = calls.seconds;
    columns.units[row] = calls.units;
    columns.fastestSeconds[row] = calls.fastestSeconds;
    if (part.id < 0) part.id = this.parts.push(part) - 1;
    columns.part[row] = part.id;
  }

  /** Fills in a cell that was added before, once all ranks have been. */
  revisit(rank: RankCells, cell: Cell, started: Cell): void {
    if (cell.bands === null) return;
    const part = this.partOf(rank, cell, started);
    if (part.collective.members === 1) return;
    const waited = waitingOf(part, this.slowCallsOf(cell));
    cell.waitCount = waited.count;
    cell.waitSeconds = waited.seconds;
  }

  /** Visits the waiting of everything set aside, each rank's together, and lets go of it. */
  takeWaits(visit: (rank: number, path: number, waited: Waited) => void): void {
    const { columns } = this.slow;
    const { calls } = this;
    for (let row = 0; row < this.slow.length; row++) {
      calls.count = columns.count[row];
      calls.longCount = columns.longCount[row];
      calls.seconds = columns.seconds[row];
      calls.units = columns.units[row];
      calls.fastestSeconds = columns.fastestSeconds[row];
      const waited = waitingOf(this.parts[columns.part[row]], calls);
      if (waited.seconds !== 0) visit(columns.rank[row], columns.path[row], waited);
    }
    this.slow = new TableBuilder(slowSchema);
  }

  private partOf(rank: RankCells, cell: Cell, started: Cell): CollectivePart {
    const { group } = started;
    const { path, called } = started.type;
    const byGroup = this.byPath[path] ?? this.collectivesAt(started.type);
    let collective = byGroup.get(group);
    if (!collective) {
      const members = group < 0 ? this.context.ranks : this.context.groupSize(group);
      collective = new Collective(members, called.shape);
      byGroup.set(group, collective);
    }
    const root = collective.rooted && started.peer === rank.rank;
    return collective.partOf(rank.rank, root, cell.type.sizeClass);
  }

  private collectivesAt({ path, called: { name, kind } }: CellType): Map<number, Collective> {
    // A fence costs what its epoch moved, and Start may start anything, so these compare only within a path.
    const key = kind === "oneSided" || kind === "start" ? String(path) : name;
    const byGroup = this.byFunction.get(key) ?? new Map<number, Collective>();
    this.byFunction.set(key, byGroup);
    this.byPath[path] = byGroup;
    return byGroup;
  }

  private slowCallsOf(cell: Cell): SlowCalls {
    const { calls } = this;
    calls.units = unitsOf(1, Math.max(cell.bytes, cell.otherBytes) / cell.count);
    calls.count = calls.longCount = calls.seconds = 0;
    calls.fastestSeconds = cell.minSeconds;
    for (let band = cell.bands; band !== null; band = band.next) {
      calls.count += band.count;
      calls.seconds += band.seconds;
      if (band.seconds > 2 * calls.fastestSeconds * band.count) calls.longCount += band.count;
    }
    return calls;
  }
}

function waitingOf(part: CollectivePart, calls: SlowCalls): Waited {
  const baseline = part.unitSeconds() * calls.units;
  const seconds = Math.max(0, calls.seconds - calls.count * baseline);
  if (!(seconds > 0)) return { count: seconds, seconds };
  return { count: calls.fastestSeconds > tolerance * baseline ? calls.count : Math.max(1, calls.longCount), seconds };
}
