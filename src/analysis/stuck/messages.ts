/**
 * Which pending sends and receives have met. MPI does not say, so it is worked out from outside: the messages that one
 * rank has started to another, less those that the other has received, are on their way. Their number is exact. Their
 * tags are exact while the send is pending, and otherwise a guess from the last tag that each place sent.
 */

import { type Grouping, groupRows, rowsWithKey } from "../../model/lists.ts";
import type { Watch } from "../../model/progress.ts";
import { anyPeer, anyTag, type Operation, operationKind, type Snapshot } from "../../model/snapshot.ts";
import { inSteps } from "./steps.ts";

/**
 * A message that was started and may not have been received. For a pending send it is the row of `operations`. For one
 * that has returned it is a guess: the complement of a row of `sends`.
 */
export type Message = number;

/** `rank` is the sender. */
export type Envelope = Pick<Operation, "rank" | "tag" | "communicator" | "path" | "bytes">;

/** What has probably become of a send or receive. */
export const match = {
  none: 0,
  /** Its other side is pending too. */
  underWay: 1,
  /** A receive whose send has returned. */
  sent: 2,
  /** A send whose receive has returned. */
  delivered: 3,
} as const;

export interface Matching {
  /** By operation: a `match`. */
  readonly matches: Uint8Array;
  /** By operation: the messages that are, or may be, on their way from its sender to its receiver. */
  readonly onTheirWay: Float64Array;
  /** For each rank, the messages to it that none of its receives fits. */
  readonly strays: ReadonlyMap<number, readonly Message[]>;
  /** For each rank, the bytes that may be moving to or from it. */
  readonly movingBytes: Float64Array;
}

interface Candidate extends Envelope {
  readonly message: Message;
  taken: boolean;
}

/** What one sender has on its way to the rank in hand. */
interface Channel {
  count: number;
  /** How many of them no receive has taken yet. */
  left: number;
  /** Of `sends`. */
  readonly rows: number[];
  /** In the order in which receives take them; those before `first` are used up. */
  candidates: Candidate[];
  first: number;
}

/** A blocking call does not record its size, so two that meet are taken to move this much. */
const unknownBytes = 2 ** 30;
/** A receive that passes over this many messages counts as matched, which can only hide a deadlock. */
const longestSearch = 256;
/** Guesses beyond the number of receives, to have some strays to show. */
const spareGuesses = 4;

export async function matchMessages(snapshot: Snapshot, watch: Watch): Promise<Matching> {
  const { ranks, operations } = snapshot;
  const matching = {
    matches: new Uint8Array(operations.length),
    onTheirWay: new Float64Array(operations.length),
    strays: new Map<number, Message[]>(),
    movingBytes: new Float64Array(ranks.length),
  };
  if (!operations.kind.includes(operationKind.send) && !operations.kind.includes(operationKind.receive))
    return matching;
  const matcher = new Matcher(snapshot, matching);
  await inSteps(watch, "Matching messages", ranks.length, (rank) => {
    const strays = matcher.matchInbox(rank);
    // A copy has no spare room.
    if (strays.length > 0) matching.strays.set(rank, strays.slice());
  });
  return matching;
}

export function envelopeOf(snapshot: Snapshot, message: Message): Envelope {
  return candidateOf(snapshot, message);
}

function candidateOf({ operations, sends }: Snapshot, message: Message): Candidate {
  const pending = message >= 0;
  const row = pending ? message : ~message;
  const rank = (pending ? operations.rank : sends.from)[row];
  const { tag, communicator, path, bytes } = pending ? operations : sends;
  return {
    message,
    taken: false,
    rank,
    tag: tag[row],
    communicator: communicator[row],
    path: path[row],
    bytes: bytes[row],
  };
}

export function sameCommunicator(asked: number, sent: number): boolean {
  return asked === sent || asked < 0 || sent < 0;
}

export function sameTag(asked: number, sent: number): boolean {
  return asked === anyTag || asked === sent;
}

function newChannel(): Channel {
  return { count: 0, left: 0, rows: [], candidates: [], first: 0 };
}

/** The rows of each table, by the rank that they are addressed to. */
type Inboxes = Readonly<Record<"pending" | "sends" | "receipts", Grouping>>;

function sortByReceiver({ ranks, operations, sends, receipts }: Snapshot): Inboxes {
  const receivers = new Int32Array(operations.length).fill(-1);
  for (const state of ranks) {
    if (!state) continue;
    for (let row = state.firstOperation; row < state.endOperation; row++) {
      if (operations.kind[row] === operationKind.send) receivers[row] = operations.peer[row];
    }
  }
  return {
    pending: groupRows(receivers, ranks.length),
    sends: groupRows(sends.to, ranks.length),
    receipts: groupRows(receipts.to, ranks.length),
  };
}

class Matcher {
  private readonly snapshot: Snapshot;
  private readonly matching: Matching;
  private readonly inboxes: Inboxes;
  /** By rank: whether its counts hold every message. */
  private readonly exact: Uint8Array;
  /** By sender, for the inbox in hand; 0 and empty in between. */
  private readonly balance: Float64Array;
  private readonly channels: (Channel | undefined)[];

  constructor(snapshot: Snapshot, matching: Matching) {
    const { ranks } = snapshot;
    this.snapshot = snapshot;
    this.matching = matching;
    this.inboxes = sortByReceiver(snapshot);
    this.exact = Uint8Array.from(ranks, (state) => Number(state?.exact === true));
    this.balance = new Float64Array(ranks.length);
    this.channels = new Array(ranks.length).fill(undefined);
  }

  /** Gives the strays, latest first. */
  matchInbox(rank: number): Message[] {
    const receives = this.receivesOf(rank);
    const pending = rowsWithKey(this.inboxes.pending, rank);
    if (receives.length === 0 && pending.length === 0) return [];
    const senders = this.openChannels(rank, pending);
    const anybody = newChannel();
    for (const from of senders) {
      const channel = this.channels[from] ?? anybody;
      this.fill(channel, receives.length + spareGuesses);
      for (const candidate of channel.candidates) anybody.candidates.push(candidate);
    }
    const { peer } = this.snapshot.operations;
    for (const receive of receives) {
      const channel = peer[receive] === anyPeer ? anybody : this.channels[peer[receive]];
      const candidate = channel && this.find(channel, receive);
      this.matching.onTheirWay[receive] = channel?.count ?? 0;
      if (candidate) this.pair(rank, receive, candidate);
    }
    const strays = this.takeStrays(rank, anybody.candidates.reverse());
    for (const from of senders) this.channels[from] = undefined;
    return strays;
  }

  private receivesOf(rank: number): number[] {
    const { firstOperation = 0, endOperation = 0 } = this.snapshot.ranks[rank] ?? {};
    const { kind } = this.snapshot.operations;
    const rows: number[] = [];
    for (let row = firstOperation; row < endOperation; row++) if (kind[row] === operationKind.receive) rows.push(row);
    return rows;
  }

  /** Gives the senders that have pending sends to `rank`, or messages on their way. */
  private openChannels(rank: number, pending: Int32Array): number[] {
    const { operations, sends, receipts } = this.snapshot;
    const { balance, channels, exact } = this;
    const sent = rowsWithKey(this.inboxes.sends, rank);
    const received = rowsWithKey(this.inboxes.receipts, rank);
    for (const row of sent) balance[sends.from[row]] += sends.count[row];
    for (const row of received) balance[receipts.from[row]] -= receipts.count[row];
    for (const row of pending) balance[operations.rank[row]] += operations.blocking[row];
    const counted = (from: number): boolean => exact[rank] === 1 && exact[from] === 1;
    const senders: number[] = [];
    const open = (from: number): Channel => {
      if (!channels[from]) senders.push(from);
      channels[from] ??= newChannel();
      channels[from].count = counted(from) ? Math.max(0, balance[from]) : channels[from].count + 1;
      return channels[from];
    };
    for (const row of pending) open(operations.rank[row]).candidates.push(candidateOf(this.snapshot, row));
    for (const row of sent)
      if (balance[sends.from[row]] > 0 && counted(sends.from[row])) open(sends.from[row]).rows.push(row);
    for (const row of sent) balance[sends.from[row]] = 0;
    for (const row of received) balance[receipts.from[row]] = 0;
    for (const row of pending) balance[operations.rank[row]] = 0;
    return senders;
  }

  /** Puts guesses before the pending sends, which count as delivered until a receive takes them or they prove strays. */
  private fill(channel: Channel, mostGuesses: number): void {
    const { count, candidates: pending } = channel;
    channel.left = count;
    const guesses = Math.min(count - pending.length, mostGuesses);
    if (guesses > 0) channel.candidates = [...this.guess(channel, guesses), ...pending];
    for (const { message } of pending) {
      this.matching.matches[message] = match.delivered;
      this.matching.onTheirWay[message] = count;
    }
  }

  /** The latest messages before the pending ones, oldest first. The places that sent them are taken to take turns. */
  private guess({ rows, candidates: pending }: Channel, wanted: number): Candidate[] {
    const { sends, operations } = this.snapshot;
    const skipped = pending.filter(({ message }) => !operations.blocking[message]).length;
    const latest: number[] = [];
    let turns = rows.sort((a, b) => sends.order[b] - sends.order[a]);
    for (let round = 1; turns.length > 0 && latest.length < skipped + wanted; round++) {
      for (const row of turns) latest.push(row);
      turns = turns.filter((row) => sends.count[row] > round);
    }
    return latest
      .slice(skipped, skipped + wanted)
      .reverse()
      .map((row) => candidateOf(this.snapshot, ~row));
  }

  private isFree({ taken, rank }: Candidate): boolean {
    return !taken && (this.channels[rank]?.left ?? 0) > 0;
  }

  private find(channel: Channel, receive: number): Candidate | undefined {
    const { candidates } = channel;
    const { tag, communicator } = this.snapshot.operations;
    while (channel.first < candidates.length && !this.isFree(candidates[channel.first])) channel.first++;
    const end = Math.min(candidates.length, channel.first + longestSearch);
    for (let at = channel.first; at < end; at++) {
      const one = candidates[at];
      if (
        this.isFree(one) &&
        sameTag(tag[receive], one.tag) &&
        sameCommunicator(communicator[receive], one.communicator)
      )
        return one;
    }
    return end < candidates.length ? candidates[channel.first] : undefined;
  }

  private take(candidate: Candidate, becomes: number): void {
    const channel = this.channels[candidate.rank];
    if (channel) channel.left--;
    candidate.taken = true;
    if (candidate.message >= 0) this.matching.matches[candidate.message] = becomes;
  }

  private pair(rank: number, receive: number, candidate: Candidate): void {
    const { matches, movingBytes } = this.matching;
    this.take(candidate, match.underWay);
    matches[receive] = candidate.message >= 0 ? match.underWay : match.sent;
    const room = this.snapshot.operations.bytes[receive];
    const bytes = candidate.bytes >= 0 ? candidate.bytes : room >= 0 ? room : unknownBytes;
    movingBytes[candidate.rank] += bytes;
    movingBytes[rank] += bytes;
  }

  private takeStrays(rank: number, candidates: readonly Candidate[]): Message[] {
    const strays: Message[] = [];
    for (const candidate of candidates) {
      if (!this.isFree(candidate)) continue;
      this.take(candidate, match.none);
      strays.push(candidate.message);
      // Its true tag may fit, and a buffered send may be of any size.
      if (candidate.message < 0) this.matching.movingBytes[rank] += candidate.bytes;
    }
    return strays;
  }
}
