import { widened } from "../../model/slabs.ts";

/** Sums by keys that are small whole numbers. Setting `length` to 0 clears them all. */
export class Sums {
  length = 0;
  keys = new Int32Array(64);
  values = new Float64Array(64);
  /** By key: its place in `keys`, if that holds the key. */
  private places = new Int32Array(64);

  add(key: number, value: number): void {
    if (key >= this.places.length) this.places = widened(this.places, 2 * key);
    const place = this.places[key];
    if (place < this.length && this.keys[place] === key) {
      this.values[place] += value;
      return;
    }
    if (this.length === this.keys.length) {
      this.keys = widened(this.keys, 2 * this.length);
      this.values = widened(this.values, 2 * this.length);
    }
    this.places[key] = this.length;
    this.keys[this.length] = key;
    this.values[this.length++] = value;
  }

  /** Leaves out a key that has not been added to. */
  subtract(key: number, value: number): void {
    const place = key < this.places.length ? this.places[key] : 0;
    if (place < this.length && this.keys[place] === key) this.values[place] -= value;
  }
}
