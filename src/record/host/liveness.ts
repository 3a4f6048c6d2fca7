/** Whether a process still runs, and when it was last known to be alive. */
import { hostname } from "node:os";
import { statusOf } from "../../system/processes.ts";
import { processConstants, processState } from "../layout/host.ts";
import { callback, thread } from "../layout/state.ts";
import type { Job } from "../storage/job.ts";
import type { HostFile, HostProcess } from "./host-file.ts";

const thisHost = hostname();
const beatSeconds = processConstants.heartbeatMilliseconds / 1000;
/** How late a heartbeat may be on a loaded host whose clock differs a little from ours. */
const graceSeconds = 5;
/** A heartbeat further in the future than this says nothing. */
const mostSkewSeconds = 600;

/** Whether the file is a copy of staged records that may have changed since. The copy made after the last rank is not. */
export function mayLag({ header }: HostFile): boolean {
  return Boolean(header?.staged && !header.finalCopy);
}

/** Seconds between the copies of a staged file; 0 where the file is up to date. */
export function copySeconds(file: HostFile): number {
  return mayLag(file) ? (file.header?.copyInterval ?? 0) / 1e9 : 0;
}

/** Whether the process recorded its own end. */
export function hasEnded({ info }: HostProcess): boolean {
  return info.state >= processState.finished;
}

/** The latest moment at which the process is known to have lived, in its own ticks. */
export function lastSign(process: HostProcess): number {
  const { file, info } = process;
  const { entered, left, polled } = thread.at;
  let last = Math.max(info.heartbeat, info.initEntered, info.initLeft, info.finalizeEntered, info.originTicks);
  for (const ref of process.refs(thread)) {
    last = Math.max(last, file.u64(ref, entered), file.u64(ref, left), file.u64(ref, polled));
  }
  return last;
}

/** The end of the process if it recorded one, else its last sign of life, or the job's end if that came right after. */
export function lastTicks(job: Job, process: HostProcess): number {
  const { info, file } = process;
  if (hasEnded(process) && (info.finalizeLeft || info.ended)) return info.finalizeLeft || info.ended;
  const last = lastSign(process);
  const gap = (job.launch?.endedAt ?? 0) - process.timeOf(last);
  // A staged copy knows nothing of the time after it was made.
  const livedOn = gap > 0 && gap <= beatSeconds && !mayLag(file);
  return livedOn ? last + gap / info.secondsPerTick : last;
}

/**
 * `stopped`: a signal or a debugger holds the process. `silent`: its heartbeat has ceased, but nothing shows that it has
 * ended, as with a suspended process on another host.
 */
export type Life = "running" | "stopped" | "silent" | "ended";

/** `now` is in seconds since 1970. */
export function lifeOf(job: Job, process: HostProcess, now = Date.now() / 1000): Life {
  if (job.files.packed || hasEnded(process) || process.file.header?.finalCopy) return "ended";
  const seen = process.timeOf(lastSign(process));
  const local = process.file.host === thisHost ? localState(process.info.pid) : "unknown";
  if (local === "gone" || seen > now + mostSkewSeconds) return "ended";
  // A command such as sbatch ends before its job does.
  const endedAt = job.launch?.endedAt ?? null;
  if (endedAt !== null && seen <= endedAt + beatSeconds) return "ended";
  // A tracer such as strace stops a process for moments only, in which it misses no heartbeat.
  if (local === "stopped" && now - seen > 2 * beatSeconds) return "stopped";
  return now - seen <= graceSeconds + 2 * copySeconds(process.file) ? "running" : "silent";
}

export function isAlive(job: Job, process: HostProcess, now?: number): boolean {
  return ["running", "stopped"].includes(lifeOf(job, process, now));
}

/** A pid that exists proves nothing, as it may have been reused. */
function localState(pid: number): "gone" | "stopped" | "unknown" {
  const state = statusOf(pid)?.state;
  if (state === undefined) return exists(pid) ? "unknown" : "gone";
  if (state === "Z" || state === "X") return "gone";
  return state === "T" || state === "t" ? "stopped" : "unknown";
}

/** Signal 0 sends nothing. It finds processes that /proc hides from other users. */
function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Whether the thread of a `thread` record is inside an MPI call. */
export function isInCall(file: HostFile, ref: number): boolean {
  const entered = file.exact(ref, thread.at.entered);
  const inside = entered > file.exact(ref, thread.at.left) && entered > file.exact(ref, thread.at.polled);
  return inside && file.i32(ref, thread.at.tid) !== 0;
}

/** Says whether a thread's present call is running a callback of the program, and in ticks when one last returned. */
export function callbackOf(process: HostProcess, ref: number): { running: boolean; returned: number } {
  const { file } = process;
  const own = process.refs(callback).find((one) => file.u32(one, callback.at.thread) === ref);
  if (own === undefined) return { running: false, returned: 0 };
  const running = file.exact(own, callback.at.call) === file.exact(ref, thread.at.entered);
  return { running, returned: file.u64(own, callback.at.returned) };
}
