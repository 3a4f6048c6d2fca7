import type { TraceSummary } from "../trace/result.ts";

/** Whether a replay saw all the waiting of its run. If not, the profile's waiting has to be estimated. */
export function coversRun({ stop, untracedRanks, doubtful }: TraceSummary): boolean {
  return stop === null && untracedRanks === 0 && !doubtful;
}
