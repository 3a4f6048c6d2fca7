/** A slot holds a triple's three values and then its id plus 1, so that a look-up reads one place in memory. */
const slotWidth = 4;

/** Numbers triples of 32-bit integers from 0, in order of first sight. Unlike a Map, it needs no joined key. */
export class TripleIndex {
  length = 0;
  /** Open addressing. At most half are in use. */
  private slots = new Int32Array(slotWidth * 128);
  /** For each id, where its slot starts. */
  private starts = new Int32Array(64);

  /** A new triple gets the id that is `length` before the call. */
  idOf(a: number, b: number, c = 0): number {
    const { slots } = this;
    const mixed = Math.imul(a, 0x9e3779b1) ^ Math.imul(b, 0x85ebca6b) ^ Math.imul(c, 0xc2b2ae35);
    const mask = slots.length - slotWidth;
    for (let at = Math.imul(mixed ^ (mixed >>> 15), slotWidth) & mask; ; at = (at + slotWidth) & mask) {
      const id = slots[at + 3] - 1;
      if (id < 0) return this.add(at, a, b, c);
      if (slots[at] === (a | 0) && slots[at + 1] === (b | 0) && slots[at + 2] === (c | 0)) return id;
    }
  }

  /** One of the three values of an id, as a signed number. */
  part(id: number, which: 0 | 1 | 2): number {
    return this.slots[this.starts[id] + which];
  }

  /** Starts again from 0. */
  clear(): void {
    while (this.length > 0) this.slots[this.starts[--this.length] + 3] = 0;
  }

  private add(at: number, a: number, b: number, c: number): number {
    const id = this.length++;
    this.slots[at] = a;
    this.slots[at + 1] = b;
    this.slots[at + 2] = c;
    this.slots[at + 3] = id + 1;
    this.starts[id] = at;
    if (this.length === this.starts.length) this.grow();
    return id;
  }

  private grow(): void {
    const { slots, starts } = this;
    this.slots = new Int32Array(2 * slots.length);
    this.starts = new Int32Array(2 * starts.length);
    this.length = 0;
    for (const at of starts) this.idOf(slots[at], slots[at + 1], slots[at + 2]);
  }
}
