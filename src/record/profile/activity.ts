/** The profile's `activity`. Each rank records its time in MPI on bins of its own; this brings them onto one time axis. */
import { fullShare, noShare, type Profile } from "../../model/profile.ts";
import type { DecodedRank, RankThread } from "../decode/rank.ts";
import type { HostFile } from "../host/host-file.ts";
import { activityConstants, thread } from "../layout/state.ts";
import { wordBytes } from "../layout/struct.ts";
import type { TableReader } from "./table-reader.ts";

const { bins } = activityConstants;

/** Where a rank's own bins lie. `start` is in seconds since 1970. */
interface Axis {
  readonly start: number;
  readonly wallSeconds: number;
  readonly binSeconds: number;
}

export class ActivityReader implements TableReader {
  /** On each rank's own bins, until `finish`. */
  private readonly shares: Uint8Array;
  private readonly axes: (Axis | null)[];
  /** For the rank in hand: the time in MPI from its start to the start of each bin. */
  private readonly curve = new Float64Array(bins + 1);
  private startedAt = Number.POSITIVE_INFINITY;

  constructor(ranks: number) {
    this.shares = new Uint8Array(ranks * bins).fill(noShare);
    this.axes = new Array(ranks).fill(null);
  }

  add({ rank, process, info, threads, endTicks, busySince, wallSeconds }: DecodedRank): void {
    const { curve, shares } = this;
    const start = process.timeOf(info.initLeft);
    this.startedAt = Math.min(this.startedAt, start);
    if (endTicks <= info.initLeft) return;
    const leastShift = Math.max(0, Math.ceil(Math.log2((endTicks - info.initLeft) / bins)));
    const shift = threads.reduce((most, { record }) => Math.max(most, record.activityShape % 256), leastShift);
    curve.fill(0);
    for (const own of threads) this.addThread(process.file, own, shift);
    const width = 2 ** shift;
    const [wall, busy] = [(endTicks - info.initLeft) / width, (busySince - info.initLeft) / width];
    for (let bin = 0; bin < bins; bin++) {
      const end = Math.min(bin + 1, wall);
      const inProgress = end > busy ? end - Math.max(busy, bin) : 0;
      const share = bin < wall ? ((curve[bin + 1] - curve[bin]) / width + inProgress) / (end - bin) : 0;
      shares[rank * bins + bin] = share > 0 ? Math.min(1, share) * fullShare + 0.5 : 0;
    }
    this.axes[rank] = { start, wallSeconds, binSeconds: width * info.secondsPerTick };
  }

  finish(): Partial<Profile> {
    const { axes, startedAt } = this;
    const span = axes.reduce((most, axis) => Math.max(most, axis ? axis.start - startedAt + axis.wallSeconds : 0), 0);
    if (!(span > 0 && Number.isFinite(span))) return {};
    for (const [rank, axis] of axes.entries()) if (axis) this.resample(rank * bins, axis, span / bins);
    return { activity: { bins, binSeconds: span / bins, shares: this.shares } };
  }

  /** Adds a thread to the curve, whose bins are 2^shift ticks wide. See `activityShape` in the layout. */
  private addThread({ bytes }: HostFile, { ref, record }: RankThread, shift: number): void {
    const ownShift = record.activityShape % 256;
    const filled = Math.min(bins, Math.floor(record.activityShape / 256));
    const halves = new Float32Array(bytes.buffer, bytes.byteOffset + ref * wordBytes + thread.at.activity, 2 * bins);
    const before = (ownShift % 2) * bins - 1;
    const step = Math.min(bins + 1, 2 ** (shift - ownShift)) | 0;
    for (let bin = 1, own = step; bin <= bins; bin++, own += step) {
      this.curve[bin] += own <= filled ? halves[before + own] : record.busyTicks;
    }
  }

  /** Replaces the shares from `first` on by their means over the job's bins. Positions here are in the rank's own bins. */
  private resample(first: number, axis: Axis, binSeconds: number): void {
    const { curve, shares } = this;
    const wall = Math.min(bins, axis.wallSeconds / axis.binSeconds);
    const step = binSeconds / axis.binSeconds;
    const offset = (axis.start - this.startedAt) / axis.binSeconds;
    for (let bin = 0; bin < bins; bin++) curve[bin + 1] = curve[bin] + shares[first + bin];
    for (let bin = 0, from = 0, before = 0; bin < bins; bin++) {
      const to = Math.max(0, Math.min((bin + 1) * step - offset, wall));
      const whole = Math.min(bins - 1, to | 0);
      const after = curve[whole] + (to - whole) * (curve[whole + 1] - curve[whole]);
      shares[first + bin] = to > from + 1e-9 ? (after - before) / (to - from) + 0.5 : noShare;
      from = to;
      before = after;
    }
  }
}
