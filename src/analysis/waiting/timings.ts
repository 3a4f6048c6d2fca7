/** Finds what a call costs when nobody is late, from the times that it took on many ranks. */

interface Bucket {
  readonly level: number;
  count: number;
  seconds: number;
}

/** Calls that did not wait still differ by about this factor, through caches and noise. */
const usualVariation = 2;

/** `own` while it is within `factor` of a figure known to be free of waiting; else that figure. NaN is absent. */
export function trusted(own: number, reference: number, factor: number): number {
  return Number.isNaN(own) || own > factor * reference ? reference : own;
}

const bits = new DataView(new ArrayBuffer(8));

/** Three levels to a doubling: the exponent of the cube, which is several times faster to get than a logarithm. */
function levelOf(seconds: number): number {
  const nanoseconds = 1 + seconds * 1e9;
  bits.setFloat64(0, nanoseconds * nanoseconds * nanoseconds, true);
  return bits.getInt32(4, true) >> 20;
}

/** A coarse histogram of the times of like calls, and the least mean that any one rank had. */
export class Timings {
  ranks = 0;
  private readonly buckets: Bucket[] = [];
  private count = 0;
  private leastMean = Number.POSITIVE_INFINITY;
  private rank = -1;
  private rankCount = 0;
  private rankSeconds = 0;

  /** Adds `count` calls that took about `each` seconds. The calls of one rank must come together. */
  add(rank: number, count: number, each: number): void {
    if (!(count > 0)) return;
    if (rank !== this.rank) this.startRank(rank);
    this.rankCount += count;
    this.rankSeconds += count * each;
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
   * The mean time of a call that did not wait. One rank arrives last at each meeting, so the fastest one in `ranks` of
   * the calls, or `mostShare` if that is less, are free of waiting. If the same rank is always last, the least mean is
   * close to them and is the answer. If lateness moves between ranks, every mean holds waiting, and only the calls near
   * the fastest count.
   */
  waitFree(mostShare = 1): number {
    const floor = this.fastest(Math.min(mostShare, 1 / this.ranks));
    const leastMean = Math.min(this.leastMean, this.rankSeconds / this.rankCount);
    if (leastMean <= usualVariation * floor) return Math.max(floor, leastMean);
    let count = 0;
    let seconds = 0;
    for (const bucket of this.buckets) {
      if (bucket.seconds > usualVariation * floor * bucket.count) continue;
      count += bucket.count;
      seconds += bucket.seconds;
    }
    return seconds / count;
  }

  private startRank(rank: number): void {
    if (this.ranks > 0) this.leastMean = Math.min(this.leastMean, this.rankSeconds / this.rankCount);
    this.ranks++;
    this.rank = rank;
    this.rankCount = 0;
    this.rankSeconds = 0;
  }

  private bucketAt(level: number): Bucket {
    for (const bucket of this.buckets) if (bucket.level === level) return bucket;
    const bucket = { level, count: 0, seconds: 0 };
    this.buckets.push(bucket);
    return bucket;
  }
}
