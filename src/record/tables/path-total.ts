import type { CallPath, SizeBin } from "../../model/profile.ts";
import { maxBytesOf } from "../../model/sizes.ts";
import { CallSum } from "./call-sum.ts";

type PathPlace = Pick<CallPath, "function" | "frames" | "region">;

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
  readonly calls = new CallSum();
  emptyCount = 0;
  emptySeconds = 0;
  private bins: Bin | null = null;

  binOf(sizeClass: number): Bin {
    for (let bin = this.bins; bin !== null; bin = bin.next) if (bin.sizeClass === sizeClass) return bin;
    this.bins = { sizeClass, count: 0, seconds: 0, next: this.bins };
    return this.bins;
  }

  /** Takes in a path that a user cannot tell from this one. */
  absorb(other: PathTotal): this {
    this.calls.addCalls(other.calls);
    this.calls.addBytes(other.calls.sentBytes, other.calls.receivedBytes);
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
    const { waitCount: _, ...figures } = this.calls;
    const { emptyCount, emptySeconds } = this;
    return { function: called, frames, region, ...figures, emptyCount, emptySeconds, sizes: this.sizes() };
  }

  private sizes(): SizeBin[] {
    const sizes: SizeBin[] = [];
    for (let bin = this.bins; bin !== null; bin = bin.next) {
      if (bin.count > 0) sizes.push({ maxBytes: maxBytesOf(bin.sizeClass), count: bin.count, seconds: bin.seconds });
    }
    return sizes.sort((a, b) => a.maxBytes - b.maxBytes);
  }
}
