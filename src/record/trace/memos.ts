/** What a thread's items leave out: for each of its counters, the bytes, tag and request of the last addition to it. */
import { type Slabs, widened } from "../../model/slabs.ts";
import { none, type Part } from "../../model/trace.ts";
import type { CounterKind } from "./counter-kinds.ts";

/** An item makes no sense. */
export class Damage extends Error {}

/** Memos are rows of two arrays. As objects they would take three times the memory, on every rank. */
enum word {
  peer,
  communicator,
  tag,
  tagStep,
  requestStep,
  width,
}
enum direction {
  sent,
  received,
  width,
}
const noRequest = -0x80000000;

/** Requests are numbered in 31 bits. */
export function serialOf(number: number): number {
  return number & 0x7fffffff;
}

/** Counters are named by their ordinals, from 1. Ask for a counter's kind first, which checks that there is one. */
export class Memos {
  private readonly kinds: CounterKind[];
  private words: Int32Array;
  private bytes: Float64Array;
  private length = 0;
  private serial = 0;

  constructor(slabs: Slabs, likelyCounters: number) {
    this.kinds = new Array(likelyCounters);
    this.words = slabs.take(Int32Array, word.width * likelyCounters);
    this.bytes = slabs.take(Float64Array, direction.width * likelyCounters);
  }

  /** The counter takes the next ordinal. */
  add(kind: CounterKind, peer: number): void {
    const at = word.width * this.length;
    this.kinds[this.length++] = kind;
    if (at === this.words.length) {
      this.words = widened(this.words, 2 * word.width * this.length);
      this.bytes = widened(this.bytes, 2 * direction.width * this.length);
    }
    const { words } = this;
    words[at + word.peer] = peer;
    words[at + word.communicator] = none;
    words[at + word.requestStep] = noRequest;
  }

  kindOf(ordinal: number): CounterKind {
    const kind = this.kinds[ordinal - 1];
    if (kind === undefined) throw new Damage();
    return kind;
  }

  setCommunicator(ordinal: number, communicator: number): void {
    this.words[word.width * (ordinal - 1) + word.communicator] = communicator;
  }

  setTagStep(ordinal: number, step: number): void {
    this.words[word.width * (ordinal - 1) + word.tagStep] = step;
  }

  /** `null` where it has no request. */
  setRequestStep(ordinal: number, step: number | null): void {
    this.words[word.width * (ordinal - 1) + word.requestStep] = step ?? noRequest;
  }

  addBytes(ordinal: number, sent: number, received: number): void {
    const { bytes } = this;
    const at = direction.width * (ordinal - 1);
    bytes[at + direction.sent] += sent;
    bytes[at + direction.received] += received;
    if (bytes[at + direction.sent] < 0 || bytes[at + direction.received] < 0) throw new Damage();
  }

  /** Takes the steps to the next tag and request. A part gets those, and the counter's peer, communicator and bytes. */
  advance(ordinal: number, part: Part | null): void {
    const { words, bytes } = this;
    const row = ordinal - 1;
    const at = word.width * row;
    const tag = (words[at + word.tag] + words[at + word.tagStep]) | 0;
    const step = words[at + word.requestStep];
    const request = step === noRequest ? none : serialOf(this.serial + step);
    words[at + word.tag] = tag;
    if (request !== none) this.serial = request;
    if (part === null) return;
    part.tag = tag;
    part.request = request;
    part.peer = words[at + word.peer];
    part.communicator = words[at + word.communicator];
    part.sentBytes = bytes[direction.width * row + direction.sent];
    part.receivedBytes = bytes[direction.width * row + direction.received];
  }
}
