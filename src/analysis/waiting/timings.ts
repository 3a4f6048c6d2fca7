/**
 * Finds the baseline of a call: what it costs when nobody is late. Whoever arrives last does not wait, so the baseline is
 * found among the fastest calls. Four ranks make 100 calls of MPI_Allreduce each:
 *
 *     rank 3 is always late         ranks 0-2: 100 × 10.2 ms            rank 3: 100 × 0.2 ms
 *     ranks are late in turn        every rank: 75 × 10.2 ms and 25 × 0.2 ms, a mean of 7.7 ms
 *
 * In both cases the fastest quarter of all calls take 0.2 ms. In the first, rank 3's mean agrees with that, and is
 * the baseline; the others have waited 100 × 10 ms. In the second no mean comes near it, so the baseline is the mean of the
 * calls within a factor of 2 of the fastest, and every rank has waited 75 × 10 ms.
 */
import type { Counter, RankCounters } from "../../model/counters.ts";
import { sumOf } from "../../model/lists.ts";

/** A call has waited when it took this many times its baseline. */
export const tolerance = 1.4;

/** Some calls that took about `each` seconds. */
export interface Duration {
  readonly count: number;
  readonly each: number;
}

/** The calls of a counter by their duration: its histogram bins, and then the calls too fast for any bin. */
export function durationsOf({ slowSeconds }: RankCounters, counter: Counter): Duration[] {
  let { count, seconds } = counter;
  const durations: Duration[] = [];
  for (const bin of counter.bins) {
    durations.push({ count: bin.count, each: bin.seconds / bin.count });
    count -= bin.count;
    seconds -= bin.seconds;
  }
  if (count > 0) durations.push({ count, each: Math.min(slowSeconds, Math.max(0, seconds) / count) });
  return durations;
}

interface Bucket {
  readonly level: number;
  count: number;
  seconds: number;
}

/** Calls that did not wait still differ by about this factor, through caches and noise. */
const usualVariation = 2;

/** `own` while it is within `factor` of a `reference` that is known to be free of waiting; else the reference. NaN means none. */
export function trusted(own: number, reference: number, factor: number): number {
  return Number.isNaN(own) || own > factor * reference ? reference : own;
}

/** Three levels to a doubling. */
function levelOf(seconds: number): number {
  return Math.floor(3 * Math.log2(1 + seconds * 1e9));
}

/** The mean of those calls that took at most `limit` seconds each. */
function meanUpTo(durations: readonly Duration[], limit: number): number {
  let calls = 0;
  let seconds = 0;
  for (const { count, each } of durations) {
    if (each > limit) continue;
    calls += count;
    seconds += count * each;
  }
  return seconds / calls;
}

/** A coarse histogram of the times of like calls, and the least that they took on any one rank. */
export class Timings {
  ranks = 0;
  private readonly buckets: Bucket[] = [];
  private count = 0;
  /** The largest and least mean of any rank, and the least usual time: a rank's mean without its far slower calls. */
  private largestMean = 0;
  private leastMean = Number.POSITIVE_INFINITY;
  private leastUsual = Number.POSITIVE_INFINITY;
  private rank = -1;
  private ofRank: Duration[] = [];

  /** Adds `count` calls that took about `each` seconds. The calls of one rank must come together. */
  add(rank: number, count: number, each: number): void {
    if (!(count > 0)) return;
    if (rank !== this.rank) {
      this.endRank();
      this.ranks++;
      this.rank = rank;
    }
    this.ofRank.push({ count, each });
    this.count += count;
    const bucket = this.bucketAt(levelOf(each));
    bucket.count += count;
    bucket.seconds += count * each;
  }

  /** The mean of the fastest `share` of the calls; NaN without any. */
  fastest(share: number): number {
    const wanted = this.count * share;
    let left = wanted;
    let seconds = 0;
    for (const bucket of this.buckets.toSorted((a, b) => a.level - b.level)) {
      const taken = Math.min(left, bucket.count);
      seconds += (taken * bucket.seconds) / bucket.count;
      left -= taken;
    }
    return seconds / wanted;
  }

  /**
   * The mean time of a call that did not wait. One rank arrives last at each collective instance, so the fastest one in
   * `ranks` of the calls, or `mostShare` if that is less, are free of waiting. If lateness moves between ranks, every mean holds
   * waiting, and only the calls near the fastest count. If one rank is nearly always last, its mean is close to them.
   *
   * That rank may still have a few slow calls. A slow transfer delays all ranks alike, whereas chance delays make their
   * means differ. So those calls count as waiting only as far as the means do differ.
   */
  waitFree(mostShare = 1): number {
    this.endRank();
    const floor = this.fastest(Math.min(mostShare, 1 / this.ranks));
    const { leastMean, leastUsual, largestMean } = this;
    if (leastMean > usualVariation * floor) return meanUpTo(this.durations(), usualVariation * floor);
    return Math.max(floor, leastUsual, leastMean - 2 * (largestMean - leastMean));
  }

  /** The most that calls can have cost on average, however much that varied: the least mean of any rank. */
  mostCost(): number {
    this.endRank();
    return this.leastMean;
  }

  /** Whether each rank has fast calls, and about as many far slower ones as it would have if the ranks were late in turn. */
  takesTurns(): boolean {
    const limit = 2 * usualVariation * this.fastest(1 / this.ranks);
    const slow = sumOf(this.durations(), ({ count, each }) => (each > limit ? count : 0));
    return this.mostCost() > limit && slow >= 0.8 * this.count * (1 - 1 / this.ranks);
  }

  private durations(): Duration[] {
    return this.buckets.map(({ count, seconds }) => ({ count, each: seconds / count }));
  }

  private endRank(): void {
    if (this.ofRank.length === 0) return;
    const mean = meanUpTo(this.ofRank, Number.POSITIVE_INFINITY);
    this.largestMean = Math.max(this.largestMean, mean);
    this.leastMean = Math.min(this.leastMean, mean);
    this.leastUsual = Math.min(this.leastUsual, meanUpTo(this.ofRank, tolerance * mean));
    this.ofRank = [];
  }

  private bucketAt(level: number): Bucket {
    for (const bucket of this.buckets) if (bucket.level === level) return bucket;
    const bucket = { level, count: 0, seconds: 0 };
    this.buckets.push(bucket);
    return bucket;
  }
}
