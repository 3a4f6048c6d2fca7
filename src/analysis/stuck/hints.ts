/** Points to what may lie behind a verdict: near misses, likely mistakes, and what to try. */

import { ascending } from "../../model/lists.ts";
import type { Watch } from "../../model/progress.ts";
import { nameRanks } from "../../model/ranges.ts";
import { anyPeer, type Operation, operationKind } from "../../model/snapshot.ts";
import { counted, formatCount } from "../../model/units.ts";
import { capitalised } from "../../model/words.ts";
import type { Cycle } from "./blame.ts";
import { collectivesMade } from "./collectives.ts";
import { type JobState, ranksAmong, ranksWhere } from "./job-state.ts";
import { communicatorName, functionAt, matchingName, operationAt, siteAt } from "./lookup.ts";
import { type Envelope, envelopeOf, sameCommunicator, sameTag } from "./messages.ts";
import { inSteps } from "./steps.ts";
import { type Explanation, mostCycles, ranksAre } from "./summary.ts";
import { lastsUnusually } from "./verdict.ts";
import { mayActMeanwhile } from "./waits.ts";

const mostNearMisses = 3;
/** Of each rank's receives and unexpected messages, this many are compared. */
const mostCompared = 32;

const addedBarrierHints = [
  "Run the job again without --probe-waits. To measure waiting without adding calls to it, use --trace.",
  "The program counts on a rank leaving this collective before all the others have entered it. MPI often allows that, " +
    "but does not promise it, so larger messages or another MPI may hang here too.",
];

export async function findHints({ job, diagnosis: { cause, cycles } }: Explanation, watch: Watch): Promise<string[]> {
  if (["recentCycle", "finished", "stopped", "staleCopy"].includes(cause)) return [];
  if (cause === "addedBarrier") return addedBarrierHints;
  if (cause === "none") return longCallHint(job);
  const shown = cycles.slice(0, cause === "deadlock" ? mostCycles : 1);
  const ranksOf = ({ nodes }: Cycle): number[] => ranksAmong(job, nodes);
  const ranks = shown.length > 0 ? ascending(shown.flatMap(ranksOf)) : [...job.activities.keys()];
  const advice = shown.flatMap((cycle) =>
    cause === "deadlock" ? [...collectiveHint(job, cycle), ...orderHint(job, ranksOf(cycle))] : doubts(job, ranks),
  );
  return [...(await nearMisses(job, ranks, cause !== "deadlock", watch)), ...new Set(advice)];
}

function longCallHint(job: JobState): string[] {
  const ranks = ranksWhere(job, (activity) => activity.state === "communicating" && lastsUnusually(activity));
  if (ranks.length === 0) return [];
  return [
    `${capitalised(ranksAre(job, ranks))} in a long call, but not known to be waiting for another rank. ` +
      "It may be moving much data, using a file or waiting for a lock. If it never returns, a debugger will show more.",
  ];
}

interface Miss {
  readonly receive: Operation;
  readonly message: Envelope;
  readonly difference: "peer" | "tag" | "communicator";
}

async function nearMisses(job: JobState, ranks: number[], samePeerOnly: boolean, watch: Watch): Promise<string[]> {
  const misses: Miss[] = [];
  await inSteps(watch, "Looking for mismatched messages", ranks.length, (place) => {
    const miss = nearMissOf(job, ranks[place], samePeerOnly);
    if (miss) misses.push(miss);
  });
  const shown = misses.slice(0, mostNearMisses).map((miss) => describeMiss(job, miss));
  const more = misses.length - shown.length;
  return more > 0 ? [...shown, `There are possible mismatches on ${counted(more, "more rank")}.`] : shown;
}

/** Without a deadlock, a message from some other rank has most likely just come early. */
function nearMissOf({ snapshot, graph, activities }: JobState, rank: number, samePeerOnly: boolean): Miss | null {
  const unexpected = graph.matching.unexpected.get(rank)?.slice(0, mostCompared);
  if (!unexpected) return null;
  const messages = unexpected.map((message) => envelopeOf(snapshot, message));
  const rows = (activities[rank].thread?.awaits ?? []).filter(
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

function describeMiss({ snapshot }: JobState, { receive, message, difference }: Miss): string {
  const on = (communicator: number): string => `on ${communicatorName(snapshot, communicator)}`;
  const [asked, sent] = {
    peer: [`from rank ${receive.peer}`, "with that tag and communicator"],
    tag: [`with tag ${receive.tag}`, `with tag ${message.tag}`],
    communicator: [on(receive.communicator), on(message.communicator)],
  }[difference];
  return (
    `Possible mismatch: rank ${receive.rank} asks for a message ${asked} (${siteAt(snapshot, receive.path)}), ` +
    `but rank ${message.rank} sent it one ${sent} (${siteAt(snapshot, message.path)}).`
  );
}

function collectiveHint({ snapshot, activities }: JobState, { collective, culprits: [rank] }: Cycle): string[] {
  if (!collective || collective.finalize) return [];
  const { communicator, ordinal, path, peer } = collective.operation;
  const called = functionAt(snapshot, path);
  const place = `collective call number ${formatCount(ordinal)} on ${communicatorName(snapshot, communicator)}`;
  const made = collectivesMade(snapshot.ranks[rank], communicator);
  const rival = activities[rank].thread?.awaits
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
  if (made < ordinal) {
    return [
      `The waiting ranks are in ${place}, but rank ${rank} has made only ${formatCount(made)} on that communicator. ` +
        "Look for a branch or loop in which it skips one.",
    ];
  }
  return [
    `Rank ${rank} has called ${called.name} on that communicator less often than the waiting ranks. ` +
      "It skipped a call, or made another collective in its place.",
  ];
}

function orderHint({ snapshot, graph, activities }: JobState, ranks: readonly number[]): string[] {
  if (ranks.some((rank) => snapshot.ranks[rank]?.stage === "finalizing")) return [];
  const rows = ranks.flatMap((rank) => activities[rank].thread?.awaits ?? []).filter((row) => graph.unmet[row]);
  const kinds = new Set(rows.map((row) => snapshot.operations.kind[row]));
  if (kinds.size !== 1) return [];
  if (kinds.has(operationKind.send)) {
    return [
      "Each rank sends before it receives, which works only while the messages are small enough for MPI to buffer. " +
        "Use MPI_Sendrecv, or post an MPI_Irecv first.",
    ];
  }
  const nothingSent = kinds.has(operationKind.receive) && !ranks.some((rank) => graph.matching.unexpected.has(rank));
  return nothingSent ? ["Each rank waits for a message that has not been sent. One of them must send first."] : [];
}

function doubts(job: JobState, ranks: readonly number[]): string[] {
  const polling = ranks.filter((rank) => job.activities[rank].state === "polling");
  const threaded = ranks.filter((rank) => {
    const state = job.snapshot.ranks[rank];
    return state && job.activities[rank].state !== "polling" && mayActMeanwhile(state);
  });
  const found = [
    ...(polling.length > 0
      ? [
          `${capitalised(ranksAre(job, polling))} testing for messages again and again, and may be working in between. If not, this is a deadlock.`,
        ]
      : []),
    ...(threaded.length > 0
      ? [
          `Another thread of ${nameRanks(threaded)} is outside MPI and may still communicate. If it never does, this is a deadlock.`,
        ]
      : []),
  ];
  return found.length > 0
    ? found
    : ["A large message may be on its way between them, so one of their calls may still return."];
}
