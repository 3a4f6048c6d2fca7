function doubled<Column extends Int32Array | Float64Array>(
  column: Column,
  length: number,
  type: new (length: number) => Column,
): Column {
  const grown = new type(2 * length);
  grown.set(column);
  return grown;
}

/** Sums by small whole keys, which cost nothing to clear. */
export class Sums {
  length = 0;
  keys = new Int32Array(64);
  values = new Float64Array(64);
  /** By key: its place in `keys`, if that holds the key. */
  private places = new Int32Array(64);

  add(key: number, value: number): void {
    if (key >= this.places.length) this.places = doubled(this.places, key, Int32Array);
    const place = this.places[key];
    if (place < this.length && this.keys[place] === key) {
      this.values[place] += value;
      return;
    }
    if (this.length === this.keys.length) {
      this.keys = doubled(this.keys, this.length, Int32Array);
      this.values = doubled(this.values, this.length, Float64Array);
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
