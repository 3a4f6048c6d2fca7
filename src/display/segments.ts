/** The parts into which bars divide time. Every chart uses these, so that a colour means the same everywhere. */

import type { MeanTimes } from "../analysis/views/rank-times.ts";
import type { MaybeNumber } from "../model/units.ts";
import type { Colour, Segment } from "./table.ts";
import type { TermName } from "./terms.ts";

/**
 * The parts of a bar for the time of a rank. What remains beside computing and MPI was paused. As in the bar of the whole
 * run, time queued for a CPU is taken out of all other parts.
 */
export function timeSegments(times: MeanTimes): Segment[] {
  const { total, computing, mpi, waiting, file } = times;
  const [blocked, idle, queued, overhead] = [times.blocked, times.idle, times.queued, times.overhead].map(
    (part) => part || 0,
  );
  const queuedInMpi = Math.min(times.queuedInMpi, mpi) || 0;
  const onCpu = 1 - (queuedInMpi / mpi || 0);
  const paused = total - (computing || 0) - (mpi || 0);
  return [
    ["computing", Math.max(0, computing - blocked - idle - queued - overhead)],
    ["blocked", blocked],
    ["idle", idle],
    ["queued", queued + queuedInMpi],
    ["overhead", overhead],
    ...mpiSegments(mpi * onCpu, waiting * onCpu, file * onCpu),
    ["paused", paused > 1e-6 * total ? paused : 0],
  ];
}

/** The parts of a bar for time in MPI. `fileSeconds` may include the waiting, as it does for an MPI-IO call. */
export function mpiSegments(seconds: MaybeNumber, waitSeconds: MaybeNumber, fileSeconds: MaybeNumber): Segment[] {
  const busy = (seconds || 0) - (waitSeconds || 0);
  const file = Math.min(busy, fileSeconds || 0);
  return [
    ["waiting", waitSeconds],
    ["moving", busy - file],
    ["file", file],
  ];
}

const colourTerms: Partial<Record<Colour, TermName>> = {
  computing: "Computing",
  blocked: "Blocked",
  idle: "Idle",
  queued: "Queued",
  overhead: "Profiler overhead",
  waiting: "Waiting",
  file: "File I/O",
  paused: "Paused",
};

/** The parts of a bar that are not empty, with their names. Where waiting is unknown, blue is all the time in MPI. */
export function namedSegments(segments: readonly Segment[]): { colour: Colour; term: TermName; seconds: number }[] {
  const knowsWaiting = segments.some(([colour, seconds]) => colour === "waiting" && Number.isFinite(seconds));
  return segments.flatMap(([colour, seconds]) =>
    seconds && seconds > 1e-12
      ? { colour, term: colourTerms[colour] ?? (knowsWaiting ? "Moving data" : "In MPI"), seconds }
      : [],
  );
}
