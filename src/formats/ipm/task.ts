/** One `<task>` element of an IPM log as a rank's rows. */
import { known } from "../../model/table.ts";
import { describeFunction, roleOf } from "../../mpi/functions.ts";
import { type Bytes, byteSplitter, classOf, meaningOf, meaningsOf, movesBytes } from "../reading/bytes.ts";
import type { Draft } from "../reading/draft.ts";
import { damaged, decimal, excerpt } from "../reading/input.ts";
import { attributeOf, decodeXml, type Tag } from "../reading/xml.ts";

/** IPM counts one block of an all-to-all, and does not record how many there were. */
export const byteMeanings = meaningsOf({ unusable: "Alltoall Alltoallv", received: "Reduce_scatter" });

interface Callee {
  readonly id: number;
  readonly bytes: (value: number) => Bytes;
  /** Init and Finalize are counted but not timed. */
  readonly timed: boolean;
  readonly sized: boolean;
  /** Only a send's `orank` is surely a peer: 0 also stands for none, all and any. */
  readonly sends: boolean;
}

interface Sums {
  count: number;
  seconds: number;
  /** As `func` has them, to five digits, and as the hash entries add up. */
  bytes: number;
  hashedBytes: number;
  minSeconds: number;
  maxSeconds: number;
}

interface OpenRegion {
  /** -1 for `ipm_noregion`, which is all that lies outside the named ones. */
  readonly id: number;
  readonly row: number;
}

export interface RegionCalls {
  readonly callee: Callee;
  readonly region: number;
  count: number;
  seconds: number;
  bytes: number;
}

export function calleeFinder(draft: Draft): (name: string) => Callee {
  const callees = new Map<number, Callee>();
  return (name) => {
    const id = draft.functionId(name);
    const does = roleOf(name)?.action.does;
    const callee = callees.get(id) ?? {
      id,
      bytes: byteSplitter(name, byteMeanings),
      timed: describeFunction(name).kind !== "lifecycle",
      sized: movesBytes(name) && does !== "start" && meaningOf(name, byteMeanings) !== "unusable",
      sends: (does === "send" || does === "exchange") && movesBytes(name),
    };
    callees.set(id, callee);
    return callee;
  };
}

export class Task {
  readonly rank: number;
  readonly values = { host: -1, wallSeconds: Number.NaN, mpiSeconds: Number.NaN, peakBytes: Number.NaN };
  private readonly draft: Draft;
  private readonly calleeOf: (name: string) => Callee;
  private readonly sums = new Map<Callee, Sums>();
  private readonly regions: OpenRegion[] = [];
  /** By region and function, the calls that were made in the region itself. */
  private readonly inRegions = new Map<string, RegionCalls>();

  constructor(draft: Draft, calleeOf: (name: string) => Callee, tag: Tag) {
    this.draft = draft;
    this.calleeOf = calleeOf;
    this.rank = this.number(tag, "mpi_rank");
    const size = this.number(tag, "mpi_size");
    draft.expectRanks(size);
    if (this.rank >= size) throw damaged(draft.input, `it holds rank ${this.rank} of a job of ${size} ranks`);
  }

  take(tag: Tag): void {
    if (tag.name === "hent") this.addHashEntry(tag);
    else if (tag.name === "func") this.addFunction(tag);
    else if (tag.name === "region") this.openRegion(tag);
    else if (tag.name === "/region") this.regions.pop();
    else if (tag.name === "host") this.values.host = this.draft.hostId(decodeXml(tag.text.trim()));
    else if (tag.name === "perf") {
      this.values.wallSeconds = this.number(tag, "wtime");
      this.values.mpiSeconds = this.number(tag, "mtime");
      this.values.peakBytes = Math.round(decimal(attributeOf(tag, "gbyte")) * 2 ** 30) || Number.NaN;
    }
  }

  /** Gives the calls by region. */
  finish(): RegionCalls[] {
    this.draft.setRank(this.rank, this.values);
    for (const [callee, { count, bytes, hashedBytes, ...times }] of this.sums) {
      const value = Math.round(known(hashedBytes) ?? bytes);
      // A size of 2 GiB or more wraps around in IPM.
      const moved = callee.bytes(callee.sized && value >= 0 ? value : Number.NaN);
      this.draft.calls.add({ rank: this.rank, function: callee.id, count, ...(callee.timed && times), ...moved });
    }
    return [...this.inRegions.values()].filter(({ callee, count }) => callee.timed && count > 0);
  }

  private sumsOf(callee: Callee): Sums {
    const unknown = Number.NaN;
    const sums = this.sums.get(callee) ?? {
      count: 0,
      seconds: 0,
      bytes: 0,
      hashedBytes: unknown,
      minSeconds: unknown,
      maxSeconds: unknown,
    };
    this.sums.set(callee, sums);
    return sums;
  }

  private addFunction(tag: Tag): void {
    const name = attributeOf(tag, "name");
    if (!name?.startsWith("MPI_")) return;
    const callee = this.calleeOf(name);
    const [count, [seconds]] = [this.number(tag, "count"), this.times(tag, 1)];
    const bytes = decimal(attributeOf(tag, "bytes"));
    const addTo = (sums: Pick<Sums, "count" | "seconds" | "bytes">, sign: number): void => {
      sums.count += sign * count;
      sums.seconds += sign * seconds;
      sums.bytes += sign * bytes;
    };
    addTo(this.callsIn(this.regions.at(-1)?.id ?? -1, callee), 1);
    // An outer region includes the calls of those inside it.
    if (this.regions.length > 1) addTo(this.callsIn(this.regions[this.regions.length - 2].id, callee), -1);
    else addTo(this.sumsOf(callee), 1);
  }

  private callsIn(region: number, callee: Callee): RegionCalls {
    const key = `${region} ${callee.id}`;
    const calls = this.inRegions.get(key) ?? { callee, region, count: 0, seconds: 0, bytes: 0 };
    this.inRegions.set(key, calls);
    return calls;
  }

  private addHashEntry(tag: Tag): void {
    const name = attributeOf(tag, "call");
    if (!name?.startsWith("MPI_")) return;
    const { draft, rank } = this;
    const callee = this.calleeOf(name);
    const [count, bytes, peer] = [this.number(tag, "count"), this.number(tag, "bytes"), this.number(tag, "orank")];
    const [seconds, least, most] = this.times(tag, 3);
    const sums = this.sumsOf(callee);
    sums.hashedBytes = (sums.hashedBytes || 0) + count * bytes;
    if (!(sums.minSeconds < least)) sums.minSeconds = least;
    if (!(sums.maxSeconds > most)) sums.maxSeconds = most;
    if (!callee.sized || bytes < 0) return;
    const sizeClass = classOf(bytes);
    draft.sizes.add({ rank, function: callee.id, firstClass: sizeClass, lastClass: sizeClass, count, seconds });
    if (callee.sends && peer >= 0 && peer < draft.rankCount) {
      draft.peers.add({ rank, peer, sentCount: count, sentBytes: count * bytes });
    }
  }

  private openRegion(tag: Tag): void {
    const { draft, rank } = this;
    const label = decodeXml(attributeOf(tag, "label") ?? "");
    const outer = this.regions.at(-1) ?? { id: -1, row: -1 };
    if (label === "ipm_noregion") {
      this.regions.push({ id: -1, row: -1 });
      return;
    }
    const region = draft.regionId(outer.id, label);
    // A region that was never left has negative times.
    const [seconds, mpiSeconds] = ["wtime", "mtime"]
      .map((name) => this.number(tag, name))
      .map((time) => (time < 0 ? Number.NaN : time));
    const count = this.number(tag, "nexits");
    const row = draft.regions.add({ rank, region, count, seconds, exclusiveSeconds: seconds, mpiSeconds });
    const { exclusiveSeconds } = draft.regions.columns;
    if (outer.row >= 0) exclusiveSeconds[outer.row] = Math.max(0, exclusiveSeconds[outer.row] - seconds);
    this.regions.push({ id: region, row });
  }

  private number(tag: Tag, name: string): number {
    const value = decimal(attributeOf(tag, name));
    if (Number.isNaN(value))
      throw damaged(this.draft.input, `a <${tag.name}> has no number for ${name}: ${excerpt(tag.attributes.trim())}`);
    return value;
  }

  private times(tag: Tag, count: number): number[] {
    const times = tag.text.trim().split(/\s+/, count).map(decimal);
    if (times.length < count || times.some(Number.isNaN)) {
      throw damaged(
        this.draft.input,
        `a <${tag.name}> of rank ${this.rank} has ${excerpt(tag.text.trim())} for its time`,
      );
    }
    return times;
  }
}
