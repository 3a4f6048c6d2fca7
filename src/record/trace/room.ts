/** A replay holds all ranks at once, and Node.js ends a process whose heap is full. */
import { getHeapStatistics } from "node:v8";
import { counted, formatBytes } from "../../analysis/units.ts";
import type { Note, Profile } from "../../model/profile.ts";

/** Bytes of the heap. A rank has about one cell for each of its call paths, and four for each peer. */
const bytesPer = { rank: 12_000, cell: 150 } as const;
/** The collector needs the rest. */
const usableShare = 0.75;

/** Says so if the run's trace cannot be replayed in this process. */
export function lackOfRoom({ run, pathRanks, peers }: Profile): Note | null {
  const cells = (pathRanks?.length ?? 0) + 4 * (peers?.length ?? 0);
  const { heap_size_limit: limit, used_heap_size: used } = getHeapStatistics();
  const needed = (used + bytesPer.rank * run.ranks + bytesPer.cell * cells) / usableShare;
  if (needed <= limit) return null;
  return {
    kind: "trace-too-large",
    message:
      `The trace of ${counted(run.ranks, "rank")} is left out: replaying it takes a heap of about ${formatBytes(needed)}, and Node.js has ${formatBytes(limit)}. ` +
      `Set NODE_OPTIONS=--max-old-space-size=${1024 * Math.ceil(needed / 2 ** 30)} to use it.`,
  };
}
