/** What a collective costs on a rank that arrives last. */

import { isErratic, isRooted, type MpiFunction } from "../../model/functions.ts";
import { eagerLimitBytes, fastestUnitSeconds, slowestUnitSeconds, unitsOf } from "../../model/network.ts";
import { maxBytesOf } from "../../model/sizes.ts";
import { Timings, trusted } from "./timings.ts";

/**
 * A part's own time is taken to be free of waiting while it is within this factor of the time of the ranks in the other
 * role, or with another size.
 */
const leeway = { counterpart: 1.5, collectingRoot: 4, otherSize: 16 } as const;
/** 1 GB/s, which is slow for the arithmetic of a reduction. */
const arithmeticUnitSeconds = 4e-6;

/** The calls of one collective that agree in size class and in being the root's or not. */
export class CollectivePart {
  readonly timings = new Timings();
  /** Its place in the list of parts that have slow calls, or -1. */
  index = -1;
  private calls = 0;
  private bytes = 0;
  private baseline: number | undefined;
  private measured: number | undefined;
  private varies: boolean | undefined;

  constructor(
    readonly collective: Collective,
    readonly root: boolean,
    readonly sizeClass: number,
  ) {}

  /** Notes the bytes that passed through a rank in `calls` calls. */
  addBytes(calls: number, bytes: number): void {
    this.calls += calls;
    this.bytes += bytes;
  }

  /** Wait-free seconds for each unit of a call, once all ranks have been added; NaN with no baseline. */
  unitSeconds(): number {
    this.baseline ??= this.findBaseline();
    return this.baseline;
  }

  /** Once all ranks have been added: whether its slow calls are to be put down to their cost, and not to lateness that moves. */
  variesInCost(): boolean {
    this.varies ??= isErratic(this.collective.called) && !this.timings.takesTurns();
    return this.varies;
  }

  private ownUnitSeconds(): number {
    this.measured ??= this.variesInCost() ? this.timings.mostCost() : this.timings.waitFree();
    return this.measured;
  }

  private units(): number {
    return unitsOf(1, this.bytes / this.calls);
  }

  /**
   * A part that all members share includes the rank that arrives last. Any other part may have waited in every call, as the root does
   * for a late leaf, and is held against what the other parts of the collective cost.
   */
  private findBaseline(): number {
    const { members, rooted, ranks } = this.collective;
    const own = this.ownUnitSeconds();
    if (!rooted && this.timings.ranks >= members) return own;
    const baseline = this.heldAgainstOthers(own);
    return ranks >= members || baseline <= this.collective.steps * slowestUnitSeconds ? baseline : Number.NaN;
  }

  private heldAgainstOthers(own: number): number {
    const { members, parts } = this.collective;
    const counterpart = parts.find((other) => other !== this && other.sizeClass === this.sizeClass);
    if (counterpart) {
      const bound = this.boundFrom(counterpart);
      return trusted(own, bound, this.leewayOver(bound));
    }
    const others = parts.filter((other) => other !== this && other.timings.ranks < members);
    return trusted(own, Math.min(...others.map((other) => this.boundFrom(other))), leeway.otherSize);
  }

  /**
   * The root of a reduction also does the arithmetic. Large parts hold their senders until they have been taken, so then
   * the arithmetic is all that the root adds, and it takes no longer for transfers being slow.
   */
  private leewayOver(bound: number): number {
    const { called, steps } = this.collective;
    if (!this.root || called.shape !== "allToOne") return leeway.counterpart;
    if (maxBytesOf(this.sizeClass) <= eagerLimitBytes) return leeway.collectingRoot;
    return Math.min(leeway.collectingRoot, leeway.counterpart + (steps * arithmeticUnitSeconds) / bound);
  }

  /** A call with fewer bytes costs at most what the larger one does, and a tree takes several steps. */
  private boundFrom(other: CollectivePart): number {
    const unit = Math.max(fastestUnitSeconds, other.ownUnitSeconds()) * Math.max(1, other.units() / this.units());
    return other.root === this.root ? unit : unit * this.collective.steps;
  }
}

/** One function on one communicator, wherever it is called from: ranks may join one instance from different lines. */
export class Collective {
  readonly parts: CollectivePart[] = [];
  readonly rooted: boolean;
  /** The depth of a tree over the members. */
  readonly steps: number;
  /** The members that have been seen to call it. */
  ranks = 0;
  private lastRank = -1;

  constructor(
    readonly members: number,
    readonly called: MpiFunction,
  ) {
    this.rooted = isRooted(called);
    this.steps = Math.max(1, Math.log2(members));
  }

  /** The calls of one rank must come together. */
  partOf(rank: number, root: boolean, sizeClass: number): CollectivePart {
    if (rank !== this.lastRank) this.ranks++;
    this.lastRank = rank;
    for (const part of this.parts) if (part.sizeClass === sizeClass && part.root === root) return part;
    const part = new CollectivePart(this, root, sizeClass);
    this.parts.push(part);
    return part;
  }
}
