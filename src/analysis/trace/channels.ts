import { none } from "../../model/trace.ts";
import { Message } from "./lane.ts";

/** The sends or the receives, whichever are ahead, of one sender, receiver, communicator and tag. */
class Channel {
  first: Message | null = null;
  last: Message | null = null;
  /** The next in its bucket. */
  sibling: Channel | null = null;
  readonly sender: number;
  readonly receiver: number;
  readonly communicator: number;
  readonly tag: number;

  constructor(sender: number, receiver: number, communicator: number, tag: number) {
    this.sender = sender;
    this.receiver = receiver;
    this.communicator = communicator;
    this.tag = tag;
  }
}

/** Empty channels are kept for reuse until there are this many, some for each rank, and twice those in use. */
const leastSweep = 2 ** 12;
const keptForEachRank = 16;

/** MPI's rule of matching: in each channel, the nth message that is sent goes to the nth receive that is posted. */
export class Channels {
  /** Sends and receives that wait for their other half. */
  queued = 0;
  private count = 0;
  /** A hash table of 2^bits buckets, since a Map has no keys of four numbers. */
  private buckets: (Channel | null)[] = [];
  private bits = 0;
  private readonly leastBuckets: number;
  private readonly spare: Message[] = [];

  constructor(ranks: number) {
    this.leastBuckets = Math.max(leastSweep, keptForEachRank * ranks);
    this.sweep();
  }

  /** Use it at once: an empty channel may be dropped when the next is asked for. */
  find(sender: number, receiver: number, communicator: number, tag: number): Channel {
    for (let at = this.buckets[this.bucketOf(sender, receiver, communicator, tag)]; at !== null; at = at.sibling) {
      if (at.tag === tag && at.sender === sender && at.receiver === receiver && at.communicator === communicator) {
        return at;
      }
    }
    if (this.count === this.buckets.length) this.sweep();
    return this.insert(new Channel(sender, receiver, communicator, tag));
  }

  /** The message that a send or receive belongs to. The caller fills in its own side. */
  join(channel: Channel, sending: boolean): Message {
    const first = this.firstOf(channel);
    if (first !== null && (first.sender === none) === sending) {
      this.shift(channel, first);
      return first;
    }
    const message = this.spare.pop()?.reset() ?? new Message();
    this.queued++;
    if (channel.last !== null) channel.last.next = message;
    else channel.first = message;
    channel.last = message;
    return message;
  }

  /** One side is done with the message. After both, it is used again, which is far cheaper than making another. */
  close(message: Message): void {
    if (++message.closedSides === 2) this.spare.push(message);
  }

  /** The message that the next receive would get, if it has been sent. */
  peek(channel: Channel): Message | null {
    const first = this.firstOf(channel);
    return first && first.sender !== none ? first : null;
  }

  /** Drops cancelled sends and receives that were given up, so that nothing later is paired with them. */
  private firstOf(channel: Channel): Message | null {
    while (channel.first?.done) this.shift(channel, channel.first);
    return channel.first;
  }

  private shift(channel: Channel, first: Message): void {
    this.queued--;
    channel.first = first.next;
    if (first.next === null) channel.last = null;
    first.next = null;
  }

  private bucketOf(sender: number, receiver: number, communicator: number, tag: number): number {
    const sum = Math.imul(sender, 0x2545f491) + Math.imul(receiver, 0x5bd1e995) + Math.imul(communicator, 0x27d4eb2f);
    return Math.imul(sum + tag, 0x61c88647) >>> (32 - this.bits);
  }

  private insert(channel: Channel): Channel {
    const bucket = this.bucketOf(channel.sender, channel.receiver, channel.communicator, channel.tag);
    channel.sibling = this.buckets[bucket];
    this.buckets[bucket] = channel;
    this.count++;
    return channel;
  }

  /** Some programs never use a tag twice. */
  private sweep(): void {
    const used: Channel[] = [];
    for (const first of this.buckets) {
      for (let channel = first; channel; channel = channel.sibling) if (this.firstOf(channel)) used.push(channel);
    }
    this.bits = Math.ceil(Math.log2(Math.max(this.leastBuckets, 2 * used.length)));
    this.buckets = new Array(2 ** this.bits).fill(null);
    this.count = 0;
    for (const channel of used) this.insert(channel);
  }
}
