/** Adds to a job's profile what its trace knows better. */
import { traceNotes } from "../../analysis/trace/notes.ts";
import { replayTrace } from "../../analysis/trace/replay.ts";
import type { Replay } from "../../analysis/trace/result.ts";
import { withTracedTallies } from "../../analysis/trace/tallies.ts";
import { coversRun, narrowWaits, withTracedWaits } from "../../analysis/trace/waits.ts";
import type { DetailSource } from "../../model/detail.ts";
import { optionalParts, type Profile } from "../../model/profile.ts";
import type { Watch } from "../../model/progress.ts";
import type { Trace } from "../../model/trace.ts";
import { type Folded, foldJob } from "../profile/read.ts";
import { readTrace } from "./read.ts";
import { lackOfRoom } from "./room.ts";

export interface Traced {
  readonly profile: Profile;
  readonly detail: DetailSource;
  readonly trace: Trace | null;
  readonly replay: Replay | null;
}

/** A profile that is narrowed to a region gets its waiting from the whole run's trace, but not the trace itself. */
export async function traceRun({ job, profile, detail }: Folded, watch: Watch): Promise<Traced> {
  const narrowed = profile.run.region !== null;
  const whole = narrowed ? await foldJob(job, { ...watch, region: undefined, omit: optionalParts }) : { job, profile };
  const refusal = lackOfRoom(whole.profile);
  if (refusal)
    return { profile: { ...profile, notes: [...profile.notes, refusal] }, detail, trace: null, replay: null };
  const trace = await readTrace(whole.job, whole.profile, watch);
  if (!trace) return { profile, detail, trace, replay: null };
  const { regularUntil, ...replay } = await replayTrace(trace, watch);
  const notes = [...profile.notes, ...traceNotes(profile, replay.summary)];
  const shown = narrowed ? { trace: null, replay: null } : { trace: { ...trace, regularUntil }, replay };
  if (!coversRun(replay.summary)) return { profile: { ...profile, notes }, detail, ...shown };
  const waits = narrowed ? narrowWaits(replay.waits, whole.profile, profile) : replay.waits;
  return {
    profile: { ...withTracedWaits(profile, waits), notes },
    detail: withTracedTallies(detail, profile, waits),
    ...shown,
  };
}
