/** Brings the ranks' courses of MPI time, each on its own clock and bins, onto one time axis. */
import { type Activity, fullShare, noShare } from "../../model/profile.ts";
import type { RankClock } from "../fold/clock.ts";
import type { HostProcess } from "../host/host-file.ts";
import { activityConstants, thread } from "../layout/state.ts";
import { wordBytes } from "../layout/struct.ts";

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
    const wall = wallTicks / width;
    const busySince = (clock.busySince - info.initLeft) / width;
    const first = info.rank * bins;
    const perTick = 1 / width;
    const whole = Math.min(bins, Math.floor(busySince)) | 0;
    for (let bin = 0; bin < whole; bin++) shares[first + bin] = toShare((curve[bin + 1] - curve[bin]) * perTick);
    for (let bin = whole, used = Math.min(bins, Math.ceil(wall)); bin < used; bin++) {
      const end = Math.min(bin + 1, wall);
      const inFlight = end > busySince ? end - Math.max(busySince, bin) : 0;
      shares[first + bin] = toShare(((curve[bin + 1] - curve[bin]) * perTick + inFlight) / (end - bin));
    }
    this.starts[info.rank] = process.timeOf(info.initLeft);
    this.walls[info.rank] = clock.wallSeconds;
    this.binSeconds[info.rank] = width * info.secondsPerTick;
  }

  private addThread({ file }: HostProcess, ref: number, shift: number): void {
    const { at } = thread;
    const ownShift = file.u8(ref, at.activityShape);
    const filled = Math.min(bins, file.u32(ref, at.activityShape) >>> 8);
    const start = file.bytes.byteOffset + ref * wordBytes + at.activity + (ownShift % 2) * bins * floatBytes;
    const values = new Float32Array(file.bytes.buffer, start, bins);
    const total = file.u64(ref, at.busyTicks);
    const step = Math.min(bins + 1, 2 ** (shift - ownShift)) | 0;
    const { curve } = this;
    for (let bin = 1, own = step; bin < curve.length; bin++, own += step)
      curve[bin] += own <= filled ? values[own - 1] : total;
  }

  /** `startedAt` is the earliest start of a rank. */
  finish(startedAt: number): Activity | null {
    const { starts, walls } = this;
    let span = 0;
    for (let rank = 0; rank < walls.length; rank++) {
      if (walls[rank] > 0) span = Math.max(span, starts[rank] - startedAt + walls[rank]);
    }
    if (!(span > 0 && Number.isFinite(span))) return null;
    let shares: Uint8Array | undefined;
    const resampled = (): Uint8Array => {
      for (let rank = 0; rank < walls.length; rank++) this.resample(rank, starts[rank] - startedAt, span / bins);
      return this.shares;
    };
    return {
      bins,
      binSeconds: span / bins,
      // Only the page and the JSON export read them.
      get shares(): Uint8Array {
        shares ??= resampled();
        return shares;
      },
    };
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
    const step = binSeconds / width;
    const offset = start / width;
    const count = bins;
    for (let bin = 0, sum = 0; bin < count; bin++) {
      sum += shares[first + bin];
      curve[bin + 1] = sum;
    }
    for (let bin = 0, from = 0, before = 0; bin < count; bin++) {
      const end = (bin + 1) * step - offset;
      const to = end < 0 ? 0 : Math.min(end, wall);
      const whole = to < count ? to | 0 : count - 1;
      const after = curve[whole] + (to - whole) * (curve[whole + 1] - curve[whole]);
      shares[first + bin] = to > from + 1e-9 ? (after - before) / (to - from) + 0.5 : noShare;
      from = to;
      before = after;
    }
  }
}

function toShare(fraction: number): number {
  return fraction > 0 ? (fraction < 1 ? (fraction * fullShare + 0.5) | 0 : fullShare) : 0;
}
