/** From a snapshot to the report of who waits for whom. */
import { checkpoint, type Watch } from "../../model/progress.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { linkGroups, listAwaited } from "./edges.ts";
import { cycleThrough } from "./graph.ts";
import { groupRanks } from "./groups.ts";
import { findHints, findNotes } from "./hints.ts";
import type { StuckGroup, StuckRank, StuckReport } from "./report.ts";
import { summarise } from "./summary.ts";
import { type Diagnosis, diagnose, type Scene, surveyScene } from "./verdict.ts";

export async function explainSnapshot(snapshot: Snapshot, watch: Watch = {}): Promise<StuckReport> {
  const scene = await surveyScene(snapshot, watch);
  const reach = (stage: number): Promise<void> => checkpoint(watch, "Summing up", stage, 4);
  await reach(0);
  const diagnosis = diagnose(scene);
  const { verdict, culprits, knots, deadlockSeconds } = diagnosis;
  await reach(1);
  const groups = groupRanks(scene, culprits);
  const groupOf = new Int32Array(snapshot.ranks.length);
  for (const [index, { ranks }] of groups.entries()) for (const rank of ranks) groupOf[rank] = index;
  await reach(2);
  const edges = linkGroups(scene, groupOf, knots);
  await reach(3);
  const ranks = listRanks(scene, groups, groupOf);
  const told = { scene, diagnosis, groups, quietSeconds: quietSeconds(scene) };
  const { running, first } = scene.fates;
  return {
    verdict,
    culprits,
    summary: summarise(told),
    hints: await findHints(told, watch),
    notes: findNotes(told),
    job: verdict === "finished" ? "finished" : running ? "running" : "gone",
    quietSeconds: told.quietSeconds,
    deadlockSeconds,
    dataAgeSeconds: verdict === "finished" ? null : snapshot.dataAgeSeconds,
    firstFailure: first.length === 1 ? first[0] : null,
    cycle: findCycle(scene, diagnosis),
    groups,
    edges,
    ranks,
  };
}

/** Each rank is timed by its own clock and up to when it was last seen, so neither skew nor old copies add to this. */
function quietSeconds({ snapshot, fates }: Scene): number {
  let quiet = Number.POSITIVE_INFINITY;
  for (const state of snapshot.ranks) {
    if (!state || state.stage === "finished" || (fates.running && !state.alive)) continue;
    for (const { since } of state.threads) quiet = Math.min(quiet, state.seenUntil - since);
  }
  return Number.isFinite(quiet) ? Math.max(0, quiet) : 0;
}

function findCycle({ graph, standings }: Scene, { verdict, knots }: Diagnosis): number[] {
  if (verdict !== "deadlock" || knots.length === 0) return [];
  const [{ nodes, culprits }] = knots;
  const inKnot = new Set(nodes);
  const start = culprits.find((rank) => inKnot.has(rank)) ?? nodes[0];
  const isRank = (node: number): boolean => node < standings.length;
  return cycleThrough(graph.likely, start, isRank).filter(isRank);
}

function listRanks(scene: Scene, groups: readonly StuckGroup[], groupOf: Int32Array): StuckRank[] {
  return listAwaited(scene).map(({ waitsFor, waitsForCount }, rank) => {
    const group = groups[groupOf[rank]];
    const [frame] = group.frames;
    return {
      rank,
      state: group.state,
      function: group.function,
      waitsFor,
      waitsForCount,
      file: frame?.file ?? null,
      line: frame?.line ?? null,
      group: groupOf[rank],
    };
  });
}
