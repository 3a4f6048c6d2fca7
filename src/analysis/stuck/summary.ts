/** The verdict in plain words. */

import { largestOf } from "../../model/lists.ts";
import { nameRanks } from "../../model/ranges.ts";
import { counted, formatSeconds } from "../../model/units.ts";
import { agreeing, capitalised } from "../../model/words.ts";
import { nameSite } from "../names.ts";
import { communicatorName, siteAt } from "./calls.ts";
import type { StuckGroup } from "./report.ts";
import type { Cause, Diagnosis, Knot, Scene } from "./verdict.ts";

export interface Case {
  readonly scene: Scene;
  readonly diagnosis: Diagnosis;
  readonly groups: readonly StuckGroup[];
  readonly quietSeconds: number;
}

const mostPlaces = 3;

const summaries: Record<Cause, (told: Case) => string> = {
  finished: ({ groups }) => {
    const exited = groups.flatMap((group) => (group.state === "exited" ? group.ranks : []));
    return `The job has ended${exited.length > 0 ? `, ${nameRanks(exited)} without MPI_Finalize` : ""}. Nobody is waiting.`;
  },
  deadlock: (told) => {
    const [knot, ...more] = told.diagnosis.knots;
    const others =
      more.length > 0
        ? ` Apart from this there ${agreeing(more, "is", "are")} ${counted(more.length, "more deadlock")}.`
        : "";
    return describeKnot(told, knot) + others;
  },
  failure: (told) => {
    const { crashSignal } = told.scene.snapshot;
    const end = crashSignal === null ? "" : ` The job ended with ${crashSignal}.`;
    return `${capitalised(describePlaces(told, told.diagnosis.culprits))}.${describeQueue(told)}${end}`;
  },
  absence: (told) => {
    const { scene, diagnosis } = told;
    const places = `${capitalised(describePlaces(told, diagnosis.culprits))}.${describeQueue(told)}`;
    if (scene.snapshot.crashSignal === null) return places;
    const suspect = diagnosis.culprits.length === 1 ? nameRanks(diagnosis.culprits) : "one of these ranks";
    return `${places} The job ended with ${scene.snapshot.crashSignal}, most likely in ${suspect}.`;
  },
  looseKnot: (told) => `${describeKnot(told, told.diagnosis.knots[0])} That is not proof of a deadlock.`,
  youngKnot: ({ scene }) =>
    scene.fates.running
      ? "Some ranks have only just begun to wait for each other. Ask again to see whether it lasts."
      : "When last seen, some ranks had only just begun to wait for each other: too briefly to call it a deadlock.",
  none: ({ scene, groups, quietSeconds }) => {
    const { crashSignal } = scene.snapshot;
    if (crashSignal !== null) return `The job ended with ${crashSignal}. The records do not show in which rank.`;
    const [is, has] = scene.fates.running ? ["is", "has"] : ["was", "had"];
    if (groups.every(({ state }) => state === "starting" || state === "unrecorded"))
      return `The job ${is} still starting.`;
    if (quietSeconds < 1) return `The job ${is} making MPI calls, and no wait ${has} lasted unusually long.`;
    return `No rank ${has} entered or left MPI for ${formatSeconds(quietSeconds)}, but nothing shows that the job ${is} stuck.`;
  },
};

export function summarise(told: Case): string {
  return summaries[told.diagnosis.cause](told);
}

/** `ranks 0-1 are` in a live job, `rank 0 was` in one that is gone. */
export function ranksAre({ fates }: Scene, ranks: readonly number[]): string {
  return `${nameRanks(ranks)} ${fates.running ? agreeing(ranks, "is", "are") : agreeing(ranks, "was", "were")}`;
}

function describeKnot(told: Case, { nodes, culprits, party }: Knot): string {
  const { scene } = told;
  const { snapshot, graph } = scene;
  if (party) {
    const node = nodes.find((other) => graph.parties.get(other) === party) ?? -1;
    const joined = [...scene.standings.keys()].filter((rank) => graph.likely[rank].targets.includes(node));
    const { path, communicator } = party.operation;
    const on = party.finalize ? "" : ` on ${communicatorName(snapshot, communicator)}`;
    const waiting = `${ranksAre(scene, joined)} waiting in ${siteAt(snapshot, path)}${on} for ${nameRanks(culprits)}`;
    return `${capitalised(waiting)}, but ${describePlaces(told, culprits)}.`;
  }
  const ranks = nodes.filter((node) => node < snapshot.ranks.length);
  const waiting = `${capitalised(ranksAre(scene, ranks))} waiting for ${agreeing(ranks, "itself", "each other")}`;
  const [first, ...others] = groupsOf(told, ranks);
  return others.length === 0 ? `${waiting}, ${siteOf(first.group)}.` : `${waiting}: ${describePlaces(told, ranks)}.`;
}

function groupsOf({ groups }: Case, ranks: readonly number[]): { group: StuckGroup; members: number[] }[] {
  const chosen = new Set(ranks);
  return groups
    .map((group) => ({ group, members: group.ranks.filter((rank) => chosen.has(rank)) }))
    .filter(({ members }) => members.length > 0);
}

function siteOf({ title, frames }: StuckGroup): string {
  return nameSite({ function: title, frames });
}

/** `rank 0 is blocked in MPI_Recv at a.c:7, and rank 1 is outside MPI after MPI_Send at a.c:9`. */
function describePlaces(told: Case, ranks: readonly number[]): string {
  const { scene } = told;
  const parts = groupsOf(told, ranks);
  const places = parts.slice(0, mostPlaces).map(({ group, members }) => {
    const site = siteOf(group);
    if (group.state === "aborted") {
      return `${nameRanks(members)} ${site} with code ${scene.snapshot.ranks[members[0]]?.abortCode}`;
    }
    return `${group.state === "dead" || group.state === "exited" ? nameRanks(members) : ranksAre(scene, members)} ${site}`;
  });
  if (parts.length > mostPlaces) places.push(`others in ${counted(parts.length - mostPlaces, "more place")}`);
  return places.length > 1 ? `${places.slice(0, -1).join(", ")}, and ${places.at(-1)}` : places[0];
}

function describeQueue({ scene, groups }: Case): string {
  const waiting = groups.filter(({ state, culprit }) => !culprit && (state === "blocked" || state === "polling"));
  if (waiting.length === 0) return "";
  const ranks = waiting.flatMap((group) => group.ranks);
  const longest = largestOf(waiting, (group) => group.maxSeconds);
  const time = longest > 0 ? `, for ${ranks.length > 1 ? "up to " : ""}${formatSeconds(longest)}` : "";
  return ` ${capitalised(ranksAre(scene, ranks))} waiting${time}.`;
}
