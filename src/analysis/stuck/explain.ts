/** Turns a snapshot into the report of who waits for whom. graph.ts has a worked example of finding a deadlock. */
import { largestOf } from "../../model/lists.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { linkGroups, listAwaited } from "./edges.ts";
import { cycleThrough } from "./graph.ts";
import { groupRanks } from "./groups.ts";
import { findHints } from "./hints.ts";
import { type JobState, jobStateOf, knownUntil, ranksAmong } from "./job-state.ts";
import { findNotes } from "./notes.ts";
import type { StuckReport } from "./report.ts";
import { lastSamples, noSample } from "./samples.ts";
import { summarise } from "./summary.ts";
import { type Diagnosis, diagnose } from "./verdict.ts";

export async function explainSnapshot(snapshot: Snapshot, watch: Watch = {}): Promise<StuckReport> {
  const job = await jobStateOf(snapshot, watch);
  const reach = (stage: number): Promise<void> => checkpoint(watch, "Summing up", stage, 4);
  await reach(0);
  const diagnosis = diagnose(job);
  const { verdict, culprits, cycles, deadlockSeconds } = diagnosis;
  await reach(1);
  const groups = groupRanks(job, culprits);
  const groupOf = new Int32Array(snapshot.ranks.length);
  for (const [index, { ranks }] of groups.entries()) for (const rank of ranks) groupOf[rank] = index;
  await reach(2);
  const edges = linkGroups(job, groupOf, cycles);
  await reach(3);
  const samples = lastSamples(job, culprits);
  const ranks = listAwaited(job).map((awaited, rank) => {
    const { state, function: called, frames, place } = groups[groupOf[rank]];
    const { file = null, line = null } = (frames[0]?.line ? frames[0] : place) ?? {};
    const sample = samples.get(rank) ?? noSample;
    return { rank, state, function: called, ...awaited, file, line, ...sample, group: groupOf[rank] };
  });
  const explanation = { job, diagnosis, groups, quietSeconds: quietSeconds(job), stoppedSeconds: stoppedSeconds(job) };
  const { running, first } = job.failures;
  return {
    verdict,
    culprits,
    summary: summarise(explanation),
    hints: await findHints(explanation, watch),
    notes: findNotes(explanation),
    job: verdict === "finished" ? "finished" : running ? "running" : "gone",
    quietSeconds: explanation.quietSeconds,
    deadlockSeconds,
    proven: diagnosis.proven,
    stoppedSeconds: explanation.stoppedSeconds,
    dataAgeSeconds: verdict === "finished" ? null : snapshot.dataAgeSeconds,
    firstFailure: first.length === 1 ? first[0] : null,
    cycle: shownCycle(job, diagnosis),
    groups,
    edges,
    ranks,
  };
}

/** Each rank is timed by its own clock and up to when it was last seen, so neither skew nor old copies add to this. */
function quietSeconds({ snapshot, failures }: JobState): number {
  let quiet = Number.POSITIVE_INFINITY;
  for (const state of snapshot.ranks) {
    if (!state || state.stage === "finished" || (failures.running && !state.alive)) continue;
    for (const { since } of state.threads) quiet = Math.min(quiet, knownUntil(snapshot, state) - since);
  }
  return Number.isFinite(quiet) ? Math.max(0, quiet) : 0;
}

function stoppedSeconds({ snapshot: { ranks, readAt } }: JobState): number | null {
  const still = ranks.flatMap((state) => (state?.stopped || state?.silent ? state.seenUntil : []));
  return still.length > 0 ? Math.max(0, readAt - largestOf(still, Number)) : null;
}

function shownCycle(job: JobState, { verdict, cycles }: Diagnosis): number[] {
  if (verdict !== "deadlock" || cycles.length === 0) return [];
  const [{ nodes, culprits }] = cycles;
  const inCycle = new Set(nodes);
  const start = culprits.find((rank) => inCycle.has(rank)) ?? nodes[0];
  const way = cycleThrough(job.graph.likely, start, (node) => node < job.activities.length);
  return ranksAmong(job, way);
}
