import { none } from "../../model/trace.ts";
import { Message } from "./lane.ts";

/** The sends or the receives, whichever are ahead, of one sender, receiver, communicator and tag. */
class Channel {
  first: Message | null = null;
  last: Message | null = null;
}

/** Empty channels are kept for reuse until there are this many, some for each rank, and twice those in use. */
const leastSweep = 2 ** 16;
const keptForEachRank = 32;

/** MPI's rule of matching: in each channel, the nth message that is sent goes to the nth receive that is posted. */
export class Channels {
  /** Sends and receives that wait for their other half. */
  queued = 0;
  private count = 0;
  private sweepAt = leastSweep;
  /** By receiver; then by communicator and sender; then by tag. */
  private readonly inboxes: (Map<number, Map<number, Channel>> | undefined)[];

  constructor(ranks: number) {
    this.inboxes = new Array(ranks).fill(undefined);
  }

  /** Use it at once: an empty channel may be dropped when the next is asked for. */
  find(sender: number, receiver: number, communicator: number, tag: number): Channel {
    const key = communicator * this.inboxes.length + sender;
    return this.inboxes[receiver]?.get(key)?.get(tag) ?? this.make(receiver, key, tag);
  }

  /** The message that a send or receive belongs to. The caller fills in its own side. */
  join(channel: Channel, sending: boolean): Message {
    const first = this.firstOf(channel);
    if (first && (first.sender === none) === sending) {
      this.shift(channel, first);
      return first;
    }
    const message = new Message();
    this.queued++;
    if (channel.last) channel.last.next = message;
    else channel.first = message;
    channel.last = message;
    return message;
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
    if (!first.next) channel.last = null;
    first.next = null;
  }

  private make(receiver: number, key: number, tag: number): Channel {
    if (++this.count > this.sweepAt) this.sweep();
    this.inboxes[receiver] ??= new Map();
    const inbox = this.inboxes[receiver];
    const byTag = inbox.get(key) ?? new Map<number, Channel>();
    const channel = new Channel();
    inbox.set(key, byTag.set(tag, channel));
    return channel;
  }

  /** Some programs never use a tag twice. */
  private sweep(): void {
    for (const inbox of this.inboxes) {
      for (const [key, byTag] of inbox ?? []) {
        for (const [tag, channel] of byTag) if (!this.firstOf(channel) && byTag.delete(tag)) this.count--;
        if (byTag.size === 0) inbox?.delete(key);
      }
    }
    this.sweepAt = Math.max(leastSweep, 2 * this.count, keptForEachRank * this.inboxes.length);
  }
}
