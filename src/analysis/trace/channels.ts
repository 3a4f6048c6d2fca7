import { none } from "../../model/trace.ts";
import { Message } from "./communication.ts";

const leastBits = 10;

/**
 * MPI's rule of matching: in each channel, the nth message that is sent goes to the nth receive that is posted.
 *
 * A channel is a sender, receiver, communicator and tag. It exists only as a queue of the sends or the receives,
 * whichever are ahead, so memory grows only with the messages in flight.
 */
export class Channels {
  /** Sends and receives that wait for their other half. */
  queued = 0;
  private channels = 0;
  /** A hash table of the first message in each channel, since a Map has no keys of four numbers. */
  private buckets: (Message | null)[] = new Array(2 ** leastBits).fill(null);
  private bits = leastBits;
  private readonly spare: Message[] = [];

  /** The message that a send or receive belongs to. The caller fills in its own side. */
  join(from: number, to: number, communicator: number, tag: number, sending: boolean): Message {
    const bucket = this.bucketOf(from, to, communicator, tag);
    const first = this.find(bucket, from, to, communicator, tag);
    if (first !== null && (first.sender === none) === sending) {
      this.shift(bucket, first);
      return first;
    }
    const message = (this.spare.pop() ?? new Message()).reset(from, to, communicator, tag);
    this.queued++;
    if (first === null) this.open(bucket, message);
    else {
      first.last.next = message;
      first.last = message;
    }
    return message;
  }

  /** One side is done with the message. After both, it is used again, which saves a third of a replay's memory. */
  close(message: Message): void {
    if (++message.closedSides === 2) this.spare.push(message);
  }

  /** The message that the next receive would get, if it has been sent. */
  peek(from: number, to: number, communicator: number, tag: number): Message | null {
    const first = this.find(this.bucketOf(from, to, communicator, tag), from, to, communicator, tag);
    return first && first.sender !== none ? first : null;
  }

  private bucketOf(from: number, to: number, communicator: number, tag: number): number {
    const sum = Math.imul(from, 0x2545f491) + Math.imul(to, 0x5bd1e995) + Math.imul(communicator, 0x27d4eb2f);
    return Math.imul(sum + tag, 0x61c88647) >>> (32 - this.bits);
  }

  /** Gives the first message of a channel, and puts that at the front of its bucket. */
  private find(bucket: number, from: number, to: number, communicator: number, tag: number): Message | null {
    let before: Message | null = null;
    for (let first = this.buckets[bucket]; first !== null; before = first, first = first.sibling) {
      if (first.tag !== tag || first.from !== from || first.to !== to || first.communicator !== communicator) continue;
      if (before !== null) {
        before.sibling = first.sibling;
        this.putInFront(bucket, first);
      }
      return this.firstOpen(bucket, first);
    }
    return null;
  }

  /** Drops cancelled sends and receives that were given up, so that nothing later is paired with them. */
  private firstOpen(bucket: number, first: Message): Message | null {
    let message: Message | null = first;
    while (message?.done) message = this.shift(bucket, message);
    return message;
  }

  /** Takes out the message at the front of a bucket, and gives the next in its channel. */
  private shift(bucket: number, { next, last, sibling }: Message): Message | null {
    this.queued--;
    this.buckets[bucket] = next ?? sibling;
    if (next === null) this.channels--;
    else {
      next.last = last;
      next.sibling = sibling;
    }
    return next;
  }

  private putInFront(bucket: number, first: Message): void {
    first.sibling = this.buckets[bucket];
    this.buckets[bucket] = first;
  }

  private open(bucket: number, first: Message): void {
    first.last = first;
    this.putInFront(bucket, first);
    if (4 * ++this.channels > this.buckets.length) this.grow();
  }

  private grow(): void {
    const { buckets } = this;
    this.buckets = new Array(2 ** ++this.bits).fill(null);
    for (let first of buckets) {
      while (first !== null) {
        const { sibling, from, to, communicator, tag } = first;
        this.putInFront(this.bucketOf(from, to, communicator, tag), first);
        first = sibling;
      }
    }
  }
}
