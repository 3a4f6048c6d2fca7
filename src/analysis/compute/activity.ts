/** What threads do outside MPI besides computing. */
import { sumOf } from "../../model/lists.ts";
import type { Profile } from "../../model/profile.ts";
import type { Samples, Stack } from "../../model/samples.ts";
import { known } from "../../model/table.ts";
import { isGpuDriver } from "../origins.ts";
import type { TimeSplit } from "../results.ts";
import type { SampleActivity } from "./results.ts";

export function activityOf({ state, mainThread, frames }: Stack): SampleActivity | "idle" {
  // Helper threads sleep for most of a run, and hold nobody up by it.
  if (state === "idle" || (state === "blocked" && !mainThread)) return "idle";
  if (frames.some(isGpuDriver)) return "gpu";
  return state === "blocked" ? "blocked" : "computing";
}

type OtherTime = Pick<
  TimeSplit,
  "blockedSeconds" | "gpuSeconds" | "idleSeconds" | "queuedSeconds" | "probeSeconds" | "queuedInMpiSeconds"
>;

/**
 * The part of a main thread's time outside MPI in which it was queued for a CPU. `row` is its row in `threads`.
 *
 * The kernel counts the time that a thread is queued for a CPU, but not whether it was in MPI then. So the queueing
 * outside MPI is what the thread's other metrics leave unexplained there, up to the kernel's count.
 */
export function queuedOutsideMpi(threads: Samples["threads"], row: number, outsideSeconds: number): number {
  const explained =
    threads.workSeconds[row] + threads.idleSeconds[row] + threads.blockedSeconds[row] + threads.probeSeconds[row];
  return Math.max(0, Math.min(threads.queuedSeconds[row], outsideSeconds - explained));
}

/** The parts of the mean main thread's time outside MPI that are not computing. `outside` is that time for each rank. */
export function timeBesideComputing({ samples }: Profile, outside: Float64Array): OtherTime {
  if (!samples)
    return {
      blockedSeconds: null,
      gpuSeconds: null,
      idleSeconds: null,
      queuedSeconds: null,
      probeSeconds: null,
      queuedInMpiSeconds: null,
    };
  const { threads, stacks } = samples;
  let [ranks, blocked, idle, queued, allQueued, probe] = [0, 0, 0, 0, 0, 0];
  for (let row = 0; row < threads.length; row++) {
    if (threads.thread[row] !== 0) continue;
    ranks++;
    blocked += threads.blockedSeconds[row];
    idle += threads.idleSeconds[row];
    allQueued += threads.queuedSeconds[row];
    probe += threads.probeSeconds[row];
    queued += queuedOutsideMpi(threads, row, outside[threads.rank[row]]);
  }
  const onGpu = stacks.filter((stack) => stack.mainThread && activityOf(stack) === "gpu");
  const blockedOnGpu = sumOf(onGpu, (stack) => (stack.state === "blocked" ? stack.seconds : 0));
  return {
    blockedSeconds: known(Math.max(0, blocked - blockedOnGpu) / ranks),
    gpuSeconds: known(sumOf(onGpu, (stack) => stack.seconds) / ranks),
    idleSeconds: known(idle / ranks),
    queuedSeconds: known(queued / ranks),
    probeSeconds: known(probe / ranks),
    queuedInMpiSeconds: known((allQueued - queued) / ranks),
  };
}
