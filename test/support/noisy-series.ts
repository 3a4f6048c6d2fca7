/** Made-up series of wall times, and how well slowdowns are found in them. */
import { slowdownsOf } from "../../src/analysis/history/slowdowns.ts";

/** Gives a function that makes `length` times around `level`, with normal noise of that share. */
export function noisy(seed: number): (length: number, level: number, noise?: number) => number[] {
  let state = seed;
  const uniform = (): number => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const normal = (): number => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return (length, level, noise = 0.03) => Array.from({ length }, () => level * (1 + noise * normal()));
}

/**
 * Over `trials` series of `before` steady runs and `after` more: the share in which a slowdown of 10% at the first of
 * those is found, and placed within three runs; and the share in which one is reported although nothing changed.
 */
export function detectionRates(before: number, after: number, trials: number, noise = 0.03) {
  const series = noisy(1000 * before + after);
  let [found, falseAlarms] = [0, 0];
  for (let trial = 0; trial < trials; trial++) {
    const slowdowns = slowdownsOf([...series(before, 100, noise), ...series(after, 110, noise)]);
    if (slowdowns.some(({ at }) => Math.abs(at - before) <= 3)) found++;
    if (slowdownsOf(series(before + after, 100, noise)).length > 0) falseAlarms++;
  }
  return { found: found / trials, falseAlarms: falseAlarms / trials };
}
