/** A thread's MPI timers and message events as calls, peers, sizes and counters. */

import { sumOf } from "../../model/lists.ts";
import { classOf } from "../reading/bytes.ts";
import type { Draft } from "../reading/draft.ts";
import type { Callee, EventLine, Thread, TimerLine } from "./thread.ts";

/** In microseconds. */
export interface MpiTime {
  mpi: number;
  init: number;
  finalize: number;
  finalized: boolean;
  /** TAU timed a barrier of its own inside collectives. */
  synchronised: boolean;
}

/** Microseconds in a second. */
export const microseconds = 1e6;

const isCall = ({ timer }: TimerLine): boolean => timer.callee !== null && !timer.isPath;
const inChildren = (line: TimerLine): number => Math.max(0, line.inclusive - line.exclusive);

/** The calls made from inside other MPI calls, as by an I/O library at Finalize; `null` without call paths to tell. */
function nestedCalls(timers: readonly TimerLine[]): Map<Callee, { calls: number; inclusive: number }> | null {
  if (!timers.some(({ timer }) => timer.isPath && timer.callee)) return null;
  const nested = new Map<Callee, { calls: number; inclusive: number }>();
  for (const { timer, calls, inclusive } of timers) {
    if (!timer.insideMpi || !timer.callee) continue;
    const sum = nested.get(timer.callee) ?? { calls: 0, inclusive: 0 };
    nested.set(timer.callee, { calls: sum.calls + calls, inclusive: sum.inclusive + inclusive });
  }
  return nested;
}

/** For a profile without call paths: the least time that other MPI calls must have taken inside Init and Finalize. */
function mpiInsideLifecycle(timers: readonly TimerLine[]): number {
  const inside = sumOf(timers, (line) => (line.timer.callee?.kind === "lifecycle" ? inChildren(line) : 0));
  const others = sumOf(timers, (line) => (line.timer.kind === "user" && line.inclusive <= inside ? line.exclusive : 0));
  return Math.max(0, inside - others);
}

/** Adds the thread's rows of `calls`, and leaves their numbers in `rows` by function. */
function addTimers(draft: Draft, { rank, timers }: Thread, rows: Map<Callee, number>): MpiTime {
  const nested = nestedCalls(timers);
  const syncTime = sumOf(timers, ({ timer, exclusive }) => (timer.kind === "sync" && !timer.isPath ? exclusive : 0));
  const aroundSync = (line: TimerLine): number =>
    isCall(line) && line.timer.callee?.kind === "collective" ? inChildren(line) : 0;
  const syncShare = syncTime > 0 ? Math.min(1, syncTime / sumOf(timers, aroundSync)) : 0;
  const time = { mpi: 0, init: Number.NaN, finalize: Number.NaN, finalized: false, synchronised: syncTime > 0 };
  for (const line of timers) {
    const { callee, isPath } = line.timer;
    if (!callee || isPath) continue;
    const inner = nested?.get(callee);
    const count = line.calls - (inner?.calls ?? 0);
    const wait = syncShare * aroundSync(line);
    const own = nested ? Math.max(0, line.inclusive - (inner?.inclusive ?? 0)) : line.exclusive + wait;
    if (count <= 0 && (inner || own === 0)) continue;
    rows.set(callee, addCall(draft, rank, callee, count, own, wait > 0 ? Math.min(wait, own) : Number.NaN));
    if (callee.kind !== "lifecycle") time.mpi += own;
    else if (callee.name.startsWith("MPI_Init")) time.init = line.inclusive;
    else if (callee.name === "MPI_Finalize") [time.finalize, time.finalized] = [line.inclusive, true];
  }
  if (!nested) time.mpi = Math.max(0, time.mpi - mpiInsideLifecycle(timers));
  return time;
}

/** Fills the columns by name, which is several times faster than `add`; this runs for each line of each file. */
function addCall(draft: Draft, rank: number, callee: Callee, count: number, time: number, wait: number): number {
  const row = draft.calls.append();
  const calls = draft.calls.columns;
  calls.rank[row] = rank;
  calls.function[row] = callee.id;
  calls.count[row] = count;
  calls.seconds[row] = time / microseconds;
  calls.waitSeconds[row] = wait / microseconds;
  calls.sentBytes[row] = callee.unmeasured.sentBytes;
  calls.receivedBytes[row] = callee.unmeasured.receivedBytes;
  calls.minSeconds[row] = calls.maxSeconds[row] = calls.waitCount[row] = Number.NaN;
  return row;
}

function addEvent(draft: Draft, rank: number, line: EventLine, rows: ReadonlyMap<Callee, number>): void {
  const { event, samples: count, mean } = line;
  if (event.kind === "repeat" || count === 0) return;
  if (event.kind === "counter") {
    const sum = event.level ? Number.NaN : Number((count * mean).toPrecision(15));
    draft.counters.add({ rank, name: event.name, total: count === 1 ? mean : sum, max: line.max });
    return;
  }
  // TAU multiplies in 32 bits, so a message of 2 GiB or more can have a negative size.
  const bytes = line.min < 0 ? Number.NaN : Math.round(count * mean);
  if (event.kind === "sentTo") {
    draft.expectRanks(event.peer + 1);
    draft.peers.add({ rank, peer: event.peer, sentCount: count, sentBytes: bytes });
    return;
  }
  const row = rows.get(event.callee);
  if (row === undefined || Number.isNaN(bytes)) return;
  const { sentBytes, receivedBytes } = draft.calls.columns;
  if (event.kind === "collective") {
    for (const { name } of rows.keys()) if (name === event.rival) return;
    ({ sentBytes: sentBytes[row], receivedBytes: receivedBytes[row] } = event.callee.bytes(bytes));
  } else {
    const column = event.kind === "sent" ? sentBytes : receivedBytes;
    column[row] = (column[row] || 0) + bytes;
  }
  const [firstClass, lastClass] = [classOf(line.min), classOf(Math.max(line.min, line.max))];
  draft.sizes.add({ rank, function: event.callee.id, firstClass, lastClass, count });
}

export function addCalls(draft: Draft, thread: Thread): MpiTime {
  const rows = new Map<Callee, number>();
  const time = addTimers(draft, thread, rows);
  for (const line of thread.events) addEvent(draft, thread.rank, line, rows);
  return time;
}
