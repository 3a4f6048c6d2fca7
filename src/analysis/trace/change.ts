/** A change to a traced run, whose effect on the wall time a replay can find. */
import { eventKind, none, type Trace, type TraceEvent, type TraceThread } from "../../model/trace.ts";
import type { Rule } from "./rules.ts";

/** What is left out stays as it was measured. */
export interface Network {
  readonly latencySeconds?: number;
  /** What each rank can send, and at the same time receive. */
  readonly bytesPerSecond?: number;
  /** It also carries the messages between the ranks of one host. */
  readonly withinHosts: boolean;
}

export interface Balance {
  /** Evens out only the steps in which one of these ranks has the most work. */
  readonly ranks?: readonly number[];
}

/** Each factor multiplies a time, so 0.5 is twice as fast. None of them applies to waiting, which follows from the rest. */
export interface Change {
  /** By rank, and by the call path that begins them or `none`: for the compute bursts of the main thread. */
  readonly burstFactors?: ReadonlyMap<number, ReadonlyMap<number, number>>;
  /** By rank, for all those bursts. */
  readonly rankFactors?: Float64Array;
  /** By region, for all that runs inside it. */
  readonly regionFactors?: ReadonlyMap<number, number>;
  /** By call path, for the time inside its calls. */
  readonly callFactors?: ReadonlyMap<number, number>;
  /** The call paths whose calls no longer wait for their partners. */
  readonly unlinked?: ReadonlySet<number>;
  readonly balance?: Balance;
  readonly network?: Network;
}

/**
 * POP's ideal network, on which a call takes no longer than its partners make it wait. File I/O takes no time either.
 */
export function idealNetwork({ paths, functions }: Trace): Change {
  const inFiles = [...paths.keys()].filter((path) => functions[paths[path].function].kind === "file");
  return {
    network: { latencySeconds: 0, bytesPerSecond: Number.POSITIVE_INFINITY, withinHosts: true },
    callFactors: new Map(inFiles.map((path) => [path, 0])),
  };
}

/** The measured lengths of some compute bursts. */
export interface BurstLengths {
  count: number;
  sum: number;
  sumOfSquares: number;
}

/** The factors that hold for one thread at each moment, as it passes its events in order. */
export class Pace {
  /** For computing, and for the calls in the regions that are open. */
  computing = 1;
  regions = 1;
  /** Of the bursts that have a factor, by the call path that begins them. */
  readonly scaledBursts = new Map<number, BurstLengths>();
  private burst = 1;
  private burstPath = none;
  private burstStart: number;
  private readonly always: number;
  private readonly open: number[] = [];
  private readonly burstFactors: ReadonlyMap<number, number> | undefined;
  private readonly regionFactors: ReadonlyMap<number, number> | undefined;

  constructor({ burstFactors, rankFactors, regionFactors }: Change, { rank, thread, start }: TraceThread) {
    this.burstStart = start;
    this.burstFactors = thread === 0 ? burstFactors?.get(rank) : undefined;
    this.regionFactors = regionFactors;
    this.always = (thread === 0 ? rankFactors?.[rank] : 1) ?? 1;
    this.burst = this.burstFactors?.get(none) ?? 1;
    this.computing = this.always * this.burst;
  }

  pass({ kind, path, region, start, end }: TraceEvent, rules: readonly Rule[]): void {
    if (path !== none) {
      if (!this.burstFactors || rules[path].local) return;
      if (this.burst !== 1) this.countBurst(start - this.burstStart);
      this.burst = this.burstFactors.get(path) ?? 1;
      this.burstPath = path;
      this.burstStart = end;
    } else if (this.regionFactors?.has(region)) {
      if (kind === eventKind.enterRegion) this.open.push(region);
      else if (this.open.includes(region)) this.open.length = this.open.lastIndexOf(region);
      this.regions = this.open.reduce((factor, open) => factor * (this.regionFactors?.get(open) ?? 1), 1);
    }
    this.computing = this.always * this.burst * this.regions;
  }

  private countBurst(seconds: number): void {
    const lengths = this.scaledBursts.get(this.burstPath) ?? { count: 0, sum: 0, sumOfSquares: 0 };
    this.scaledBursts.set(this.burstPath, lengths);
    lengths.count++;
    lengths.sum += seconds;
    lengths.sumOfSquares += seconds * seconds;
  }
}
