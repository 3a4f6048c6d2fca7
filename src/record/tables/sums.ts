/** What the cells of one rank add up to under each small whole key. The sums are used again for the next rank. */
export class RankSums<Sum> {
  /** The first `length` are the present rank's, in order of first sight. */
  readonly sums: Sum[] = [];
  readonly keys: number[] = [];
  length = 0;
  /** For each key, its place plus 1, or 0. */
  private places = new Int32Array();
  private readonly make: () => Sum;

  constructor(make: () => Sum) {
    this.make = make;
  }

  /** Keys will be below `keyCount`. Call it between ranks. */
  allow(keyCount: number): void {
    if (keyCount > this.places.length) this.places = new Int32Array(2 * keyCount);
  }

  has(key: number): boolean {
    return this.places[key] > 0;
  }

  at(key: number): Sum {
    return this.sums[(this.places[key] || this.open(key)) - 1];
  }

  /** Whoever has read the sums must have cleared them. */
  endRank(): void {
    for (let place = 0; place < this.length; place++) this.places[this.keys[place]] = 0;
    this.length = 0;
  }

  private open(key: number): number {
    if (this.length === this.sums.length) this.sums.push(this.make());
    this.keys[this.length] = key;
    this.places[key] = ++this.length;
    return this.length;
  }
}
