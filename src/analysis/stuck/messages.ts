/**
 * Which pending sends and receives have met. MPI does not say, so it is worked out from outside: the messages that one
 * rank has started to another, less those that the other has received, are on their way. Their number is exact. Their
 * tags are exact while the send is pending, and otherwise a guess from the last tag that each place sent.
 */

import { append, type Grouping, groupRows, rowsWithKey } from "../../model/lists.ts";
import { anyPeer, anyTag, type Operation, type Snapshot } from "../../model/snapshot.ts";

/**
 * A message that was started and may not have been received: a pending send, or one that has returned. Then its tag is
 * a guess, and its index is below 0 and tells it from the other guesses for the same receiver.
 */
export type Message = Pick<Operation, "index" | "rank" | "tag" | "communicator" | "path" | "bytes">;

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

/** What one sender has on its way to the rank in hand. */
interface Channel {
  count: number;
  /** How many of them no receive has taken yet. */
  left: number;
  readonly pending: Operation[];
  /** Of `sends`. */
  readonly rows: number[];
  /** In the order in which receives take them; those before `first` are used up. */
  messages: Message[];
  first: number;
}

/** A blocking call does not record its size, so two that meet are taken to move this much. */
const unknownBytes = 2 ** 30;
/** A receive that passes over this many messages counts as matched, which can only hide a deadlock. */
const longestSearch = 256;
/** Guesses beyond the number of receives, to have some strays to show. */
const spareGuesses = 4;

export function matchMessages(snapshot: Snapshot): Matching {
  const matcher = new Matcher(snapshot);
  const sendsTo = new Map<number, Operation[]>();
  for (const state of snapshot.ranks) {
    for (const send of state?.operations ?? []) if (send.kind === "send") append(sendsTo, send.peer, send);
  }
  snapshot.ranks.forEach((state, rank) => {
    const receives = state?.operations.filter((operation) => operation.kind === "receive") ?? [];
    if (receives.length > 0 || sendsTo.has(rank)) matcher.matchInbox(rank, receives, sendsTo.get(rank) ?? []);
  });
  return matcher;
}

export function sameCommunicator({ communicator: a }: Operation, { communicator: b }: Message): boolean {
  return a === b || a < 0 || b < 0;
}

export function sameTag(receive: Operation, message: Message): boolean {
  return receive.tag === anyTag || receive.tag === message.tag;
}

function newChannel(): Channel {
  return { count: 0, left: 0, pending: [], rows: [], messages: [], first: 0 };
}

class Matcher implements Matching {
  readonly matches: Uint8Array;
  readonly onTheirWay: Float64Array;
  readonly strays = new Map<number, Message[]>();
  readonly movingBytes: Float64Array;
  private readonly snapshot: Snapshot;
  /** For the inbox in hand: whether each guess has been taken, by the complement of its index. */
  private readonly guessesTaken: boolean[] = [];
  /** By operation. */
  private readonly sendsTaken: Uint8Array;
  private byReceiver: Record<"sends" | "receipts", Grouping> | undefined;
  /** By sender, for the inbox in hand; 0 and empty in between. */
  private readonly balance: Float64Array;
  private readonly channels: (Channel | undefined)[];

  constructor(snapshot: Snapshot) {
    const { ranks, operationCount } = snapshot;
    this.snapshot = snapshot;
    this.matches = new Uint8Array(operationCount);
    this.sendsTaken = new Uint8Array(operationCount);
    this.onTheirWay = new Float64Array(operationCount);
    this.movingBytes = new Float64Array(ranks.length);
    this.balance = new Float64Array(ranks.length);
    this.channels = new Array(ranks.length).fill(undefined);
  }

  matchInbox(rank: number, receives: readonly Operation[], sends: readonly Operation[]): void {
    const senders = this.openChannels(rank, sends);
    const anybody = newChannel();
    this.guessesTaken.length = 0;
    for (const from of senders) {
      const channel = this.channels[from] ?? anybody;
      this.fill(channel, receives.length + spareGuesses);
      for (const message of channel.messages) anybody.messages.push(message);
    }
    for (const receive of receives) {
      const channel = receive.peer === anyPeer ? anybody : this.channels[receive.peer];
      const message = channel && this.find(channel, receive);
      this.onTheirWay[receive.index] = channel?.count ?? 0;
      if (message) this.pair(receive, message);
    }
    for (const message of anybody.messages.reverse()) if (this.isFree(message)) this.addStray(rank, message);
    for (const from of senders) this.channels[from] = undefined;
  }

  /** Gives the senders that have pending sends to `rank`, or messages on their way. */
  private openChannels(rank: number, pending: readonly Operation[]): number[] {
    const { sends, receipts, ranks } = this.snapshot;
    const { balance, channels } = this;
    this.byReceiver ??= { sends: groupRows(sends.to, ranks.length), receipts: groupRows(receipts.to, ranks.length) };
    const sent = rowsWithKey(this.byReceiver.sends, rank);
    const received = rowsWithKey(this.byReceiver.receipts, rank);
    for (const row of sent) balance[sends.from[row]] += sends.count[row];
    for (const row of received) balance[receipts.from[row]] -= receipts.count[row];
    for (const send of pending) if (send.blocking) balance[send.rank]++;
    const counted = (from: number): boolean => ranks[rank]?.exact === true && ranks[from]?.exact === true;
    const senders: number[] = [];
    const open = (from: number): Channel => {
      if (!channels[from]) senders.push(from);
      channels[from] ??= newChannel();
      channels[from].count = counted(from) ? Math.max(0, balance[from]) : channels[from].count + 1;
      return channels[from];
    };
    for (const send of pending) open(send.rank).pending.push(send);
    for (const row of sent)
      if (balance[sends.from[row]] > 0 && counted(sends.from[row])) open(sends.from[row]).rows.push(row);
    for (const row of sent) balance[sends.from[row]] = 0;
    for (const row of received) balance[receipts.from[row]] = 0;
    for (const send of pending) balance[send.rank] = 0;
    return senders;
  }

  /** Pending sends count as delivered until a receive takes them or they are found to be strays. */
  private fill(channel: Channel, mostGuesses: number): void {
    const { count, pending } = channel;
    channel.left = count;
    const guesses = Math.min(count - pending.length, mostGuesses);
    channel.messages = guesses > 0 ? [...this.guess(channel, guesses), ...pending] : pending;
    for (const { index } of pending) {
      this.matches[index] = match.delivered;
      this.onTheirWay[index] = count;
    }
  }

  /** The latest messages before the pending ones, oldest first. The places that sent them are taken to take turns. */
  private guess({ rows, pending }: Channel, wanted: number): Message[] {
    const { from, tag, communicator, path, bytes, order, count } = this.snapshot.sends;
    const skipped = pending.filter((send) => !send.blocking).length;
    const latest: number[] = [];
    let turns = rows.sort((a, b) => order[b] - order[a]);
    for (let round = 1; turns.length > 0 && latest.length < skipped + wanted; round++) {
      for (const row of turns) latest.push(row);
      turns = turns.filter((row) => count[row] > round);
    }
    return latest
      .slice(skipped, skipped + wanted)
      .reverse()
      .map((row) => ({
        index: -this.guessesTaken.push(false),
        rank: from[row],
        tag: tag[row],
        communicator: communicator[row],
        path: path[row],
        bytes: bytes[row],
      }));
  }

  private isFree({ index, rank }: Message): boolean {
    const taken = index < 0 ? this.guessesTaken[~index] : this.sendsTaken[index];
    return !taken && (this.channels[rank]?.left ?? 0) > 0;
  }

  private find(channel: Channel, receive: Operation): Message | undefined {
    const { messages } = channel;
    while (channel.first < messages.length && !this.isFree(messages[channel.first])) channel.first++;
    const end = Math.min(messages.length, channel.first + longestSearch);
    for (let at = channel.first; at < end; at++) {
      const message = messages[at];
      if (this.isFree(message) && sameTag(receive, message) && sameCommunicator(receive, message)) return message;
    }
    return end < messages.length ? messages[channel.first] : undefined;
  }

  private take(message: Message, becomes: number): void {
    const channel = this.channels[message.rank];
    if (channel) channel.left--;
    if (message.index < 0) this.guessesTaken[~message.index] = true;
    else {
      this.sendsTaken[message.index] = 1;
      this.matches[message.index] = becomes;
    }
  }

  private pair(receive: Operation, message: Message): void {
    this.take(message, match.underWay);
    this.matches[receive.index] = message.index >= 0 ? match.underWay : match.sent;
    const bytes = message.bytes >= 0 ? message.bytes : receive.bytes >= 0 ? receive.bytes : unknownBytes;
    this.movingBytes[message.rank] += bytes;
    this.movingBytes[receive.rank] += bytes;
  }

  private addStray(rank: number, message: Message): void {
    this.take(message, match.none);
    append(this.strays, rank, message);
    // Its true tag may fit, and a buffered send may be of any size.
    if (message.index < 0) this.movingBytes[rank] += message.bytes;
  }
}
