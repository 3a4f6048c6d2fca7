/** Numbers triples of 32-bit integers from 0, in order of first sight. Unlike a Map, it needs no joined key. */
export class TripleIndex {
  length = 0;
  /** Three values for each id. */
  private keys = new Int32Array(3 * 64);
  /** Open addressing; each slot holds an id plus 1. */
  private slots = new Int32Array(256);

  /** A new triple gets the id that is `length` before the call. */
  idOf(a: number, b: number, c = 0): number {
    const { keys, slots } = this;
    const mask = slots.length - 1;
    for (let slot = hash(a, b, c) & mask; ; slot = (slot + 1) & mask) {
      const id = slots[slot] - 1;
      if (id < 0) return this.add(slot, a, b, c);
      if (keys[3 * id] === (a | 0) && keys[3 * id + 1] === (b | 0) && keys[3 * id + 2] === (c | 0)) return id;
    }
  }

  /** One of the three values of an id, as a signed number. */
  part(id: number, which: 0 | 1 | 2): number {
    return this.keys[3 * id + which];
  }

  /** Starts again from 0. */
  clear(): void {
    if (this.length > 0) this.slots.fill(0);
    this.length = 0;
  }

  private add(slot: number, a: number, b: number, c: number): number {
    const id = this.length++;
    this.keys[3 * id] = a;
    this.keys[3 * id + 1] = b;
    this.keys[3 * id + 2] = c;
    this.slots[slot] = id + 1;
    if (3 * this.length === this.keys.length) this.grow();
    return id;
  }

  private grow(): void {
    const { keys, length } = this;
    this.keys = new Int32Array(2 * keys.length);
    this.slots = new Int32Array(2 * this.slots.length);
    this.length = 0;
    for (let id = 0; id < length; id++) this.idOf(keys[3 * id], keys[3 * id + 1], keys[3 * id + 2]);
  }
}

function hash(a: number, b: number, c: number): number {
  const mixed = Math.imul(a, 0x9e3779b1) ^ Math.imul(b, 0x85ebca6b) ^ Math.imul(c, 0xc2b2ae35);
  return mixed ^ (mixed >>> 15);
}
