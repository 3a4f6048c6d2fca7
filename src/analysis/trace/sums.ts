/** Sums by small whole keys, which cost nothing to clear. */
export class Sums {
  length = 0;
  keys = new Int32Array(64);
  values = new Float64Array(64);
  /** By key: its place in `keys`, if that holds the key. */
  private places = new Int32Array(64);

  add(key: number, value: number): void {
    if (key >= this.places.length) this.grow(2 * key);
    const place = this.places[key];
    if (place < this.length && this.keys[place] === key) {
      this.values[place] += value;
      return;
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

  private grow(size: number): void {
    const { keys, values, places } = this;
    this.keys = new Int32Array(size);
    this.values = new Float64Array(size);
    this.places = new Int32Array(size);
    this.keys.set(keys);
    this.values.set(values);
    this.places.set(places);
  }
}
