/**
 * What is measured once for each rank. To add a metric, add a row here, and say in `record/profile/ranks.ts` how it is
 * read. The `ranks` table of the model and of every export then has a column for it, and other sources leave it unknown.
 */

export interface Metric {
  readonly unit: "seconds" | "bytes" | "count";
  /** Its description in the schemas of the exports. */
  readonly about: string;
  /** It accumulates over the whole run, so it is unknown in a profile that is narrowed to a region. */
  readonly wholeRun?: true;
}

export const rankMetrics = {
  pausedSeconds: { unit: "seconds", about: "The part of the wall time in which recording was paused" },
  initSeconds: { unit: "seconds", about: "Time in MPI_Init", wholeRun: true },
  finalizeSeconds: { unit: "seconds", about: "Time in MPI_Finalize", wholeRun: true },
  cpuSeconds: { unit: "seconds", about: "User and system time of all threads", wholeRun: true },
  peakBytes: { unit: "bytes", about: "Peak resident memory" },
  probeSeconds: { unit: "seconds", about: "An estimate of the time that the probe added", wholeRun: true },
  probeBytes: { unit: "bytes", about: "Memory that the probe held" },
  threads: { unit: "count", about: "The most threads that used MPI at once" },
} as const satisfies Record<string, Metric>;

export type RankMetric = keyof typeof rankMetrics;

/** Gives an object with one entry for each metric, in their order. */
export function forEachMetric<Value>(make: (name: RankMetric, metric: Metric) => Value): Record<RankMetric, Value> {
  const values = {} as Record<RankMetric, Value>;
  for (const name of Object.keys(rankMetrics) as RankMetric[]) values[name] = make(name, rankMetrics[name]);
  return values;
}
