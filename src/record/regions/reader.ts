/** Reads the regions, values and counters of a job's processes into a profile's tables. */

import { RankscopeError } from "../../model/error.ts";
import { counterSchema, type Profile, regionSchema, regionValueSchema } from "../../model/profile.ts";
import { TableBuilder } from "../../model/table.ts";
import { firstFew } from "../../model/words.ts";
import type { HostFile, HostProcess, ProcessInfo } from "../host/host-file.ts";
import { region, userCounter, value } from "../layout/regions.ts";
import { garbledNotes, Misuses } from "./misuse.ts";
import { RegionNames } from "./names.ts";

export type RegionParts = Pick<Profile, "names" | "regionTree" | "regions" | "regionValues" | "counters" | "notes">;

const namesOffered = 12;

function signed(file: HostFile, ref: number, at: number): number {
  return file.u32(ref, at) + file.i32(ref, at + 4) * 2 ** 32;
}

/** What the clock that times regions showed at `ticks`. */
function regionClock(info: ProcessInfo, ticks: number): number {
  return (info.pausedSince ? Math.min(ticks, info.pausedSince) : ticks) - info.initLeft - info.pausedTicks + 1;
}

/** Give it each rank's process once, and that rank's traffic before the next. */
export class RegionReader {
  private readonly names = new RegionNames();
  private readonly misuses = new Misuses();
  private readonly regions = new TableBuilder(regionSchema);
  private readonly values = new TableBuilder(regionValueSchema);
  private readonly counters = new TableBuilder(counterSchema);
  /** For each node, its latest row of `regions`. Those from `firstRow` on are the present rank's. */
  private readonly rows: number[] = [];
  private firstRow = 0;
  private readonly selected: boolean[] = [];
  private readonly narrowTo: string | null;

  /** `narrowTo` is a region's name, which may follow those of its parents: `halo` or `step/halo`. */
  constructor(narrowTo: string | null = null) {
    this.narrowTo = narrowTo;
  }

  /** The index into `regionTree` of a region record, or -1. */
  readonly nodeOf = (file: HostFile, ref: number): number => this.names.nodeOf(file, ref);

  /** Whether what happened in this node (-1: in none) belongs in the profile. */
  selects(node: number): boolean {
    if (this.narrowTo === null) return true;
    if (node < 0) return false;
    this.selected[node] ??= this.isNamed(node, this.narrowTo) || this.selects(this.names.tree[node].parent);
    return this.selected[node];
  }

  /** `endTicks` is the end of the rank's wall time. Gives its threads' seconds in the selected regions. */
  addProcess(process: HostProcess, rank: number, endTicks: number): number {
    this.firstRow = this.regions.length;
    const seconds = this.addRegions(process, rank, endTicks);
    this.addValues(process);
    if (this.narrowTo === null) this.addCounters(process, rank);
    this.misuses.addProcess(process, rank);
    return seconds;
  }

  /** Bytes that the rank last added moved in calls whose innermost region was `node`. */
  addTraffic(node: number, sentBytes: number, receivedBytes: number): void {
    const { columns } = this.regions;
    for (let at = node; at >= 0 && this.rows[at] >= this.firstRow; at = this.names.tree[at].parent) {
      columns.sentBytes[this.rows[at]] += sentBytes;
      columns.receivedBytes[this.rows[at]] += receivedBytes;
    }
  }

  /** The regions' MPI time and waiting are left for `withRegionCosts`, since waiting is known only later. */
  finish(): RegionParts {
    if (this.narrowTo !== null && this.regions.length === 0) throw this.noSuchRegion();
    return {
      names: this.names.texts,
      regionTree: this.names.tree,
      regions: this.regions.finish(),
      regionValues: this.values.finish(),
      counters: this.narrowTo === null ? this.counters.finish() : null,
      notes: [...this.misuses.notes(), ...garbledNotes(this.names.garbled)],
    };
  }

  private addRegions(process: HostProcess, rank: number, endTicks: number): number {
    const { file, info } = process;
    const refs = process.refs(region);
    const end = refs.reduce(
      (latest, ref) => Math.max(latest, file.u64(ref, region.at.stamp)),
      regionClock(info, endTicks),
    );
    let outermostSeconds = 0;
    for (const ref of refs) {
      const node = this.nodeOf(file, ref);
      const balance = signed(file, ref, region.at.balance);
      const seconds = Math.max(0, balance < 0 ? balance + end : balance) * info.secondsPerTick;
      // A region begun during a pause and still open has not been counted yet.
      const count = file.u64(ref, region.at.count) || Number(seconds > 0);
      if (node < 0 || count === 0 || !this.selects(node)) continue;
      if (balance < 0 && info.finalizeEntered > 0) this.misuses.add("unclosed", rank, this.names.tree[node].name);
      const row = this.rowOf(node, rank);
      const { columns } = this.regions;
      columns.count[row] += count;
      columns.seconds[row] += seconds;
      columns.exclusiveSeconds[row] += seconds;
      const parent = this.rows[this.names.tree[node].parent];
      if (parent >= this.firstRow)
        columns.exclusiveSeconds[parent] = Math.max(0, columns.exclusiveSeconds[parent] - seconds);
      else outermostSeconds += seconds;
    }
    return outermostSeconds;
  }

  private rowOf(node: number, rank: number): number {
    if (this.rows[node] >= this.firstRow) return this.rows[node];
    const row = this.regions.append();
    this.regions.columns.rank[row] = rank;
    this.regions.columns.region[row] = node;
    this.rows[node] = row;
    return row;
  }

  private addValues(process: HostProcess): void {
    const { file } = process;
    const merged = new Map<string, number>();
    for (const ref of process.refs(value)) {
      const row = this.rows[this.nodeOf(file, file.u32(ref, value.at.region))];
      const name = this.names.textOf(file, file.u32(ref, value.at.label));
      if (!(row >= this.firstRow) || name < 0) continue;
      const maximised = file.u32(ref, value.at.maximised) === 0 ? 0 : 1;
      const amount = signed(file, ref, value.at.amount);
      const key = `${row} ${name} ${maximised}`;
      const earlier = merged.get(key);
      const amounts = this.values.columns.value;
      if (earlier === undefined) merged.set(key, this.values.add({ row, name, maximised, value: amount }));
      else amounts[earlier] = maximised ? Math.max(amounts[earlier], amount) : amounts[earlier] + amount;
    }
  }

  private addCounters(process: HostProcess, rank: number): void {
    const { file } = process;
    for (const ref of process.refs(userCounter)) {
      const name = this.names.textOf(file, file.u32(ref, userCounter.at.label));
      if (name < 0) continue;
      const unit = file.u32(ref, userCounter.at.fractional) ? 1e6 : 1;
      const total = signed(file, ref, userCounter.at.level) + signed(file, ref, userCounter.at.cleared);
      this.counters.add({ rank, name, total: total / unit, max: signed(file, ref, userCounter.at.max) / unit });
    }
  }

  private isNamed(node: number, wanted: string): boolean {
    const { name, parent } = this.names.tree[node];
    if (name === wanted) return true;
    const outer = wanted.endsWith(name) ? /^(.+?) ?\/ ?$/s.exec(wanted.slice(0, -name.length)) : null;
    return outer !== null && parent >= 0 && this.isNamed(parent, outer[1]);
  }

  private noSuchRegion(): RankscopeError {
    const names = [...new Set(this.names.tree.map(({ name }) => `"${name}"`))];
    return new RankscopeError(
      `This run recorded no region named "${this.narrowTo}".`,
      names.length === 0
        ? "The program marks none. See docs/regions.md for rankscope_begin and rankscope_end."
        : `Its regions are ${firstFew(names, namesOffered)}.`,
    );
  }
}
