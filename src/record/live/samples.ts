/** The last samples of a rank's threads. */
import { sampleStates } from "../../model/samples.ts";
import type { LastSample } from "../../model/snapshot.ts";
import { type SampledThread, sampledThreadsOf } from "../decode/samples.ts";
import type { HostProcess } from "../host/host-file.ts";
import { sampleState } from "../layout/samples.ts";
import type { SnapshotLists } from "./lists.ts";

const mostOtherSamples = 16;
/** A thread that has had no sample for this long has probably ended. */
const recentSeconds = 2;

export class LastSamples {
  private readonly threads: readonly SampledThread[];

  constructor(
    private readonly process: HostProcess,
    private readonly lists: SnapshotLists,
  ) {
    this.threads = sampledThreadsOf(process);
  }

  /** Of the thread whose calls are in the `thread` record at `ref`. */
  of(ref: number): LastSample | undefined {
    const thread = this.threads.findLast(({ calls }) => calls === ref);
    return thread && this.sampleOf(thread);
  }

  /** Of the threads that are not among `refs`, and were not idle shortly before `time`. */
  besides(refs: readonly number[], time: number): LastSample[] {
    return this.threads
      .filter(({ calls, lastState }) => !refs.includes(calls) && lastState !== sampleState.idle)
      .filter(({ lastSampled }) => this.process.timeOf(lastSampled) > time - recentSeconds)
      .sort((a, b) => a.lastState - b.lastState)
      .slice(0, mostOtherSamples)
      .flatMap((thread) => this.sampleOf(thread) ?? []);
  }

  private sampleOf({ lastFrame, lastState, lastSampled }: SampledThread): LastSample | undefined {
    const stack = this.lists.stack(this.process.file, lastFrame);
    const state = sampleStates[lastState];
    return stack >= 0 && state ? { stack, state, takenAt: this.process.timeOf(lastSampled) } : undefined;
  }
}
