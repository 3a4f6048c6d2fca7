import type { CallPath, SizeBin } from "../../model/profile.ts";
import { maxBytesOf } from "../../model/sizes.ts";
import type { Cell } from "../cells.ts";

export type PathPlace = Pick<CallPath, "function" | "frames" | "region">;

interface Bin {
  readonly sizeClass: number;
  count: number;
  seconds: number;
  readonly next: Bin | null;
}

/** Sums over all ranks for one call path. */
export class PathTotal {
  /** Some cell has it. */
  used = false;
  /** Its latest row of `pathRanks`. */
  row = -1;
  count = 0;
  seconds = 0;
  minSeconds = Number.NaN;
  maxSeconds = Number.NaN;
  waitSeconds = 0;
  sentBytes = 0;
  receivedBytes = 0;
  emptyCount = 0;
  emptySeconds = 0;
  private bins: Bin | null = null;

  binOf(sizeClass: number): Bin {
    for (let bin = this.bins; bin !== null; bin = bin.next) if (bin.sizeClass === sizeClass) return bin;
    this.bins = { sizeClass, count: 0, seconds: 0, next: this.bins };
    return this.bins;
  }

  addCalls(calls: Cell | PathTotal): void {
    this.count += calls.count;
    this.seconds += calls.seconds;
    this.waitSeconds += calls.waitSeconds;
    if (calls.count === 0) return;
    if (!(calls.minSeconds >= this.minSeconds)) this.minSeconds = calls.minSeconds;
    if (!(calls.maxSeconds <= this.maxSeconds)) this.maxSeconds = calls.maxSeconds;
  }

  /** Takes in a path that a user cannot tell from this one. */
  absorb(other: PathTotal): this {
    this.addCalls(other);
    this.sentBytes += other.sentBytes;
    this.receivedBytes += other.receivedBytes;
    this.emptyCount += other.emptyCount;
    this.emptySeconds += other.emptySeconds;
    for (let bin = other.bins; bin !== null; bin = bin.next) {
      const own = this.binOf(bin.sizeClass);
      own.count += bin.count;
      own.seconds += bin.seconds;
    }
    return this;
  }

  toPath({ function: called, frames, region }: PathPlace): CallPath {
    return {
      function: called,
      frames,
      region,
      count: this.count,
      seconds: this.seconds,
      minSeconds: this.minSeconds,
      maxSeconds: this.maxSeconds,
      waitSeconds: this.waitSeconds,
      sentBytes: this.sentBytes,
      receivedBytes: this.receivedBytes,
      emptyCount: this.emptyCount,
      emptySeconds: this.emptySeconds,
      sizes: this.sizes(),
    };
  }

  private sizes(): SizeBin[] {
    const sizes: SizeBin[] = [];
    for (let bin = this.bins; bin !== null; bin = bin.next) {
      if (bin.count > 0) sizes.push({ maxBytes: maxBytesOf(bin.sizeClass), count: bin.count, seconds: bin.seconds });
    }
    return sizes.sort((a, b) => a.maxBytes - b.maxBytes);
  }
}
