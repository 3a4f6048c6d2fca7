/** Puts the verdict into plain words. */

import { largestOf } from "../../model/lists.ts";
import { nameRanks } from "../../model/ranges.ts";
import { counted, formatCount, formatSeconds } from "../../model/units.ts";
import { agreeing, capitalised } from "../../model/words.ts";
import { nameCode, nameSite } from "../names.ts";
import type { Cycle } from "./blame.ts";
import { type JobState, ranksAmong, ranksWhere } from "./job-state.ts";
import { communicatorName, siteAt } from "./lookup.ts";
import type { StuckGroup } from "./report.ts";
import type { Cause, Diagnosis } from "./verdict.ts";

export interface Explanation {
  readonly job: JobState;
  readonly diagnosis: Diagnosis;
  readonly groups: readonly StuckGroup[];
  readonly quietSeconds: number;
  readonly stoppedSeconds: number | null;
}

const mostPlaces = 3;
/** This many deadlocks of one job are explained, and the others only counted. */
export const mostCycles = 3;

const summaries: Record<Cause, (explanation: Explanation) => string> = {
  finished: ({ groups }) => {
    const exited = groups.flatMap((group) => (group.state === "exited" ? group.ranks : []));
    return `The job has ended${exited.length > 0 ? `, ${nameRanks(exited)} without MPI_Finalize` : ""}. Nobody is waiting.`;
  },
  deadlock: (explanation) => {
    const { cycles } = explanation.diagnosis;
    const [first, ...others] = cycles.slice(0, mostCycles).map((cycle) => describeCycle(explanation, cycle));
    const rest = cycles.length > mostCycles ? [`The job has ${formatCount(cycles.length)} deadlocks in all.`] : [];
    return [first, ...others.map((text) => `Another deadlock: ${text}`), ...rest].join(" ");
  },
  addedBarrier: (explanation) => {
    const { job, diagnosis } = explanation;
    const ranks = ranksAmong(job, diagnosis.cycles[0].nodes);
    return `The job hangs in a barrier that rankscope added for --probe-waits: ${describePlaces(explanation, ranks)}.`;
  },
  stopped: (explanation) => {
    const { job, diagnosis, stoppedSeconds } = explanation;
    const { culprits } = diagnosis;
    const since = new Date(1000 * (job.snapshot.readAt - (stoppedSeconds ?? 0))).toTimeString().slice(0, 8);
    const about = job.snapshot.dataAgeSeconds === null ? "" : "at most ";
    return (
      `${capitalised(nameRanks(culprits))} ${agreeing(culprits, "has", "have")} been stopped for ${about}` +
      `${formatSeconds(stoppedSeconds)}, since ${since}, by a signal, a scheduler or a debugger.${describeQueue(explanation)}`
    );
  },
  staleCopy: ({ job: { snapshot } }) =>
    `The job ended${snapshot.crashSignal === null ? "" : ` with ${snapshot.crashSignal}`} before its ranks had saved ` +
    "their last state, so the records cannot say which rank was at fault.",
  failure: (explanation) => {
    const { crashSignal } = explanation.job.snapshot;
    const end = crashSignal === null ? "" : ` The job ended with ${crashSignal}.`;
    return `${capitalised(describePlaces(explanation, explanation.diagnosis.culprits))}.${describeQueue(explanation)}${end}`;
  },
  absence: (explanation) => {
    const { job, diagnosis } = explanation;
    const places = `${capitalised(describePlaces(explanation, diagnosis.culprits))}.${describeQueue(explanation)}`;
    if (job.snapshot.crashSignal === null) return places;
    const suspect = diagnosis.culprits.length === 1 ? nameRanks(diagnosis.culprits) : "one of these ranks";
    return `${places} The job ended with ${job.snapshot.crashSignal}, most likely in ${suspect}.`;
  },
  possibleCycle: (explanation) =>
    `${describeCycle(explanation, explanation.diagnosis.cycles[0])} They may still go on, so this need not be a deadlock.`,
  recentCycle: ({ job }) =>
    job.failures.running
      ? "Some ranks have only just begun to wait for each other. Run rankscope stuck again to see whether that lasts."
      : "When last seen, some ranks had only just begun to wait for each other: too briefly to call it a deadlock.",
  none: ({ job, groups, quietSeconds }) => {
    const { crashSignal } = job.snapshot;
    if (crashSignal !== null) return `The job ended with ${crashSignal}. The records do not show in which rank.`;
    const [is, has] = job.failures.running ? ["is", "has"] : ["was", "had"];
    if (groups.every(({ state }) => state === "starting" || state === "unrecorded"))
      return `The job ${is} still starting.`;
    if (quietSeconds < 1) return `The job ${is} making MPI calls, and no wait ${has} lasted unusually long.`;
    return `No rank ${has} entered or left MPI for ${formatSeconds(quietSeconds)}, but no rank ${is} known to be waiting for another.`;
  },
};

export function summarise(explanation: Explanation): string {
  return summaries[explanation.diagnosis.cause](explanation);
}

/** Gives `ranks 0-1 are` in a live job, and `rank 0 was` in one that is gone. */
export function ranksAre({ failures }: JobState, ranks: readonly number[]): string {
  return `${nameRanks(ranks)} ${failures.running ? agreeing(ranks, "is", "are") : agreeing(ranks, "was", "were")}`;
}

function describeCycle(explanation: Explanation, { nodes, culprits, collective }: Cycle): string {
  const { job } = explanation;
  const { snapshot, graph } = job;
  if (collective) {
    const node = nodes.find((other) => graph.collectives.get(other) === collective) ?? -1;
    const joined = ranksWhere(job, (_, rank) => graph.likely[rank].targets.includes(node));
    const { path, communicator } = collective.operation;
    const on = collective.finalize ? "" : ` on ${communicatorName(snapshot, communicator)}`;
    const waiting = `${ranksAre(job, joined)} waiting in ${siteAt(snapshot, path)}${on} for ${nameRanks(culprits)}`;
    return `${capitalised(waiting)}, but ${describePlaces(explanation, culprits)}.`;
  }
  const ranks = ranksAmong(job, nodes);
  const waiting = `${capitalised(ranksAre(job, ranks))} waiting for ${agreeing(ranks, "itself", "each other")}`;
  const [first, ...others] = groupsOf(explanation, ranks);
  return others.length === 0
    ? `${waiting}, ${siteOf(first.group)}.`
    : `${waiting}: ${describePlaces(explanation, ranks)}.`;
}

function groupsOf({ groups }: Explanation, ranks: readonly number[]): { group: StuckGroup; members: number[] }[] {
  const chosen = new Set(ranks);
  return groups
    .map((group) => ({ group, members: group.ranks.filter((rank) => chosen.has(rank)) }))
    .filter(({ members }) => members.length > 0);
}

function siteOf({ title, frames, place, ranks, sampled }: StuckGroup): string {
  const seen = sampled[0]?.ranks.length === ranks.length ? ` (last seen in ${nameCode(sampled[0].place)})` : "";
  return nameSite({ function: title, frames, place }) + seen;
}

/** Gives a text such as `rank 0 is blocked in MPI_Recv at a.c:7, and rank 1 is outside MPI after MPI_Send at a.c:9`. */
function describePlaces(explanation: Explanation, ranks: readonly number[]): string {
  const { job } = explanation;
  const parts = groupsOf(explanation, ranks);
  const places = parts.slice(0, mostPlaces).map(({ group, members }) => {
    const site = siteOf(group);
    if (group.state === "aborted") {
      return `${nameRanks(members)} ${site} with code ${job.snapshot.ranks[members[0]]?.abortCode}`;
    }
    return `${group.state === "dead" || group.state === "exited" ? nameRanks(members) : ranksAre(job, members)} ${site}`;
  });
  if (parts.length > mostPlaces) places.push(`others in ${counted(parts.length - mostPlaces, "more place")}`);
  return places.length > 1 ? `${places.slice(0, -1).join(", ")}, and ${places.at(-1)}` : places[0];
}

function describeQueue({ job, groups }: Explanation): string {
  const waiting = groups.filter(({ state, culprit }) => !culprit && (state === "blocked" || state === "polling"));
  if (waiting.length === 0) return "";
  const ranks = waiting.flatMap((group) => group.ranks);
  const longest = largestOf(waiting, (group) => group.maxSeconds);
  const time = longest > 0 ? ` for ${ranks.length > 1 ? "up to " : ""}${formatSeconds(longest)}` : "";
  return ` ${capitalised(nameRanks(ranks))} ${job.failures.running ? agreeing(ranks, "has", "have") : "had"} been waiting${time}.`;
}
