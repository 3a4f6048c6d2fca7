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
import type { Counter, RankCounters, Timed } from "../../model/counters.ts";
import { sumOf } from "../../model/lists.ts";

/** A call has waited when it took this many times its baseline. */
export const tolerance = 1.4;

/** Some calls that took about `each` seconds. */
export interface Duration {
  readonly count: number;
  readonly each: number;
}

/** The mean time of those calls of a counter that are too fast for its histogram, which holds the `slow` ones. */
export function fastSecondsEach({ slowSeconds }: RankCounters, all: Timed, slow: Timed): number {
  return Math.min(slowSeconds, Math.max(0, all.seconds - slow.seconds) / (all.count - slow.count));
}

/** The calls of a counter by their duration: its histogram bins, and then the calls too fast for any bin. */
export function durationsOf(rank: RankCounters, counter: Counter): Duration[] {
  const slow = { count: 0, seconds: 0 };
  const durations: Duration[] = [];
  for (const { count, seconds } of counter.bins) {
    durations.push({ count, each: seconds / count });
    slow.count += count;
    slow.seconds += seconds;
  }
  if (counter.count > slow.count)
    durations.push({ count: counter.count - slow.count, each: fastSecondsEach(rank, counter, slow) });
  return durations;
}

interface Bucket {
  readonly level: number;
  /** The calls of all ranks, and those of the rank that is being added. */
  readonly all: { count: number; seconds: number };
  readonly ofRank: { count: number; seconds: number };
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

/** The mean of the calls in those buckets that took at most `limit` seconds each. */
function meanUpTo(buckets: readonly Bucket[], limit: number, part: "all" | "ofRank"): number {
  let calls = 0;
  let seconds = 0;
  for (const bucket of buckets) {
    const timed = part === "all" ? bucket.all : bucket.ofRank;
    if (timed.seconds > limit * timed.count) continue;
    calls += timed.count;
    seconds += timed.seconds;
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
  /** The buckets that the present rank has calls in. */
  private readonly touched: Bucket[] = [];

  /** Adds `count` calls that took about `each` seconds. The calls of one rank must come together. */
  add(rank: number, count: number, each: number): void {
    if (!(count > 0)) return;
    if (rank !== this.rank) {
      this.endRank();
      this.ranks++;
      this.rank = rank;
    }
    this.count += count;
    const bucket = this.bucketAt(levelOf(each));
    const { all, ofRank } = bucket;
    if (ofRank.count === 0) this.touched.push(bucket);
    all.count += count;
    all.seconds += count * each;
    ofRank.count += count;
    ofRank.seconds += count * each;
  }

  /** The mean of the fastest `share` of the calls; NaN without any. */
  fastest(share: number): number {
    const wanted = this.count * share;
    let left = wanted;
    let seconds = 0;
    for (const { all: bucket } of this.buckets.toSorted((a, b) => a.level - b.level)) {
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
    if (leastMean > usualVariation * floor) return meanUpTo(this.buckets, usualVariation * floor, "all");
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
    const slow = sumOf(this.buckets, ({ all }) => (all.seconds > limit * all.count ? all.count : 0));
    return this.mostCost() > limit && slow >= 0.8 * this.count * (1 - 1 / this.ranks);
  }

  private endRank(): void {
    if (this.touched.length === 0) return;
    const mean = meanUpTo(this.touched, Number.POSITIVE_INFINITY, "ofRank");
    this.largestMean = Math.max(this.largestMean, mean);
    this.leastMean = Math.min(this.leastMean, mean);
    this.leastUsual = Math.min(this.leastUsual, meanUpTo(this.touched, tolerance * mean, "ofRank"));
    for (let bucket = this.touched.pop(); bucket; bucket = this.touched.pop())
      bucket.ofRank.count = bucket.ofRank.seconds = 0;
  }

  private bucketAt(level: number): Bucket {
    for (const bucket of this.buckets) if (bucket.level === level) return bucket;
    const bucket = { level, all: { count: 0, seconds: 0 }, ofRank: { count: 0, seconds: 0 } };
    this.buckets.push(bucket);
    return bucket;
  }
}
