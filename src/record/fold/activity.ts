/** Brings the ranks' courses of MPI time, each on its own clock and bins, onto one time axis. */
import { type Activity, fullShare, noShare } from "../../model/profile.ts";
import type { HostProcess } from "../host-file.ts";
import { activityConstants, thread } from "../layout/state.ts";
import type { RankClock } from "./clock.ts";

const { bins } = activityConstants;
const floatBytes = 4;

export class ActivityFold {
  /** In each rank's own bins, until `finish`. */
  private readonly shares: Uint8Array;
  private readonly starts: Float64Array;
  private readonly walls: Float64Array;
  /** 0 for a rank that has not been added. */
  private readonly binSeconds: Float64Array;
  /** Time in MPI from the start to each bin's start. */
  private readonly curve = new Float64Array(bins + 1);

  constructor(ranks: number) {
    this.shares = new Uint8Array(ranks * bins);
    this.starts = new Float64Array(ranks);
    this.walls = new Float64Array(ranks);
    this.binSeconds = new Float64Array(ranks);
  }

  add(process: HostProcess, clock: RankClock): void {
    const { file, info } = process;
    const { curve, shares } = this;
    const wallTicks = clock.endTicks - info.initLeft;
    if (wallTicks <= 0) return;
    let shift = Math.max(0, Math.ceil(Math.log2(wallTicks / bins)));
    for (const ref of process.refs(thread)) shift = Math.max(shift, file.u8(ref, thread.at.activityShape));
    curve.fill(0);
    for (const ref of process.refs(thread)) this.addThread(process, ref, shift);
    const width = 2 ** shift;
    const busySince = clock.busySince - info.initLeft;
    for (let bin = 0; bin < bins && bin * width < wallTicks; bin++) {
      const end = Math.min(wallTicks, (bin + 1) * width);
      const inFlight = Math.max(0, end - Math.max(busySince, bin * width));
      shares[info.rank * bins + bin] = toShare((curve[bin + 1] - curve[bin] + inFlight) / (end - bin * width));
    }
    this.starts[info.rank] = process.timeOf(info.initLeft);
    this.walls[info.rank] = clock.wallSeconds;
    this.binSeconds[info.rank] = width * info.secondsPerTick;
  }

  private addThread({ file }: HostProcess, ref: number, shift: number): void {
    const { at } = thread;
    const ownShift = file.u8(ref, at.activityShape);
    const filled = Math.min(bins, file.u32(ref, at.activityShape) >>> 8);
    const values = at.activity + (ownShift % 2) * bins * floatBytes;
    const total = file.u64(ref, at.busyTicks);
    const step = 2 ** (shift - ownShift);
    for (let bin = 1; bin <= bins; bin++) {
      this.curve[bin] += bin * step <= filled ? file.f32(ref, values + (bin * step - 1) * floatBytes) : total;
    }
  }

  /** `startedAt` is the earliest start of a rank. */
  finish(startedAt: number): Activity | null {
    const { starts, walls } = this;
    let span = 0;
    for (let rank = 0; rank < walls.length; rank++) {
      if (walls[rank] > 0) span = Math.max(span, starts[rank] - startedAt + walls[rank]);
    }
    if (!(span > 0 && Number.isFinite(span))) return null;
    for (let rank = 0; rank < walls.length; rank++) this.resample(rank, starts[rank] - startedAt, span / bins);
    return { bins, binSeconds: span / bins, shares: this.shares };
  }

  /** Positions here are in the rank's own bins. */
  private resample(rank: number, start: number, binSeconds: number): void {
    const { curve, shares } = this;
    const first = rank * bins;
    const width = this.binSeconds[rank];
    if (width === 0) {
      shares.fill(noShare, first, first + bins);
      return;
    }
    const wall = Math.min(bins, this.walls[rank] / width);
    curve[0] = 0;
    for (let bin = 0; bin < bins; bin++) curve[bin + 1] = curve[bin] + shares[first + bin] / fullShare;
    let from = 0;
    let before = 0;
    for (let bin = 0; bin < bins; bin++) {
      const to = Math.max(0, Math.min(wall, ((bin + 1) * binSeconds - start) / width));
      const whole = Math.min(bins - 1, Math.floor(to));
      const after = curve[whole] + (to - whole) * (curve[whole + 1] - curve[whole]);
      shares[first + bin] = to > from ? toShare((after - before) / (to - from)) : noShare;
      from = to;
      before = after;
    }
  }
}

function toShare(fraction: number): number {
  return fraction > 0 ? (Math.min(1, fraction) * fullShare + 0.5) | 0 : 0;
}
