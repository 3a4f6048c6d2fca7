/** What the program left behind at Finalize. These are faults, but cost no time that can be measured. */

import { ascending, sumOf } from "../../model/lists.ts";
import { leakKinds, type Note, type Profile, type peerSchema } from "../../model/profile.ts";
import { nameRanks } from "../../model/ranges.ts";
import { partOfRun } from "../../model/regions.ts";
import type { Table } from "../../model/table.ts";
import { counted, formatBytes } from "../../model/units.ts";
import { capitalised, ranksDo } from "../../model/words.ts";
import { nameSite, siteOf } from "../names.ts";
import { libraryOf, originOf } from "../origins.ts";
import type { Finding } from "../results.ts";
import { ranksWhere } from "../spread.ts";
import { type Facts, findingOf, functionAt, inRole } from "./facts.ts";

/** A communicator or type that is made once and kept to the end does no harm; a leak repeats. */
const leaks = {
  request: {
    kind: "leaked-requests",
    noun: "request",
    least: 1,
    advice: "Complete every request with a Wait or Test call, and free persistent ones with MPI_Request_free.",
  },
  communicator: {
    kind: "leaked-communicators",
    noun: "communicator",
    least: 3,
    advice: "Call MPI_Comm_free when done with each, or make one and keep it: some MPIs run out after 2,000.",
  },
  type: {
    kind: "leaked-types",
    noun: "datatype",
    least: 3,
    advice: "Call MPI_Type_free when done with each, or make one and keep it.",
  },
} as const;

/** The objects of one kind that were left at Finalize, and the call paths that made them, the worst first. */
interface Leak {
  readonly name: (typeof leakKinds)[number];
  readonly total: number;
  readonly ranks: readonly number[];
  readonly paths: readonly number[];
}

/** The leaks of installed libraries, which their users cannot mend, or else all others. */
function leaksIn({ leaks: table, paths }: Profile, installed: boolean): Leak[] {
  const isInstalled = (path: number): boolean => paths?.[path]?.frames.slice(0, 1).map(originOf)[0] === "installed";
  return leakKinds.flatMap((name, index) => {
    const byPath = new Map<number, number>();
    const ranks = new Set<number>();
    for (let row = 0; table && row < table.length; row++) {
      if (
        table.kind[row] !== index ||
        table.count[row] < leaks[name].least ||
        isInstalled(table.path[row]) !== installed
      )
        continue;
      byPath.set(table.path[row], (byPath.get(table.path[row]) ?? 0) + table.count[row]);
      ranks.add(table.rank[row]);
    }
    const worst = [...byPath].sort((a, b) => b[1] - a[1]).map(([path]) => path);
    return worst.length === 0
      ? []
      : { name, total: sumOf(byPath.values(), (count) => count), ranks: ascending(ranks), paths: worst };
  });
}

export function libraryLeakNotes(profile: Profile): Note[] {
  return leaksIn(profile, true).map(({ name, total, paths }) => {
    const library = libraryOf(siteOf(profile, paths[0]).frames[0]);
    return {
      kind: "library-leak",
      message:
        `${counted(total, leaks[name].noun)} made inside ${library} ${total === 1 ? "was" : "were"} not freed before MPI_Finalize. ` +
        "That costs no time. Unless your program should have closed something, report it to that library's authors.",
    };
  });
}

export function findLeaks(facts: Facts): Finding[] {
  const { profile } = facts;
  return leaksIn(profile, false).map(({ name, total, ranks: culprits, paths }) => {
    const { kind, noun, advice } = leaks[name];
    const sites = paths
      .filter((path) => path >= 0)
      .slice(0, 2)
      .map((path) => inRole("made by", siteOf(profile, path)));
    const from = sites.length === 0 ? "" : `, made ${paths.length > 1 ? "chiefly " : ""}by ${nameSite(sites[0])}`;
    return findingOf(facts, {
      kind,
      seconds: 0,
      culprits,
      message: `${capitalised(ranksDo(culprits, "still hold"))} ${counted(total, noun)} at MPI_Finalize${from}.`,
      evidence: paths.length > 1 ? [`They come from ${paths.length} call paths.`] : [],
      advice,
      sites,
    });
  });
}

/** Notes that leave the two ends of a message free to disagree. */
const unevenKinds = /exclude|fold|freed|space|damage|missing|paus/i;

function recordsBothEnds({ run, ranks, notes }: Profile): boolean {
  const whole = run.tool === "rankscope" && run.status === "complete" && partOfRun(run) === null;
  const paused = ranks.pausedSeconds.some((seconds) => seconds > 0);
  return whole && !paused && !ranks.recorded.includes(0) && !notes.some(({ kind }) => unevenKinds.test(kind));
}

/** No rank receives more than was sent to it, so equal sums settle it. */
function allArrived({ peer, sentCount, receivedCount }: Table<typeof peerSchema>): boolean {
  let lost = 0;
  for (let row = 0; row < peer.length; row++) if (peer[row] >= 0) lost += sentCount[row] - receivedCount[row];
  return lost === 0;
}

export function findUnreceived(facts: Facts): Finding[] {
  const { peers, ranks } = facts.profile;
  if (!peers || !recordsBothEnds(facts.profile) || allArrived(peers)) return [];
  const [inbound, outbound] = [new Float64Array(ranks.length), new Float64Array(ranks.length)];
  let bytes = 0;
  for (let row = 0; row < peers.length; row++) {
    const rank = peers.rank[row];
    const peer = peers.peer[row];
    if (peer < 0) continue;
    inbound[peer] += peers.sentCount[row];
    inbound[rank] -= peers.receivedCount[row];
    outbound[rank] += peers.sentCount[row];
    outbound[peer] -= peers.receivedCount[row];
    bytes += peers.sentBytes[row] - peers.receivedBytes[row];
  }
  const [receivers, senders] = [inbound, outbound].map((lost) => ranksWhere(lost, (count) => count > 0));
  const count = sumOf(receivers, (rank) => inbound[rank]);
  if (count === 0 || senders.length === 0) return [];
  const sending = facts.sites.filter(
    (site) => ["send", "exchange"].includes(functionAt(facts, site).does ?? "") && site.sentBytes !== null,
  );
  const matching = sending.filter((site) => site.count === count && site.sentBytes === bytes);
  const site = [sending, matching].find((sites) => sites.length === 1)?.[0];
  return [
    findingOf(facts, {
      kind: "unreceived-messages",
      seconds: 0,
      culprits: senders,
      message:
        `${capitalised(nameRanks(senders))} sent ${counted(count, "message")} that ${nameRanks(receivers)} never ` +
        `received${site ? `, from ${nameSite(site)}` : ""}.`,
      evidence: [`They hold ${formatBytes(bytes)} in all.`],
      advice: "Give every send a receive that completes; check the tags, and the last pass of each loop.",
      sites: site ? [inRole("sent by", site)] : [],
    }),
  ];
}
