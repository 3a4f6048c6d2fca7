/**
 * Works out which pending sends and receives match each other, since MPI does not say.
 *
 * The messages that one rank has started to another, less those that the other has received, are in flight. Their number
 * is exact. Their tags are exact while the send is pending, and otherwise a guess from the last tag of each call site.
 *
 * Example: rank 0 has sent 3 messages to rank 1, the last with tag 41. Rank 1 has received 2 and now asks for tag 42.
 * One message is in flight, probably with tag 41. So the receive is unmatched, and that message is unexpected.
 */
import { append, groupRows, rowsWithKey } from "../../model/lists.ts";
import type { Watch } from "../../model/progress.ts";
import { anyPeer, anyTag, type Operation, operationKind, type Snapshot } from "../../model/snapshot.ts";
import { operationRows } from "./lookup.ts";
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
  /** For each operation, how many messages may be in flight from its sender to its receiver. */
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
  await inSteps(watch, "Matching messages", ranks.length, (rank) => {
    const receives = operationRows(snapshot, ranks[rank], operationKind.receive);
    const [pending, sent, received] = byReceiver.map((grouping) => rowsWithKey(grouping, rank));
    if (receives.length + pending.length === 0) return;
    const channels = findChannels(snapshot, rank, { pending, sent, received }, receives.length + spareGuesses);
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

/** Gives a channel for each rank that has a send to `rank` pending, or a message to it in flight. */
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
  for (const from of new Set([...pendingFrom.keys(), ...sentFrom.keys()])) {
    const pending = pendingFrom.get(from) ?? [];
    const count = ranks[rank]?.exact && ranks[from]?.exact ? Math.max(0, balance.get(from) ?? 0) : pending.length;
    const guessed = guessReturned(snapshot, sentFrom.get(from), pending, Math.min(count - pending.length, mostGuesses));
    const channel: Channel = { count, left: count, candidates: [], first: 0 };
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
  const all = [...channels.values()].flatMap(({ candidates }) => candidates);
  channels.set(anyPeer, { count: 0, left: 0, candidates: all, first: 0 });
  const settle = ({ message, channel }: Candidate, outcome: number): void => {
    if (message >= 0) [matches[message], inFlight[message]] = [outcome, channel.count];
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
    inFlight[receive] = channel?.count ?? 0;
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
    // Its true tag may fit, and a buffered send may be of any size.
    if (candidate.message < 0) movingBytes[rank] += candidate.envelope.bytes;
  }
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
