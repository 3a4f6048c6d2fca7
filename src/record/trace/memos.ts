/** What a thread's items leave out: for each of its cells, what was so when it was last added to. */
import { type Slabs, widened } from "../../model/slabs.ts";
import { none, type Part } from "../../model/trace.ts";
import type { CellKind } from "./meanings.ts";

/** An item makes no sense. */
export class Damage extends Error {}

/** Memos are rows of two arrays. As objects they would take three times the memory, on every rank. */
enum word {
  kind,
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

/** All but `add` and `select` work on the cell that was selected last. */
export class Memos {
  private words: Int32Array;
  private bytes: Float64Array;
  private length = 0;
  private row = 0;
  private serial = 0;
  private readonly kinds: readonly CellKind[];

  constructor(kinds: readonly CellKind[], slabs: Slabs, likelyCells: number) {
    this.kinds = kinds;
    this.words = slabs.take(Int32Array, word.width * likelyCells);
    this.bytes = slabs.take(Float64Array, direction.width * likelyCells);
  }

  /** The cell takes the next ordinal. `kind` is an index into the kinds. */
  add(kind: number, peer: number): void {
    const at = word.width * this.length++;
    if (at === this.words.length) {
      this.words = widened(this.words, 2 * word.width * this.length);
      this.bytes = widened(this.bytes, 2 * direction.width * this.length);
    }
    const { words } = this;
    words[at + word.kind] = kind;
    words[at + word.peer] = peer;
    words[at + word.communicator] = none;
    words[at + word.requestStep] = noRequest;
  }

  select(ordinal: number): CellKind {
    if (ordinal < 1 || ordinal > this.length) throw new Damage();
    this.row = ordinal - 1;
    return this.kinds[this.words[word.width * this.row + word.kind]];
  }

  setCommunicator(communicator: number): void {
    this.words[word.width * this.row + word.communicator] = communicator;
  }

  setTagStep(step: number): void {
    this.words[word.width * this.row + word.tagStep] = step;
  }

  /** `null` where it has no request. */
  setRequestStep(step: number | null): void {
    this.words[word.width * this.row + word.requestStep] = step ?? noRequest;
  }

  addBytes(sent: number, received: number): void {
    const { bytes } = this;
    const at = direction.width * this.row;
    bytes[at + direction.sent] += sent;
    bytes[at + direction.received] += received;
    if (bytes[at + direction.sent] < 0 || bytes[at + direction.received] < 0) throw new Damage();
  }

  /** Takes the steps to the next tag and request. A part gets those, and the cell's peer, communicator and bytes. */
  advance(part: Part | null): void {
    const { words, bytes, row } = this;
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
