/** A slot holds a key's three numbers, and 1 plus its id. */
enum slot {
  id = 3,
  width = 4,
}

/** Gives keys of up to three 32-bit integers the ids 0, 1, 2, ... A Map has no such keys, and is several times slower. */
export class Numbering {
  length = 0;
  /** An open hash table of 2^(32 - shift) slots, at most half of them taken. */
  private slots = new Int32Array(slot.width * 2 ** 6);
  private shift = 32 - 6;

  /** A new key gets the id that is `length` before the call. */
  idOf(a: number, b: number, c = 0): number {
    const { slots } = this;
    const hash = Math.imul(Math.imul(a, 0x2545f491) ^ Math.imul(b, 0x5bd1e995) ^ c, 0x61c88647) >>> this.shift;
    for (let at = slot.width * hash; ; at = (at + slot.width) & (slots.length - 1)) {
      if (slots[at + slot.id] === 0) return this.insert(at, a, b, c);
      if (slots[at] === a && slots[at + 1] === b && slots[at + 2] === c) return slots[at + slot.id] - 1;
    }
  }

  private insert(at: number, a: number, b: number, c: number): number {
    this.slots.set([a, b, c, ++this.length], at);
    if (2 * slot.width * this.length > this.slots.length) this.grow();
    return this.length - 1;
  }

  /** Keys are put back in the order of their ids, and so keep them. */
  private grow(): void {
    const { slots } = this;
    const places = new Int32Array(this.length);
    for (let at = 0; at < slots.length; at += slot.width)
      if (slots[at + slot.id] > 0) places[slots[at + slot.id] - 1] = at;
    this.slots = new Int32Array(2 * slots.length);
    this.shift--;
    this.length = 0;
    for (const at of places) this.idOf(slots[at], slots[at + 1], slots[at + 2]);
  }
}
