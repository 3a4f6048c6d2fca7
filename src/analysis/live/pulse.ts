/**
 * A pulse is what `top` shows of a job: what it has been doing lately, as the difference between two of its profiles.
 */
import { fullShare, noShare, type Profile, type RunStatus } from "../../model/profile.ts";
import { type CodePulse, codePulses, type PlaceTotals, placeTotalsOf, type SitePulse, sitePulses } from "./places.ts";

/** Rates are sums over ranks. Values are NaN where no time has passed. */
export interface Pulse {
  readonly status: RunStatus;
  readonly command: string | null;
  readonly hosts: number;
  readonly wallSeconds: number;
  readonly dataAgeSeconds: number | null;
  /** The latest period that the values cover; `null` if they cover the whole run. */
  readonly windowSeconds: number | null;
  readonly mpiShare: number;
  readonly callsPerSecond: number;
  /** Messages only: file reads and writes are in `fileBytesPerSecond`. */
  readonly sentBytesPerSecond: number;
  readonly receivedBytesPerSecond: number;
  readonly fileBytesPerSecond: number;
  /** For each rank, its share in MPI. */
  readonly rankShares: Float32Array;
  /** The mean share in MPI in equal periods from the start of the run. */
  readonly course: readonly number[];
  /** Busiest first. */
  readonly sites: readonly SitePulse[];
  /** The costliest code outside MPI, costliest first. It is empty without samples. */
  readonly compute: readonly CodePulse[];
}

/** The running totals that a pulse is the difference of. Small enough to keep a few. */
export interface Totals {
  readonly wallSeconds: Float64Array;
  readonly mpiSeconds: Float64Array;
  readonly sums: Readonly<Record<"calls" | "sent" | "received" | "file", number>>;
  readonly places: PlaceTotals;
}

export function totalsOf(profile: Profile): Totals {
  const { ranks, paths, functions } = profile;
  const sums = { calls: 0, sent: 0, received: 0, file: 0 };
  for (const path of paths ?? []) {
    const { kind } = functions[path.function];
    if (kind === "lifecycle") continue;
    sums.calls += path.count;
    if (kind === "file") sums.file += path.sentBytes + path.receivedBytes;
    else {
      sums.sent += path.sentBytes;
      sums.received += path.receivedBytes;
    }
  }
  return {
    wallSeconds: ranks.wallSeconds.slice(),
    mpiSeconds: ranks.mpiSeconds.slice(),
    sums,
    places: placeTotalsOf(profile),
  };
}

/** `now` are the totals of `profile`. Without `before`, the pulse is that of the whole run. */
export function pulseOf(profile: Profile, now: Totals, before?: Totals): Pulse {
  const rankShares = new Float32Array(now.wallSeconds.length).fill(Number.NaN);
  const passedByRank = new Float64Array(rankShares.length);
  let [wall, mpi, active] = [0, 0, 0];
  for (let rank = 0; rank < rankShares.length; rank++) {
    const passed = now.wallSeconds[rank] - (before?.wallSeconds[rank] || 0);
    if (!(passed > 0)) continue;
    const inside = Math.max(0, Math.min(passed, now.mpiSeconds[rank] - (before?.mpiSeconds[rank] || 0)));
    rankShares[rank] = inside / passed;
    passedByRank[rank] = passed;
    wall += passed;
    mpi += inside;
    active++;
  }
  if (before && active === 0) return pulseOf(profile, now);
  const seconds = wall / active;
  const rate = (later: number, earlier = 0): number => Math.max(0, later - earlier) / seconds;
  const { status, command, dataAgeSeconds } = profile.run;
  return {
    status,
    command,
    hosts: profile.hosts.length,
    wallSeconds: now.wallSeconds.reduce((most, time) => Math.max(most, time || 0), 0),
    dataAgeSeconds,
    windowSeconds: before ? seconds : null,
    mpiShare: mpi / wall,
    callsPerSecond: rate(now.sums.calls, before?.sums.calls),
    sentBytesPerSecond: rate(now.sums.sent, before?.sums.sent),
    receivedBytesPerSecond: rate(now.sums.received, before?.sums.received),
    fileBytesPerSecond: rate(now.sums.file, before?.sums.file),
    rankShares,
    course: courseOf(profile),
    sites: sitePulses(profile, passedByRank, now.places, before?.places),
    compute: codePulses(profile, passedByRank, now.places, before?.places),
  };
}

function courseOf({ activity }: Profile): number[] {
  if (!activity) return [];
  const { bins, shares } = activity;
  const [sums, counts] = [new Float64Array(bins), new Float64Array(bins)];
  for (let start = 0; start < shares.length; start += bins) {
    for (let bin = 0; bin < bins; bin++) {
      if (shares[start + bin] === noShare) continue;
      sums[bin] += shares[start + bin] / fullShare;
      counts[bin]++;
    }
  }
  return Array.from(sums, (sum, bin) => sum / counts[bin]).slice(0, counts.findLastIndex((count) => count > 0) + 1);
}

/** Keeps just enough earlier totals to always have one from about a window ago. */
export class TotalsHistory {
  private kept: { readonly at: number; readonly totals: Totals }[] = [];
  /**
   * The longest window that was asked for so far. It never shrinks, since the age of staged counters rises and falls
   * with each copy.
   */
  private window = 0;

  /** Adds the totals read at `at`, and gives those to compare them with. All times are in seconds. */
  add(at: number, totals: Totals, leastWindow: number): Totals | undefined {
    this.window = Math.max(this.window, leastWindow);
    const { window } = this;
    const start = this.kept.findLastIndex((earlier) => earlier.at <= at - window);
    this.kept = this.kept.slice(Math.max(0, start));
    const before = this.kept[0]?.totals;
    if (!before || at - this.kept[this.kept.length - 1].at >= window / 4) this.kept.push({ at, totals });
    return before;
  }
}
