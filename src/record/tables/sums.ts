import { type Schema, TableBuilder } from "../../model/table.ts";

/** An enum of a table's number columns, which gives each its place among the sums of one key. */
type Figures<S extends Schema> = { readonly [Name in keyof S]?: number } & Readonly<Record<number, string>>;

/**
 * What the cells of one rank add up to under each small whole key, until the sums become its rows of a table. They lie
 * side by side in one array, since each fractional field of an object would lie in a place of its own.
 */
export class RankSums<S extends Schema & { readonly rank: "index" }> {
  readonly rows: TableBuilder<S>;
  /** A figure of a key is at `placeOf(key)` plus that figure. Replaced by `allow`. */
  values = new Float64Array();
  /** The first `length` are the present rank's, in order of first sight. */
  keys = new Int32Array();
  length = 0;
  /** 0 for a key that the rank has not used, so the first key's sums start at `width`. */
  private places = new Int32Array();
  private readonly names: string[];
  private readonly width: number;
  /** The figures' columns, in their order, until the table grows. */
  private columns: Float64Array[] = [];
  private ranks: Int32Array = new Int32Array();

  constructor(schema: S, figures: Figures<S>) {
    this.rows = new TableBuilder(schema);
    this.names = Object.values(figures).filter((name) => typeof name === "string");
    this.width = this.names.length;
  }

  /** The next rank has at most `cells` cells, and keys below `keyCount`. */
  allow(cells: number, keyCount: number): void {
    if (keyCount > this.places.length) this.places = new Int32Array(2 * keyCount);
    if (cells < this.keys.length) return;
    this.keys = new Int32Array(2 * cells + 1);
    this.values = new Float64Array(this.keys.length * this.width);
  }

  has(key: number): boolean {
    return this.places[key] !== 0;
  }

  placeOf(key: number): number {
    if (this.places[key] === 0) {
      this.keys[this.length] = key;
      this.places[key] = ++this.length * this.width;
    }
    return this.places[key];
  }

  /** Adds a row for each key, and gives the first. The columns that the keys stand for are left to the caller. */
  endRank(rank: number): number {
    const { values, keys, places, length, width, rows } = this;
    const first = rows.extend(length);
    const end = first + length;
    if (this.ranks !== rows.columns.rank) this.findColumns();
    const { columns, ranks } = this;
    for (let figure = 0; figure < width; figure++) {
      const column = columns[figure];
      for (let row = first, at = width + figure; row < end; row++, at += width) {
        column[row] = values[at];
        values[at] = 0;
      }
    }
    for (let place = 0; place < length; place++) {
      ranks[first + place] = rank;
      places[keys[place]] = 0;
    }
    this.length = 0;
    return first;
  }

  private findColumns(): void {
    const { columns } = this.rows;
    this.ranks = columns.rank;
    this.columns = this.names.map((name) => columns[name] as Float64Array);
  }
}
