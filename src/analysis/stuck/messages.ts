/**
 * Works out which pending sends and receives match each other, since MPI does not say.
 *
 * The messages that one rank has started to another, less those that the other has received, are in flight. Their number
 * is exact. Their tags are exact while the send is pending, and otherwise a guess from the last tag of each call site.
 *
 * Example: rank 0 has sent 3 messages to rank 1, the last with tag 41. Rank 1 has received 2 and now asks for tag 42.
 * One message is in flight, probably with tag 41. So the receive is unmatched, and that message is unexpected.
 * That is no proof, however: the tags may have been 42, 42, 41, and the receives 41, 42 and now 42. Had rank 0 sent only
 * one message, or rank 1 received all three, it would be certain that no message in flight fits.
 */
import { append, groupRows, largestOf, rowsWithKey, sumOf } from "../../model/lists.ts";
import type { Watch } from "../../model/progress.ts";
import { anyPeer, anyTag, type Operation, operationKind, type Snapshot } from "../../model/snapshot.ts";
import { functionAt, operationRows } from "./lookup.ts";
import { inSteps } from "./steps.ts";

/** A pending send as its row of `operations`, or a send that has returned as the complement (~) of its row of `sends`. */
export type Message = number;

/** `rank` is the sender. */
export type Envelope = Pick<Operation, "rank" | "tag" | "communicator" | "path" | "bytes">;

/** What has probably become of a send or a receive. */
export const match = {
  none: 0,
  /** Its other side is pending too. */
  underWay: 1,
  /** It is a receive whose send has returned. */
  sent: 2,
  /** It is a send whose receive has returned. */
  delivered: 3,
} as const;

export interface Matching {
  /** For each operation, a `match`. */
  readonly matches: Uint8Array;
  /**
   * For each operation, the most messages that can be in flight from its sender to its receiver. It is infinite where
   * they were not all counted, and 0 for a receive that none of them can fit.
   */
  readonly inFlight: Float64Array;
  /** For each rank, the messages to it that fit none of its receives, latest first. */
  readonly unexpected: Map<number, Message[]>;
  /** For each rank, the bytes that may be moving to or from it. */
  readonly movingBytes: Float64Array;
}

/** The messages that may be in flight from one sender to one receiver, oldest first. */
interface Channel {
  /** How many are in flight. There can be more candidates than that, since a pending send may have been received. */
  readonly count: number;
  /** How many of `count` no receive has taken yet. */
  left: number;
  /** Whether `count` is known to leave no message out. */
  readonly counted: boolean;
  /** Every send that can be in flight, whatever the order in which the messages were received. */
  readonly possible: readonly Message[];
  readonly candidates: Candidate[];
  /** The candidates before this one are used up. */
  first: number;
}

interface Candidate {
  readonly message: Message;
  readonly envelope: Envelope;
  readonly channel: Channel;
  taken: boolean;
}

/** The rows of `operations`, `sends` and `receipts` that describe the messages to one rank. */
type Inbox = Readonly<Record<"pending" | "sent" | "received", Int32Array>>;

/** A blocking call does not record its size, so two that match are taken to move this much. */
const unknownBytes = 2 ** 30;
/** A receive that passes over this many messages counts as matched, which can only hide a deadlock. */
const longestSearch = 256;
/** This many messages are guessed beyond the number of receives, so that some unexpected ones can be shown. */
const spareGuesses = 4;

export async function matchMessages(snapshot: Snapshot, watch: Watch): Promise<Matching> {
  const { ranks, operations, sends, receipts } = snapshot;
  const matching: Matching = {
    matches: new Uint8Array(operations.length),
    inFlight: new Float64Array(operations.length),
    unexpected: new Map(),
    movingBytes: new Float64Array(ranks.length),
  };
  const isSend = (row: number): boolean => operations.kind[row] === operationKind.send && !!ranks[operations.rank[row]];
  const destinations = operations.peer.map((peer, row) => (isSend(row) ? peer : -1));
  const byReceiver = [destinations, sends.to, receipts.to].map((column) => groupRows(column, ranks.length));
  const allCounted = ranks.every((state) => state?.exact);
  await inSteps(watch, "Matching messages", ranks.length, (rank) => {
    const receives = operationRows(snapshot, ranks[rank], operationKind.receive);
    const [pending, sent, received] = byReceiver.map((grouping) => rowsWithKey(grouping, rank));
    if (receives.length + pending.length === 0) return;
    const channels = findChannels(snapshot, rank, { pending, sent, received }, receives.length + spareGuesses);
    channels.set(anyPeer, fromAnyRank([...channels.values()], allCounted));
    matchReceives(snapshot, matching, rank, receives, channels);
  });
  return matching;
}

export function envelopeOf({ operations, sends }: Snapshot, message: Message): Envelope {
  const [table, senders, row] = message >= 0 ? [operations, operations.rank, message] : [sends, sends.from, ~message];
  const { tag, communicator, path, bytes } = table;
  return { rank: senders[row], tag: tag[row], communicator: communicator[row], path: path[row], bytes: bytes[row] };
}

/** An unknown communicator may be any. */
export function sameCommunicator(asked: number, sent: number): boolean {
  return asked === sent || asked < 0 || sent < 0;
}

export function sameTag(asked: number, sent: number): boolean {
  return asked === anyTag || asked === sent;
}

/** Whether a receive that the destination has posted fits a pending send. In doubt one does. */
export function mayBeReceived(snapshot: Snapshot, send: number): boolean {
  const { peer, rank } = snapshot.operations;
  const destination = snapshot.ranks[peer[send]];
  if (!destination || destination.endOperation - destination.firstOperation > longestSearch) return true;
  return operationRows(snapshot, destination, operationKind.receive).some(
    (receive) => (peer[receive] < 0 || peer[receive] === rank[send]) && mayFit(snapshot, receive, send),
  );
}

/** Whether a message can have the tag and communicator of a receive. Of several from one call site, the tag is unknown. */
function mayFit(snapshot: Snapshot, receive: number, message: Message): boolean {
  const { operations, sends } = snapshot;
  const { tag, communicator } = envelopeOf(snapshot, message);
  if (!sameCommunicator(operations.communicator[receive], communicator)) return false;
  return sameTag(operations.tag[receive], tag) || (message < 0 && sends.count[~message] > 1);
}

function fromAnyRank(channels: readonly Channel[], allCounted: boolean): Channel {
  const count = sumOf(channels, (channel) => channel.count);
  const counted = allCounted && channels.every((channel) => channel.counted);
  const possible = channels.flatMap((channel) => channel.possible);
  return { count, left: count, counted, possible, candidates: channels.flatMap((one) => one.candidates), first: 0 };
}

/**
 * Gives a channel for each rank that has a send to `rank` pending, or whose messages sent to it and received by it
 * differ in number.
 */
function findChannels(snapshot: Snapshot, rank: number, inbox: Inbox, mostGuesses: number): Map<number, Channel> {
  const { ranks, operations, sends, receipts } = snapshot;
  const balance = new Map<number, number>();
  const add = (from: number, count: number): unknown => balance.set(from, (balance.get(from) ?? 0) + count);
  for (const row of inbox.sent) add(sends.from[row], sends.count[row]);
  for (const row of inbox.received) add(receipts.from[row], -receipts.count[row]);
  for (const row of inbox.pending) add(operations.rank[row], operations.blocking[row]);
  const [pendingFrom, sentFrom] = [new Map<number, number[]>(), new Map<number, number[]>()];
  for (const row of inbox.pending) append(pendingFrom, operations.rank[row], row);
  for (const row of inbox.sent) if (balance.get(sends.from[row])) append(sentFrom, sends.from[row], row);
  const channels = new Map<number, Channel>();
  for (const [from, surplus] of balance) {
    const pending = pendingFrom.get(from) ?? [];
    if (surplus === 0 && pending.length === 0) continue;
    const counted = Boolean(ranks[rank]?.exact && ranks[from]?.exact) && surplus >= 0;
    const count = counted ? surplus : pending.length;
    // MPI_Send returns once its message has been received. If such calls account for the count, all else has arrived.
    const blocked = pending.filter((row) => functionAt(snapshot, operations.path[row]).kind === "send").length;
    const returned = count > blocked ? (sentFrom.get(from) ?? []).map((row) => ~row) : [];
    const guessed = guessReturned(snapshot, sentFrom.get(from), pending, Math.min(count - pending.length, mostGuesses));
    const channel: Channel = {
      count,
      left: count,
      counted,
      possible: [...returned, ...pending],
      candidates: [],
      first: 0,
    };
    for (const message of [...guessed, ...pending])
      channel.candidates.push({ message, envelope: envelopeOf(snapshot, message), channel, taken: false });
    channels.set(from, channel);
  }
  return channels;
}

/** Guesses the last `wanted` messages before the pending ones, oldest first, as if their call sites had taken turns. */
function guessReturned(snapshot: Snapshot, rows: number[] | undefined, pending: number[], wanted: number): Message[] {
  if (!rows || wanted <= 0) return [];
  const { sends, operations } = snapshot;
  // A nonblocking send is in `sends` from its start.
  const skipped = pending.filter((row) => !operations.blocking[row]).length;
  const latest: Message[] = [];
  let turns = rows.sort((a, b) => sends.order[b] - sends.order[a]);
  for (let round = 1; turns.length > 0 && latest.length < skipped + wanted; round++) {
    for (const row of turns) latest.push(~row);
    turns = turns.filter((row) => sends.count[row] > round);
  }
  return latest.slice(skipped, skipped + wanted).reverse();
}

function isFree({ taken, channel }: Candidate): boolean {
  return !taken && channel.left > 0;
}

/** As in MPI, each receive takes the first message that fits it, in the order of posting. */
function matchReceives(
  snapshot: Snapshot,
  { matches, inFlight, unexpected, movingBytes }: Matching,
  rank: number,
  receives: readonly number[],
  channels: Map<number, Channel>,
): void {
  const { peer, bytes } = snapshot.operations;
  const all = channels.get(anyPeer)?.candidates ?? [];
  const settle = ({ message, channel }: Candidate, outcome: number): void => {
    if (message >= 0)
      [matches[message], inFlight[message]] = [outcome, channel.counted ? channel.count : Number.POSITIVE_INFINITY];
  };
  const take = (candidate: Candidate, outcome: number): void => {
    candidate.channel.left--;
    candidate.taken = true;
    settle(candidate, outcome);
  };
  for (const candidate of all) settle(candidate, match.delivered);
  for (const receive of receives) {
    const channel = channels.get(peer[receive]);
    const found = channel && firstFitting(snapshot, channel, receive);
    inFlight[receive] = mostThatFit(snapshot, channel, receive);
    if (!found) continue;
    take(found, match.underWay);
    matches[receive] = found.message >= 0 ? match.underWay : match.sent;
    const size = [found.envelope.bytes, bytes[receive]].find((known) => known >= 0) ?? unknownBytes;
    for (const end of [found.envelope.rank, rank]) movingBytes[end] += size;
  }
  for (const candidate of all.reverse()) {
    if (!isFree(candidate)) continue;
    take(candidate, match.none);
    append(unexpected, rank, candidate.message);
  }
  // The guess may be wrong about which of the sends that have returned is in flight, and a buffered one may be large.
  const returned = channels.get(anyPeer)?.possible.filter((message) => message < 0) ?? [];
  movingBytes[rank] += largestOf(returned, (message) => snapshot.sends.bytes[~message]);
}

function mostThatFit(snapshot: Snapshot, channel: Channel | undefined, receive: number): number {
  const { ranks, operations } = snapshot;
  const counted =
    channel?.counted ?? (ranks[operations.rank[receive]]?.exact && ranks[operations.peer[receive]]?.exact);
  if (!counted) return Number.POSITIVE_INFINITY;
  const { possible = [], count = 0 } = channel ?? {};
  return possible.length > longestSearch || possible.some((message) => mayFit(snapshot, receive, message)) ? count : 0;
}

function firstFitting({ operations }: Snapshot, channel: Channel, receive: number): Candidate | undefined {
  const { candidates } = channel;
  while (channel.first < candidates.length && !isFree(candidates[channel.first])) channel.first++;
  const end = Math.min(candidates.length, channel.first + longestSearch);
  for (let at = channel.first; at < end; at++) {
    const { tag, communicator } = candidates[at].envelope;
    const fits =
      sameTag(operations.tag[receive], tag) && sameCommunicator(operations.communicator[receive], communicator);
    if (fits && isFree(candidates[at])) return candidates[at];
  }
  return end < candidates.length ? candidates[channel.first] : undefined;
}
