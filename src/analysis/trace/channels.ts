import { none } from "../../model/trace.ts";
import { Message } from "./lane.ts";

type Queues = Map<number, Message>;

/**
 * MPI's rule of matching: among messages of one sender, receiver, communicator and tag, the nth that is sent goes to
 * the nth receive that is posted. Each such channel queues either sends or receives, whichever are ahead.
 */
export class Channels {
  /** Sends and receives that wait for their other half. */
  queued = 0;
  /** By receiver; then by communicator and sender; then by tag. */
  private readonly inboxes: (Map<number, Queues> | undefined)[];

  constructor(ranks: number) {
    this.inboxes = new Array(ranks).fill(undefined);
  }

  between(sender: number, receiver: number, communicator: number): Queues {
    this.inboxes[receiver] ??= new Map();
    const inbox = this.inboxes[receiver];
    const key = communicator * this.inboxes.length + sender;
    let queues = inbox.get(key);
    if (!queues) {
      queues = new Map();
      inbox.set(key, queues);
    }
    return queues;
  }

  /** The message that a send or receive belongs to. The caller fills in its own side. */
  join(queues: Queues, tag: number, sending: boolean): Message {
    const first = this.first(queues, tag);
    if (first && (first.sender === none) === sending) {
      this.shift(queues, tag, first);
      return first;
    }
    const message = new Message();
    this.queued++;
    if (first) {
      first.last.next = message;
      first.last = message;
    } else queues.set(tag, message);
    return message;
  }

  /** The message that the next receive would get, if it has been sent. */
  peek(queues: Queues, tag: number): Message | null {
    const first = this.first(queues, tag);
    return first && first.sender !== none ? first : null;
  }

  /** Drops receives that were given up, so that they take no later message. */
  private first(queues: Queues, tag: number): Message | undefined {
    let first = queues.get(tag);
    while (first?.done) first = this.shift(queues, tag, first);
    return first;
  }

  private shift(queues: Queues, tag: number, first: Message): Message | undefined {
    const { next } = first;
    this.queued--;
    first.next = null;
    if (!next) return void queues.delete(tag);
    next.last = first.last;
    queues.set(tag, next);
    return next;
  }
}
