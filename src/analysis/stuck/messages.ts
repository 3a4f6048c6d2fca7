/**
 * Which pending sends and receives have met. MPI does not say, so it is worked out from outside: the messages that one
 * rank has started to another, less those that the other has received, are on their way. Their number is exact. Their
 * tags are exact while the send is pending, and otherwise a guess from the last tag that each place sent.
 */
import { anyPeer, anyTag, type Operation, type Snapshot } from "../../model/snapshot.ts";
import { bucket } from "./graph.ts";

/** A message that was started and may not have been received. */
export interface Message {
  readonly from: number;
  readonly to: number;
  readonly tag: number;
  readonly communicator: number;
  readonly path: number;
  readonly bytes: number;
  /** `null` if the send has returned, which makes the tag a guess. */
  readonly send: Operation | null;
  taken: boolean;
}

export interface Matching {
  /** Sends and receives whose other side has probably been started, with their message. */
  readonly met: ReadonlyMap<Operation, Message>;
  /** Sends that probably have been received already. */
  readonly delivered: ReadonlySet<Operation>;
  /** For each rank, the senders that have, or may have, messages on their way to it, and how many. */
  readonly onTheirWay: ReadonlyMap<number, ReadonlyMap<number, number>>;
  /** For each rank, the messages to it that none of its receives fits. */
  readonly strays: ReadonlyMap<number, readonly Message[]>;
  /** For each rank, the bytes that may be moving to or from it. */
  readonly movingBytes: Float64Array;
}

/** A blocking call does not record its size, so two that meet are taken to move this much. */
const unknownBytes = 2 ** 30;
/** A receive that passes over this many messages counts as matched, which can only hide a deadlock. */
const longestSearch = 256;
/** Guesses beyond the number of receives, to have some strays to show. */
const spareGuesses = 4;

export function matchMessages(snapshot: Snapshot): Matching {
  const matcher = new Matcher(snapshot);
  const pending = pendingSends(snapshot);
  snapshot.ranks.forEach((state, rank) => {
    const receives = state?.operations.filter((operation) => operation.kind === "receive") ?? [];
    const sends = pending.get(rank) ?? [];
    if (receives.length + sends.length > 0) matcher.matchInbox(rank, receives, sends);
  });
  return matcher;
}

/** By destination, each sender's in order. */
function pendingSends({ ranks }: Snapshot): Map<number, Message[]> {
  const sends = new Map<number, Message[]>();
  ranks.forEach((state, from) => {
    for (const send of state?.operations ?? []) {
      if (send.kind !== "send" || send.peer < 0) continue;
      const { peer: to, tag, communicator, path, bytes } = send;
      append(sends, to, { from, to, tag, communicator, path, bytes, send, taken: false });
    }
  });
  return sends;
}

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

export function sameCommunicator(a: number, b: number): boolean {
  return a === b || a < 0 || b < 0;
}

export function sameTag(receive: Operation, message: Message): boolean {
  return receive.tag === anyTag || receive.tag === message.tag;
}

/** Messages in the order in which receives take them. */
class Queue {
  readonly messages: Message[];
  private first = 0;

  constructor(messages: Message[]) {
    this.messages = messages;
  }

  find(receive: Operation, hasRoom: (from: number) => boolean): Message | undefined {
    const { messages } = this;
    const free = (message: Message): boolean => !message.taken && hasRoom(message.from);
    while (this.first < messages.length && !free(messages[this.first])) this.first++;
    const end = Math.min(messages.length, this.first + longestSearch);
    for (let at = this.first; at < end; at++) {
      const message = messages[at];
      if (free(message) && sameTag(receive, message) && sameCommunicator(receive.communicator, message.communicator)) {
        return message;
      }
    }
    return end < messages.length ? messages[this.first] : undefined;
  }
}

class Matcher implements Matching {
  readonly met = new Map<Operation, Message>();
  readonly delivered = new Set<Operation>();
  readonly onTheirWay = new Map<number, Map<number, number>>();
  readonly strays = new Map<number, Message[]>();
  readonly movingBytes: Float64Array;
  private readonly snapshot: Snapshot;
  private index: Record<"sends" | "receipts", ReturnType<typeof bucket>> | undefined;
  /** By sender, for the inbox in hand; all 0 in between. */
  private readonly balance: Float64Array;

  constructor(snapshot: Snapshot) {
    this.snapshot = snapshot;
    this.movingBytes = new Float64Array(snapshot.ranks.length);
    this.balance = new Float64Array(snapshot.ranks.length);
  }

  matchInbox(rank: number, receives: readonly Operation[], pending: readonly Message[]): void {
    const { counts, rowsOf } = this.unreceived(rank, pending);
    const pendingOf = new Map<number, Message[]>();
    for (const message of pending) append(pendingOf, message.from, message);
    const queues = new Map<number, Queue>();
    for (const [from, count] of counts) {
      const known = pendingOf.get(from) ?? [];
      const guesses = this.guess(
        rowsOf.get(from) ?? [],
        known,
        Math.min(count, known.length + receives.length + spareGuesses),
      );
      queues.set(from, new Queue([...guesses, ...known]));
    }
    const all = new Queue([...queues.values()].flatMap((queue) => queue.messages));
    const room = new Map(counts);
    const hasRoom = (from: number): boolean => (room.get(from) ?? 0) > 0;
    const take = (message: Message): Map<number, number> => room.set(message.from, (room.get(message.from) ?? 0) - 1);
    for (const receive of receives) {
      const message = (receive.peer === anyPeer ? all : queues.get(receive.peer))?.find(receive, hasRoom);
      if (!message) continue;
      take(message);
      this.pair(receive, message);
    }
    for (const message of all.messages.toReversed()) {
      if (message.taken || !hasRoom(message.from)) continue;
      take(message);
      message.taken = true;
      append(this.strays, rank, message);
      // Its true tag may fit, and a buffered send may be of any size.
      if (!message.send) this.movingBytes[rank] += message.bytes;
    }
    for (const { send, taken } of pending) if (send && !taken) this.delivered.add(send);
    if (counts.size > 0) this.onTheirWay.set(rank, counts);
  }

  private pair(receive: Operation, message: Message): void {
    message.taken = true;
    this.met.set(receive, message);
    if (message.send) this.met.set(message.send, message);
    const bytes = [message.bytes, receive.bytes].find((size) => size >= 0) ?? unknownBytes;
    this.movingBytes[message.from] += bytes;
    this.movingBytes[message.to] += bytes;
  }

  /** For each sender with messages on their way to `rank`: how many, and its rows of `sends`. */
  private unreceived(
    rank: number,
    pending: readonly Message[],
  ): { counts: Map<number, number>; rowsOf: Map<number, number[]> } {
    const { sends, receipts, ranks } = this.snapshot;
    const { balance } = this;
    this.index ??= { sends: bucket(sends.to, ranks.length), receipts: bucket(receipts.to, ranks.length) };
    const [sent, received] = [this.index.sends, this.index.receipts].map(({ starts, rows }) =>
      rows.subarray(starts[rank], starts[rank + 1]),
    );
    const counted = (from: number): boolean => ranks[rank]?.exact === true && ranks[from]?.exact === true;
    const counts = new Map<number, number>();
    const rowsOf = new Map<number, number[]>();
    for (const row of sent) balance[sends.from[row]] += sends.count[row];
    for (const row of received) balance[receipts.from[row]] -= receipts.count[row];
    for (const { from, send } of pending) if (send?.blocking) balance[from]++;
    for (const row of sent) {
      const from = sends.from[row];
      if (balance[from] <= 0 || !counted(from)) continue;
      counts.set(from, balance[from]);
      append(rowsOf, from, row);
    }
    for (const { from } of pending) {
      if (!counted(from)) counts.set(from, (counts.get(from) ?? 0) + 1);
      else if (balance[from] > 0) counts.set(from, balance[from]);
    }
    for (const row of sent) balance[sends.from[row]] = 0;
    for (const row of received) balance[receipts.from[row]] = 0;
    for (const { from } of pending) balance[from] = 0;
    return { counts, rowsOf };
  }

  /** The sender's latest messages that, with the `known` ones, make `count`; oldest first. Places take turns. */
  private guess(rows: number[], known: readonly Message[], count: number): Message[] {
    const { from, to, tag, communicator, path, bytes, order, count: counts } = this.snapshot.sends;
    const requests = known.filter(({ send }) => !send?.blocking).length;
    const wanted = count - known.length + requests;
    const latest: number[] = [];
    let turns = rows.sort((a, b) => order[b] - order[a]);
    for (let round = 1; turns.length > 0 && latest.length < wanted; round++) {
      for (const row of turns) latest.push(row);
      turns = turns.filter((row) => counts[row] > round);
    }
    return latest
      .slice(requests, Math.max(0, wanted))
      .reverse()
      .map((row) => ({
        from: from[row],
        to: to[row],
        tag: tag[row],
        communicator: communicator[row],
        path: path[row],
        bytes: bytes[row],
        send: null,
        taken: false,
      }));
  }
}
