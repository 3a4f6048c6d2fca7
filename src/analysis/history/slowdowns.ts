/**
 * Finds lasting slowdowns in a series of wall times, and tells them from noise.
 *
 * The series is cut where its mean changes by more than its noise explains, and each part is cut again in the same way.
 * Times are taken as logarithms, so that noise and changes are shares of the time. For example, in
 *
 *     10.1  9.8  14.9  10.2  9.9  10.0  11.3  11.0  11.2
 *
 * 14.9 is a spike, since no three runs in a row are that slow, and is levelled. The best cut is then before 11.3. The
 * means differ by 11% there, which is seven times what this much noise gives. The last runs are still slow, so that is
 * a slowdown.
 */
import { meanOf, medianOf } from "../spread.ts";

/** Indices into the series. The runs from `from` to `at` are at the old level, and those from `at` to `until` at the new. */
export interface Slowdown {
  readonly from: number;
  readonly at: number;
  readonly until: number;
  /** Geometric means, without spikes. */
  readonly beforeSeconds: number;
  readonly afterSeconds: number;
}

/** A level needs this many runs. */
export const leastRuns = 3;
const leastChange = Math.log(1.05);
/**
 * The standard errors by which two levels must differ. Chance has more ways to give a change that is `small`. A change
 * is `doubtful` if it comes after fewer than `earlyRuns` runs, or in a series that is plainly noisier than usual.
 */
const leastScores = { usual: 3, doubtful: 3.8, small: 5 };
const earlyRuns = 5;
/** In standard deviations of the noise. */
const spikeHeight = 5;
/** A few runs can look steady by chance, so their noise is pooled with that of `runs` runs on a usual machine. */
const usualNoise = { deviation: 0.03, runs: 4 };

/** The standard deviation of the noise, from a sum of squares with that many degrees of freedom. */
function pooledNoise(squares: number, freedom: number): number {
  return Math.sqrt((squares + usualNoise.runs * usualNoise.deviation ** 2) / (freedom + usualNoise.runs));
}

/** From the steps between successive runs, of which spikes and changes of level disturb only a few. */
function roughNoise(logs: Float64Array): number {
  const steps = logs.subarray(1).map((value, run) => Math.abs(value - logs[run]));
  // The median step of normal noise is 0.954 of its standard deviation.
  return pooledNoise(steps.length * (medianOf(steps) / 0.954) ** 2, steps.length);
}

/** Lowers each run that is far slower than any `leastRuns` runs in a row that include it. */
function withoutSpikes(logs: Float64Array, noise: number): Float64Array {
  const floors = logs.subarray(leastRuns - 1).map((_, first) => Math.min(...logs.subarray(first, first + leastRuns)));
  return logs.map((value, run) => {
    const floor = Math.max(...floors.subarray(Math.max(0, run - leastRuns + 1), run + 1));
    return value - floor > spikeHeight * noise ? floor + noise : value;
  });
}

/** The place at which two levels fit best, or `null` if they do not differ by more than noise. */
function bestCut(logs: Float64Array, noise: number): number | null {
  const { length } = logs;
  const mean = meanOf(logs);
  let best = { at: 0, change: 0, explained: 0 };
  let [sum, squares] = [0, 0];
  for (let at = 1; at <= length; at++) {
    sum += logs[at - 1] - mean;
    squares += (logs[at - 1] - mean) ** 2;
    if (at < leastRuns || length - at < leastRuns) continue;
    const change = (sum * length) / (at * (length - at));
    if (change * sum > best.explained) best = { at, change, explained: change * sum };
  }
  // What is left of the squares may hold further changes of level, which must not hide this one.
  const left = Math.min(squares - best.explained, (length - 2) * (2 * noise) ** 2);
  const deviation = pooledNoise(left, length - 2);
  const score = Math.sqrt(best.explained) / deviation;
  const isDoubtful = best.at < earlyRuns || deviation > 1.5 * usualNoise.deviation;
  const kind = Math.abs(best.change) < leastChange ? "small" : isDoubtful ? "doubtful" : "usual";
  return score >= leastScores[kind] ? best.at : null;
}

/** The first run of each level, and the length of the series. */
function levelStarts(logs: Float64Array, noise: number): number[] {
  const starts = [0, logs.length];
  for (let part = 0; part + 1 < starts.length; ) {
    const cut = bestCut(logs.subarray(starts[part], starts[part + 1]), noise);
    if (cut === null) part++;
    else starts.splice(part + 1, 0, starts[part] + cut);
  }
  return starts;
}

/** The rises of at least 5% that no later run has undone, earliest first. Times must be above 0. */
export function slowdownsOf(wallSeconds: ArrayLike<number>): Slowdown[] {
  if (wallSeconds.length < 2 * leastRuns) return [];
  const measured = Float64Array.from(wallSeconds).map(Math.log);
  const noise = roughNoise(measured);
  const negated = (values: Float64Array): Float64Array => values.map((value) => -value);
  const logs = negated(withoutSpikes(negated(withoutSpikes(measured, noise)), noise));
  const starts = levelStarts(logs, noise);
  const levels = starts.slice(1).map((until, level) => meanOf(logs.subarray(starts[level], until)));
  const fastestOfLatest = Math.min(...measured.subarray(-leastRuns));
  const found: Slowdown[] = [];
  for (let level = levels.length - 1, lowest = Number.POSITIVE_INFINITY; level > 0; level--) {
    const [before, after] = [levels[level - 1], levels[level]];
    lowest = Math.min(lowest, after);
    // A latest run that is clearly nearer to the old level than to the new shows that the slowdown is over, or not yet lasting.
    const isStillSlow = fastestOfLatest > (before + lowest) / 2 - 1.5 * noise;
    if (lowest - before < leastChange || !isStillSlow) continue;
    const [from, at, until] = starts.slice(level - 1, level + 2);
    found.unshift({ from, at, until, beforeSeconds: Math.exp(before), afterSeconds: Math.exp(after) });
  }
  return found;
}
