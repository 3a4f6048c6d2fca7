/** What follows a thread's last item: what its records in the host file say that it was doing. */
import type { Stop } from "../../model/trace.ts";
import type { HostFile } from "../host/host-file.ts";
import { traceBlock, traceConstants } from "../layout/trace.ts";

/** Times are the host's ticks. */
export interface Ending {
  readonly polls: {
    readonly entered: number;
    readonly left: number;
    readonly counters: readonly { readonly ordinal: number; readonly count: number; readonly ticks: number }[];
  } | null;
  readonly unfinished: { readonly entered: number; readonly path: number } | null;
  readonly stop: { readonly at: number; readonly reason: Stop["reason"] } | null;
}

export const plainEnding: Ending = { polls: null, unfinished: null, stop: null };

export function openPolls(file: HostFile, block: number): Ending["polls"] {
  const { at } = traceBlock;
  const length = Math.min(traceConstants.pollCounters, file.u32(block, at.pollCounters));
  if (length === 0) return null;
  const entered = file.u64(block, at.pollsEntered);
  return {
    entered,
    left: Math.max(entered, file.u64(block, at.pollsLeft)),
    counters: Array.from({ length }, (_, slot) => ({
      ordinal: file.u32(block, at.pollOrdinal + 4 * slot),
      count: file.u64(block, at.pollCount + 8 * slot),
      ticks: file.u64(block, at.pollTicks + 8 * slot),
    })),
  };
}
