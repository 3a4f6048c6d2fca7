/** A replay holds all ranks at once, and Node.js ends a process whose heap is full. */
import { getHeapStatistics } from "node:v8";
import type { Note, Profile } from "../model/profile.ts";
import { counted, formatBytes } from "../model/units.ts";

/** Bytes of the heap. A rank may have a message in flight to each of its peers, and wait for all of them in one call. */
const bytesPer = { rank: 3500, peer: 600 } as const;
/** The garbage collector needs the rest. */
const usableShare = 0.75;

/** Says so if the run's trace cannot be replayed in this process. */
export function lackOfMemory({ run, peers }: Profile): Note | null {
  const { heap_size_limit: limit, used_heap_size: used } = getHeapStatistics();
  const needed = (used + bytesPer.rank * run.ranks + bytesPer.peer * (peers?.length ?? 0)) / usableShare;
  if (needed <= limit) return null;
  return {
    kind: "trace-too-large",
    message:
      `The trace of ${counted(run.ranks, "rank")} is left out: analysing it needs about ${formatBytes(needed)} of memory, and Node.js may use only ${formatBytes(limit)}. ` +
      `Set NODE_OPTIONS=--max-old-space-size=${1024 * Math.ceil(needed / 2 ** 30)} to use it.`,
  };
}
