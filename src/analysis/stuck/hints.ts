/** What lies behind a verdict: near misses, likely mistakes, and the limits of what was recorded. */

import type { Watch } from "../../model/progress.ts";
import { nameRanks } from "../../model/ranges.ts";
import { anyPeer, type Operation, operationKind } from "../../model/snapshot.ts";
import { counted, formatCount, formatSeconds } from "../../model/units.ts";
import { capitalised } from "../../model/words.ts";
import { communicatorName, functionAt, matchingName, operationAt, siteAt } from "./calls.ts";
import { type Envelope, envelopeOf, sameCommunicator, sameTag } from "./messages.ts";
import { inSteps } from "./steps.ts";
import { type Case, ranksAre } from "./summary.ts";
import { type Knot, lastsUnusually, type Scene } from "./verdict.ts";
import { mayActMeanwhile } from "./waits.ts";

const mostNearMisses = 3;
/** Of each rank's receives and stray messages, this many are compared. */
const mostCompared = 32;

export async function findHints({ scene, diagnosis }: Case, watch: Watch): Promise<string[]> {
  if (diagnosis.cause === "youngKnot" || diagnosis.cause === "finished") return [];
  if (diagnosis.cause === "none") return longCallHint(scene);
  const [knot] = diagnosis.knots;
  const ranks = (knot?.nodes ?? [...scene.standings.keys()]).filter((node) => node < scene.standings.length);
  return [
    ...(await nearMisses(scene, ranks, diagnosis.cause !== "deadlock", watch)),
    ...(diagnosis.cause === "deadlock" ? [...collectiveHint(scene, knot), ...orderHint(scene, ranks)] : []),
    ...(diagnosis.cause === "looseKnot" ? doubts(scene, ranks) : []),
  ];
}

function longCallHint(scene: Scene): string[] {
  const { standings } = scene;
  const ranks = [...standings.keys()].filter(
    (rank) => standings[rank].state === "communicating" && lastsUnusually(standings[rank]),
  );
  if (ranks.length === 0) return [];
  return [
    `${capitalised(ranksAre(scene, ranks))} in a long call for which no other rank is known to be late. ` +
      "That is a large transfer, file access or a lock; if it never ends, it is a hang that the records cannot explain.",
  ];
}

interface Miss {
  readonly receive: Operation;
  readonly message: Envelope;
  readonly difference: "peer" | "tag" | "communicator";
}

async function nearMisses(
  scene: Scene,
  ranks: readonly number[],
  samePeerOnly: boolean,
  watch: Watch,
): Promise<string[]> {
  const told: string[] = [];
  let more = 0;
  await inSteps(watch, "Looking for near misses", ranks.length, (place) => {
    const miss = nearMissOf(scene, ranks[place], samePeerOnly);
    if (miss && told.length < mostNearMisses) told.push(describeMiss(scene, miss));
    else if (miss) more++;
  });
  return more > 0 ? [...told, `There are near misses on ${counted(more, "more rank")}.`] : told;
}

/** Without a deadlock, a message from some other rank has most likely just come early. */
function nearMissOf({ snapshot, graph, standings }: Scene, rank: number, samePeerOnly: boolean): Miss | null {
  const strays = graph.matching.strays.get(rank)?.slice(0, mostCompared);
  if (!strays) return null;
  const messages = strays.map((stray) => envelopeOf(snapshot, stray));
  const rows = (standings[rank].thread?.awaits ?? []).filter(
    (row) => snapshot.operations.kind[row] === operationKind.receive && graph.unmet[row],
  );
  for (const row of rows.slice(0, mostCompared)) {
    const receive = operationAt(snapshot, row);
    for (const message of messages) {
      const difference = onlyDifference(receive, message);
      if (difference && !(samePeerOnly && difference === "peer")) return { receive, message, difference };
    }
  }
  return null;
}

function onlyDifference(receive: Operation, message: Envelope): Miss["difference"] | null {
  const peer = receive.peer !== anyPeer && receive.peer !== message.rank;
  const tag = !sameTag(receive.tag, message.tag);
  const communicator = !sameCommunicator(receive.communicator, message.communicator);
  if (Number(peer) + Number(tag) + Number(communicator) !== 1) return null;
  return peer ? "peer" : tag ? "tag" : "communicator";
}

function describeMiss({ snapshot }: Scene, { receive, message, difference }: Miss): string {
  const on = (communicator: number): string => `on ${communicatorName(snapshot, communicator)}`;
  const [asked, sent] = {
    peer: [`from rank ${receive.peer}`, "that fits in all else"],
    tag: [`with tag ${receive.tag}`, `with tag ${message.tag}`],
    communicator: [on(receive.communicator), on(message.communicator)],
  }[difference];
  return (
    `Near miss: rank ${receive.rank} asks for a message ${asked} (${siteAt(snapshot, receive.path)}), ` +
    `but rank ${message.rank} sent it one ${sent} (${siteAt(snapshot, message.path)}).`
  );
}

function collectiveHint({ snapshot, standings }: Scene, { party, culprits: [rank] }: Knot): string[] {
  if (!party || party.finalize) return [];
  const { communicator, ordinal, path, peer } = party.operation;
  const called = functionAt(snapshot, path);
  const place = `collective number ${formatCount(ordinal)} on ${communicatorName(snapshot, communicator)}`;
  const made = snapshot.ranks[rank]?.collectives.find((held) => held.communicator === communicator)?.count;
  const rival = standings[rank].thread?.awaits
    .map((row) => operationAt(snapshot, row))
    .find(
      (other) =>
        other.kind === operationKind.collective && other.communicator === communicator && other.ordinal === ordinal,
    );
  if (rival) {
    const other = functionAt(snapshot, rival.path);
    const [theirs, its] =
      matchingName(other) === matchingName(called)
        ? [`has root ${peer}`, `root ${rival.peer}`]
        : [`is ${called.name}`, other.name];
    return [`Mismatched collectives: ${place} ${theirs} for the others, but ${its} for rank ${rank}.`];
  }
  if (made !== undefined && made < ordinal) {
    return [`This is ${place}, where rank ${rank} has made ${formatCount(made)}. Look for a branch that skips one.`];
  }
  return [
    `Rank ${rank} has made fewer calls of ${called.name} there than the others: it skipped one, or made another collective in its place.`,
  ];
}

function orderHint({ snapshot, graph, standings }: Scene, ranks: readonly number[]): string[] {
  if (ranks.some((rank) => snapshot.ranks[rank]?.stage === "finalizing")) return [];
  const kinds = new Set<number>();
  for (const rank of ranks) {
    for (const row of standings[rank].thread?.awaits ?? [])
      if (graph.unmet[row]) kinds.add(snapshot.operations.kind[row]);
  }
  if (kinds.size !== 1) return [];
  if (kinds.has(operationKind.send)) {
    return [
      "Each sends before it receives, which works only while MPI buffers the messages. " +
        "Use MPI_Sendrecv, or post an MPI_Irecv first.",
    ];
  }
  const nothingSent = kinds.has(operationKind.receive) && !ranks.some((rank) => graph.matching.strays.has(rank));
  return nothingSent ? ["Each waits for a message that has not been sent. One of them must send first."] : [];
}

function doubts(scene: Scene, ranks: readonly number[]): string[] {
  const polling = ranks.filter((rank) => scene.standings[rank].state === "polling");
  const threaded = ranks.filter((rank) => {
    const state = scene.snapshot.ranks[rank];
    return state && scene.standings[rank].state !== "polling" && mayActMeanwhile(state);
  });
  const found = [
    ...(polling.length > 0
      ? [`${capitalised(ranksAre(scene, polling))} polling, and may be working in between. If not, this is a deadlock.`]
      : []),
    ...(threaded.length > 0
      ? [
          `Another thread of ${nameRanks(threaded)} is outside MPI and may still communicate. If none will, this is a deadlock.`,
        ]
      : []),
  ];
  return found.length > 0 ? found : ["One of their calls may still complete: a large message can be on its way."];
}

export function findNotes({ scene, diagnosis }: Case): string[] {
  const { ranks, dataAgeSeconds, copySeconds } = scene.snapshot;
  const unrecorded = [...ranks.keys()].filter((rank) => !ranks[rank]);
  const unknown =
    unrecorded.length > 0 &&
    `Nothing is known of ${nameRanks(unrecorded)} (no probe, not started, or a damaged record)`;
  if (diagnosis.verdict === "finished") return unknown ? [`${unknown}, so the verdict covers only the others.`] : [];
  const inexact = [...ranks.keys()].filter((rank) => ranks[rank]?.exact === false);
  const { first } = scene.fates;
  const notes = [
    dataAgeSeconds !== null &&
      `Counters are copied from their hosts every ${formatSeconds(copySeconds)} or sooner; ` +
        `this is the state up to ${formatSeconds(dataAgeSeconds)} ${scene.fates.running ? "ago" : "before the end"}.`,
    unknown && `${unknown}, so a deadlock that runs through there cannot be seen.`,
    inexact.length > 0 &&
      `Some calls of ${nameRanks(inexact)} were paused, excluded or folded. Whom such a call waits for is not known.`,
    first.length > 0 && diagnosis.cause !== "failure" && `The first to stop: ${nameRanks(first)}.`,
  ];
  return notes.filter((note) => note !== false);
}
