/**
 * What a point-to-point message costs when its partner is ready: latency plus bytes over bandwidth. Costs are kept in
 * seconds per unit, as `model/network.ts` defines a unit.
 */
import { eagerLimitBytes, fastestUnitSeconds, slowestUnitSeconds, unitsOf } from "../../model/network.ts";
import { maxBytesOf, sizeClasses, sizeClassOf } from "../../model/sizes.ts";
import { Timings, trusted } from "./timings.ts";

export const sides = { send: 0, receive: 1, exchange: 2 } as const;
export type Side = (typeof sides)[keyof typeof sides];

/**
 * A call's own time is taken to be free of waiting while it is within this factor of another measure of the same
 * transfer.
 */
const leeway = { heldPartner: 1.5, eagerPartner: 4, overall: 4, overallForExchange: 16 } as const;
/** A quarter of the calls must be as fast as a baseline, or one rank's worth: never just the single fastest. */
const lowQuantile = 0.25;

/** For a job without messages to learn from: 4 GB/s within a host, and gigabit Ethernet between hosts. */
const assumedUnitSeconds = { local: 1e-6, remote: 40e-6 } as const;
const roundTripUnits = 2;

function slotOf(side: Side, remote: boolean, sizeClass: number): number {
  return (2 * side + Number(remote)) * sizeClasses + sizeClass;
}

/** All sampled ranks must have been learned from before it is first asked for a cost. `remote` means between hosts. */
export class MessageCosts {
  private readonly blocking = new Map<number, Timings>();
  private readonly overall = [new Timings(), new Timings()];
  private readonly blockingUnits = new Float64Array(2 * Object.keys(sides).length * sizeClasses).fill(-1);
  /** Of ranks that were slower than any network. */
  private readonly implausible = new Timings();
  private overallUnits: number[] | undefined;
  /** Whether every rank of the job was learned from, so that the late ones are among them. */
  wholeJob = false;
  /** The most that any one rank has moved in one-sided calls, in units. */
  mostOneSidedUnits = 0;

  /** Blocking calls that took `each` seconds for messages of `bytes`. */
  learnCalls(rank: number, side: Side, remote: boolean, bytes: number, count: number, each: number): void {
    const slot = slotOf(side, remote, sizeClassOf(Math.ceil(bytes)));
    const timings = this.blocking.get(slot) ?? new Timings();
    this.blocking.set(slot, timings);
    timings.add(rank, count, each / unitsOf(1, bytes));
  }

  /**
   * All of a rank's point-to-point time over all that it moved. Single Wait calls cannot serve, because any call may
   * move any pending message: of several in a row, the first does the work and the others return at once.
   */
  learnRank(rank: number, remote: boolean, unitSeconds: number): void {
    (unitSeconds <= slowestUnitSeconds ? this.overall[Number(remote)] : this.implausible).add(rank, 1, unitSeconds);
  }

  /** Seconds per unit on the ranks that waited least; NaN with no baseline. */
  unitSeconds(remote: boolean): number {
    this.overallUnits ??= this.findOverallUnits();
    return this.overallUnits[Number(remote)];
  }

  /** Seconds for a blocking call that moves `bytes` (each way, for an exchange); NaN with no baseline. */
  blockingSeconds(side: Side, remote: boolean, bytes: number): number {
    const sizeClass = sizeClassOf(Math.ceil(bytes));
    const slot = slotOf(side, remote, sizeClass);
    if (this.blockingUnits[slot] < 0) this.blockingUnits[slot] = this.blockingUnit(side, remote, sizeClass);
    return this.blockingUnits[slot] * unitsOf(1, bytes);
  }

  /**
   * Seconds for a call that ends or flushes an epoch, and has `units` to move. Such calls are no baseline for each other,
   * since all of them wait where the same target is always late. So they are taken to cost what messages do.
   */
  epochSeconds(remote: boolean, units: number): number {
    return (this.unitSeconds(remote) || assumedUnitSeconds[remote ? "remote" : "local"]) * (roundTripUnits + units);
  }

  /** Where even the late ranks are implausibly slow, as they are while they queue for CPUs, that is what messages cost. */
  private findOverallUnits(): number[] {
    const [local, remote] = this.overall.map((timings) => Math.max(fastestUnitSeconds, timings.waitFree()));
    const last = this.wholeJob && this.implausible.ranks > 1 ? this.implausible.waitFree() : Number.NaN;
    return [local || remote || last, remote || local || last];
  }

  /** Where every call on one side waits, the other side is the late one, and its calls are free of waiting. */
  private blockingUnit(side: Side, remote: boolean, sizeClass: number): number {
    const measured = (end: Side): number => {
      const unit = this.blocking.get(slotOf(end, remote, sizeClass))?.waitFree(lowQuantile) ?? Number.NaN;
      return unit <= slowestUnitSeconds ? unit : Number.NaN;
    };
    const own = measured(side);
    if (side === sides.exchange) return trusted(own, this.unitSeconds(remote), leeway.overallForExchange);
    const partner = measured(side === sides.send ? sides.receive : sides.send);
    if (Number.isNaN(partner)) return trusted(own, this.unitSeconds(remote), leeway.overall);
    const held = maxBytesOf(sizeClass) > eagerLimitBytes;
    return trusted(own, Math.max(partner, fastestUnitSeconds), held ? leeway.heldPartner : leeway.eagerPartner);
  }
}
