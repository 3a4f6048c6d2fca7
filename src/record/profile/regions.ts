/** Reads the regions, their values and the user counters into a profile's tables. */

import { counterSchema, type Profile, regionSchema, regionValueSchema } from "../../model/profile.ts";
import { isRegionNamed, noSuchRegion } from "../../model/regions.ts";
import { RankRows, TableBuilder } from "../../model/table.ts";
import type { Catalog } from "../decode/catalog.ts";
import type { DecodedRank } from "../decode/rank.ts";
import type { RegionNames } from "../decode/region-names.ts";
import type { HostProcess, ProcessInfo } from "../host/host-file.ts";
import { region, userCounter, value } from "../layout/regions.ts";
import { garbledNotes, Misuses } from "./misuse.ts";
import type { TableReader } from "./table-reader.ts";

/** What the clock that times regions showed at `ticks`. */
function regionClock(info: ProcessInfo, ticks: number): number {
  return (info.pausedSince ? Math.min(ticks, info.pausedSince) : ticks) - info.initLeft - info.pausedTicks + 1;
}

export class RegionReader implements TableReader {
  /** For the rank last added: the time of its threads in the selected regions. */
  secondsInside = 0;
  private readonly names: RegionNames;
  private readonly misuses = new Misuses();
  /** Its keys are nodes of the region tree. */
  private readonly regions: RankRows<typeof regionSchema>;
  private readonly values = new TableBuilder(regionValueSchema);
  private readonly userCounters = new TableBuilder(counterSchema);
  private readonly selected: boolean[] = [];

  /** `narrowTo` is a region's name, which may follow those of its parents: `halo` or `step/halo`. */
  constructor(
    private readonly catalog: Catalog,
    ranks: number,
    private readonly narrowTo: string | null,
  ) {
    this.names = catalog.regions;
    this.regions = new RankRows(regionSchema, ranks);
  }

  /** Whether what happened in this node (-1: in none) belongs in the profile. */
  selects(node: number): boolean {
    if (this.narrowTo === null) return true;
    if (node < 0) return false;
    this.selected[node] ??=
      isRegionNamed(this.names.tree, node, this.narrowTo) || this.selects(this.names.tree[node].parent);
    return this.selected[node];
  }

  add(decoded: DecodedRank): void {
    const { rank, process } = decoded;
    this.addRegions(decoded);
    this.addValues(process);
    if (process.refs(region).length > 0) this.addTraffic(decoded);
    if (this.narrowTo === null) this.addUserCounters(process, rank);
    this.misuses.addProcess(process, rank);
    this.regions.endRank(rank);
  }

  /** The regions' MPI time and waiting are left for `withRegionCosts`, since waiting is known only later. */
  finish(): Partial<Profile> {
    if (this.narrowTo !== null && this.regions.length === 0) throw noSuchRegion(this.names.tree, this.narrowTo);
    return {
      names: [...this.names.texts],
      regionTree: [...this.names.tree],
      regions: this.regions.finish(),
      regionValues: this.values.finish(),
      counters: this.narrowTo === null ? this.userCounters.finish() : null,
      notes: [...this.misuses.notes(), ...garbledNotes(this.names.garbled)],
    };
  }

  private addRegions({ rank, process, info, endTicks }: DecodedRank): void {
    const { regions, names } = this;
    const records = process.refs(region).map((ref) => ({ ref, ...process.file.read(region, ref) }));
    const end = records.reduce((latest, { stamp }) => Math.max(latest, stamp), regionClock(info, endTicks));
    this.secondsInside = 0;
    for (const { ref, balance, count: begun } of records) {
      const node = names.nodeOf(process.file, ref);
      const seconds = Math.max(0, balance < 0 ? balance + end : balance) * info.secondsPerTick;
      // A region begun during a pause and still open has not been counted yet.
      const count = begun || Number(seconds > 0);
      if (node < 0 || count === 0 || !this.selects(node)) continue;
      if (balance < 0 && info.finalizeEntered > 0) this.misuses.add("unclosed", rank, names.tree[node].name);
      const row = regions.rowOf(node);
      const { columns } = regions;
      columns.region[row] = node;
      columns.count[row] += count;
      columns.seconds[row] += seconds;
      columns.exclusiveSeconds[row] += seconds;
      const parent = regions.find(names.tree[node].parent);
      if (parent < 0) this.secondsInside += seconds;
      else columns.exclusiveSeconds[parent] = Math.max(0, columns.exclusiveSeconds[parent] - seconds);
    }
  }

  /** The bytes of a call count in its region and in all those around it. Files are no traffic. */
  private addTraffic({ counters }: DecodedRank): void {
    const { regions, names } = this;
    for (const { type, sentBytes, receivedBytes } of counters) {
      if (!type.moves || type.kind === "file") continue;
      for (let node = this.catalog.regionOf(type.path); regions.find(node) >= 0; node = names.tree[node].parent) {
        regions.columns.sentBytes[regions.find(node)] += sentBytes;
        regions.columns.receivedBytes[regions.find(node)] += receivedBytes;
      }
    }
  }

  /** Each thread has its own record of a value, and these are merged. */
  private addValues(process: HostProcess): void {
    const { file } = process;
    const merged = new Map<string, number>();
    for (const ref of process.refs(value)) {
      const { region: regionRef, label, maximised: flag, amount } = file.read(value, ref);
      const row = this.regions.find(this.names.nodeOf(file, regionRef));
      const name = this.names.textOf(file, label);
      if (row < 0 || name < 0) continue;
      const maximised = Number(flag !== 0);
      const key = `${row} ${name} ${maximised}`;
      const earlier = merged.get(key);
      const amounts = this.values.columns.value;
      if (earlier === undefined) merged.set(key, this.values.add({ row, name, maximised, value: amount }));
      else amounts[earlier] = maximised ? Math.max(amounts[earlier], amount) : amounts[earlier] + amount;
    }
  }

  private addUserCounters(process: HostProcess, rank: number): void {
    for (const ref of process.refs(userCounter)) {
      const { label, level, cleared, max, fractional } = process.file.read(userCounter, ref);
      const name = this.names.textOf(process.file, label);
      const unit = fractional ? 1e6 : 1;
      if (name >= 0) this.userCounters.add({ rank, name, total: (level + cleared) / unit, max: max / unit });
    }
  }
}
