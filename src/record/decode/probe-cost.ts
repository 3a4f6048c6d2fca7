/** What the probe has cost a rank, from the work that it timed itself and the samples that found it running. */
import { sumOf } from "../../model/lists.ts";
import type { HostProcess } from "../host/host-file.ts";
import { probeWork } from "../layout/state.ts";
import type { DecodedRank } from "./rank.ts";
import { sampledThreadsOf, samplerOf } from "./samples.ts";

/** A timed call costs about as much as two readings of the clock in a row, and an untimed one this share of that. */
const untimedShare = 0.35;
/** The estimate from the clock weighs as much as this many samples. */
const priorSamples = 2;

/** The time that threads spent on new stacks and counters. `thread` is the ref of one `thread` record; else it is of all. */
export function learningSeconds(process: HostProcess, thread?: number): number {
  const records = process.refs(probeWork).map((ref) => process.file.read(probeWork, ref));
  const ticks = sumOf(records, (record) => ((thread ?? record.thread) === record.thread ? record.learningTicks : 0));
  return ticks * process.info.secondsPerTick;
}

/**
 * The probe times its work on new stacks and counters, and its own threads. The wrappers are too quick to be timed, so
 * samples say what they took. A short run has few samples, and relies more on the number of calls and the speed of the
 * clock. Say that those give 10 ms, which is one sampling period, and the samples 40 ms: the samples weigh a third, and
 * the result is 20 ms.
 */
export function probeSeconds({ process, info, calls }: DecodedRank): number {
  const untimed = sumOf(process.refs(probeWork), (ref) => process.file.u64(ref, probeWork.at.untimedCalls));
  const expected = Math.max(0, calls - untimed * (1 - untimedShare)) * info.timerTicks * info.secondsPerTick;
  const sampler = samplerOf(process);
  const threads = sampledThreadsOf(process);
  const timed = learningSeconds(process) + (sampler?.backgroundNanoseconds ?? 0) / 1e9;
  if (!sampler || threads.length === 0 || sampler.gaveWayAt !== 0) return timed + expected;
  const handling = sumOf(threads, (thread) => thread.handlerNanoseconds) / 1e9;
  const sampled = sumOf(threads, (thread) => thread.probeNanoseconds + thread.probeInMpiNanoseconds) / 1e9;
  const weight = expected / (expected + (priorSamples * sampler.periodNanoseconds) / 1e9) || 0;
  return timed + handling + weight * sampled + (1 - weight) * expected;
}
