/** What follows a thread's last item: what its records in the host file say that it was doing. */
import { none, type Stop } from "../../model/trace.ts";
import type { HostFile } from "../host-file.ts";
import { thread } from "../layout/state.ts";
import { traceBlock, traceConstants } from "../layout/trace.ts";
import { isInCall } from "../liveness.ts";
import { type HostClock, secondsAt } from "./clocks.ts";
import type { Meanings } from "./meanings.ts";

/** Times are the trace's. */
export interface Ending {
  readonly polls: {
    readonly start: number;
    readonly end: number;
    readonly cells: readonly { readonly ordinal: number; readonly count: number; readonly seconds: number }[];
  } | null;
  readonly unfinished: { readonly start: number; readonly path: number } | null;
  readonly stop: Stop | null;
}

export function openPolls(file: HostFile, block: number, clock: HostClock): Ending["polls"] {
  const { at } = traceBlock;
  const length = Math.min(traceConstants.pollCells, file.u32(block, at.pollCells));
  if (length === 0) return null;
  const start = secondsAt(clock, file.u64(block, at.pollsEntered));
  return {
    start,
    end: Math.max(start, secondsAt(clock, file.u64(block, at.pollsLeft))),
    cells: Array.from({ length }, (_, slot) => ({
      ordinal: file.u32(block, at.pollOrdinal + 4 * slot),
      count: file.u64(block, at.pollCount + 8 * slot),
      seconds: file.u64(block, at.pollTicks + 8 * slot) * clock.secondsPerTick,
    })),
  };
}

export function unfinishedCall(
  file: HostFile,
  ref: number,
  clock: HostClock,
  meanings: Meanings,
): Ending["unfinished"] {
  const called = isInCall(file, ref) ? meanings.path(file.u32(ref, thread.at.path)) : none;
  if (called === none || meanings.roleAt(called)?.kind === "lifecycle") return null;
  return { start: secondsAt(clock, file.u64(ref, thread.at.entered)), path: called };
}
