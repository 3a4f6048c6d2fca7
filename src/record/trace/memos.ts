/** What a thread's items leave out: for each of its cells, what was so when it was last added to. */
import type { Slabs } from "../../model/slabs.ts";
import { none, type Part } from "../../model/trace.ts";
import type { CellKind } from "./meanings.ts";

/** An item makes no sense. */
export class Damage extends Error {}

/** Offsets in a memo. As objects they would take three times the memory, on every rank. */
enum field {
  sentBytes = 0,
  receivedBytes = 8,
  kind = 16,
  peer = 20,
  communicator = 24,
  tag = 28,
  tagStep = 32,
  requestStep = 36,
  width = 40,
}
const noRequest = -(2 ** 31);

/** Requests are numbered in 31 bits. */
export function serialOf(number: number): number {
  return number & 0x7fffffff;
}

/** All but `add` and `select` work on the cell that was selected last. */
export class Memos {
  private fields: DataView;
  private length = 0;
  private at = 0;
  private serial = 0;
  private readonly kinds: readonly CellKind[];

  constructor(kinds: readonly CellKind[], slabs: Slabs, likelyCells: number) {
    this.kinds = kinds;
    this.fields = slabs.fields(field.width * likelyCells);
  }

  /** The cell takes the next ordinal. `kind` is an index into the kinds. */
  add(kind: number, peer: number): void {
    const at = field.width * this.length++;
    if (at === this.fields.byteLength) this.grow();
    const { fields } = this;
    fields.setInt32(at + field.kind, kind);
    fields.setInt32(at + field.peer, peer);
    fields.setInt32(at + field.communicator, none);
    fields.setInt32(at + field.requestStep, noRequest);
  }

  select(ordinal: number): CellKind {
    if (!(ordinal >= 1 && ordinal <= this.length)) throw new Damage();
    this.at = field.width * (ordinal - 1);
    return this.kinds[this.fields.getInt32(this.at + field.kind)];
  }

  setCommunicator(communicator: number): void {
    this.fields.setInt32(this.at + field.communicator, communicator);
  }

  setTagStep(step: number): void {
    this.fields.setInt32(this.at + field.tagStep, step);
  }

  /** `null` where it has no request. */
  setRequestStep(step: number | null): void {
    this.fields.setInt32(this.at + field.requestStep, step ?? noRequest);
  }

  addBytes(sent: number, received: number): void {
    this.addTo(field.sentBytes, sent);
    this.addTo(field.receivedBytes, received);
  }

  nextTag(): number {
    const { fields, at } = this;
    const tag = (fields.getInt32(at + field.tag) + fields.getInt32(at + field.tagStep)) | 0;
    fields.setInt32(at + field.tag, tag);
    return tag;
  }

  nextRequest(): number {
    const step = this.fields.getInt32(this.at + field.requestStep);
    if (step === noRequest) return none;
    this.serial = serialOf(this.serial + step);
    return this.serial;
  }

  /** Gives the part its peer, communicator and bytes. */
  fill(part: Part): void {
    const { fields, at } = this;
    part.peer = fields.getInt32(at + field.peer);
    part.communicator = fields.getInt32(at + field.communicator);
    part.sentBytes = fields.getFloat64(at + field.sentBytes);
    part.receivedBytes = fields.getFloat64(at + field.receivedBytes);
  }

  private addTo(direction: field, change: number): void {
    const bytes = this.fields.getFloat64(this.at + direction) + change;
    if (bytes < 0) throw new Damage();
    this.fields.setFloat64(this.at + direction, bytes);
  }

  private grow(): void {
    const { buffer, byteOffset, byteLength } = this.fields;
    const grown = new Uint8Array(2 * byteLength + field.width);
    grown.set(new Uint8Array(buffer, byteOffset, byteLength));
    this.fields = new DataView(grown.buffer);
  }
}
