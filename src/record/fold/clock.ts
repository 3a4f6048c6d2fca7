/** A rank's wall time, and the part of it in MPI. */
import type { Job } from "../find/folder.ts";
import type { HostProcess } from "../host/host-file.ts";
import { isInCall, lastTicks } from "../host/liveness.ts";
import { processConstants, processFlag, processRecord } from "../layout/host.ts";
import { thread } from "../layout/state.ts";

export interface RankClock {
  /** The end of the wall time, which starts at `initLeft`. */
  readonly endTicks: number;
  /** Since when some thread has been in a call whose time `busyTicks` lacks; `endTicks` if none is. */
  readonly busySince: number;
  readonly wallSeconds: number;
  readonly mpiSeconds: number;
  /** Calls that have not returned, each with the ref of its path. */
  readonly inFlight: readonly { readonly path: number; readonly seconds: number }[];
  readonly lastTicks: number;
}

export function clockOf(job: Job, process: HostProcess): RankClock {
  const { file, info } = process;
  const last = lastTicks(job, process);
  const endTicks = Math.max(info.initLeft, info.finalizeEntered || last);
  const inFlight: { path: number; seconds: number }[] = [];
  let busyTicks = 0;
  let busySince = endTicks;
  for (const ref of process.refs(thread)) {
    busyTicks += file.u64(ref, thread.at.busyTicks);
    // A paused or excluded call has no path.
    if (file.u32(ref, thread.at.path) === 0 || !isInCall(file, ref)) continue;
    const entered = file.u64(ref, thread.at.entered);
    inFlight.push({ path: file.u32(ref, thread.at.path), seconds: Math.max(0, last - entered) * info.secondsPerTick });
    busySince = Math.min(busySince, entered);
  }
  if (info.flags & processFlag.threadMultiple) busySince = Math.max(busySince, countedUpTo(process));
  busySince = Math.min(endTicks, Math.max(busySince, info.initLeft));
  const wallTicks = endTicks - info.initLeft;
  return {
    endTicks,
    busySince,
    wallSeconds: wallTicks * info.secondsPerTick,
    mpiSeconds: Math.min(wallTicks, busyTicks + endTicks - busySince) * info.secondsPerTick,
    inFlight,
    lastTicks: last,
  };
}

/** Threads that returned have already counted the time during which their calls overlapped with those in flight. */
function countedUpTo({ file, ref, info }: HostProcess): number {
  return info.originTicks + Number(file.exact(ref, processRecord.at.inside) >> BigInt(processConstants.insideBits));
}
