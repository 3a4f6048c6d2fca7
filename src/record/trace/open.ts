/** Adds to a job's profile what its trace knows better. */
import { replayTrace } from "../../analysis/trace/replay.ts";
import type { Replay } from "../../analysis/trace/result.ts";
import { coversRun, narrowedPaths, traceNotes, withTracedWaits } from "../../analysis/trace/waits.ts";
import type { Profile } from "../../model/profile.ts";
import type { Watch } from "../../model/progress.ts";
import type { Trace } from "../../model/trace.ts";
import { type Folded, foldJob } from "../fold/fold.ts";
import { readTrace } from "./read.ts";

export interface Traced {
  readonly profile: Profile;
  readonly trace: Trace | null;
  readonly replay: Replay | null;
}

/** A profile that is narrowed to a region gets its waiting from the whole run's trace, but not the trace itself. */
export async function traceRun({ job, profile }: Folded, watch: Watch): Promise<Traced> {
  const narrowed = profile.run.region !== null;
  const whole = narrowed ? await foldJob(job, null, watch) : { job, profile };
  const trace = await readTrace(whole.job, whole.profile, watch);
  if (!trace) return { profile, trace, replay: null };
  const replay = await replayTrace(trace, watch);
  const notes = [...profile.notes, ...traceNotes(profile, replay.summary)];
  const pathIds = narrowed ? narrowedPaths(whole.profile, profile) : undefined;
  const exact = coversRun(replay.summary) ? withTracedWaits(profile, replay, pathIds) : profile;
  return { profile: { ...exact, notes }, trace: narrowed ? null : trace, replay: narrowed ? null : replay };
}
