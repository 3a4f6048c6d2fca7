/** Tables as parallel typed arrays. In a `number` column NaN means unknown; in an `index` column -1 means none. */
import { widened } from "./slabs.ts";

const columnTypes = { number: Float64Array, index: Int32Array, flag: Uint8Array } as const;
const blanks = { number: Number.NaN, index: -1, flag: 0 } as const;

interface ColumnArrays {
  number: Float64Array;
  index: Int32Array;
  flag: Uint8Array;
}

export type Schema = Readonly<Record<string, keyof ColumnArrays>>;
export type Columns<S extends Schema> = { readonly [Name in keyof S]: ColumnArrays[S[Name]] };
export type Table<S extends Schema> = Columns<S> & { readonly length: number };
export type Row<S extends Schema> = { [Name in keyof S]: number };

function mapColumns<S extends Schema>(schema: S, make: (name: string) => ArrayLike<number>): Columns<S> {
  return Object.fromEntries(Object.keys(schema).map((name) => [name, make(name)])) as Columns<S>;
}

/** This many ranks are taken to be typical of a job: the reader samples them, and sizes its tables by them. */
export const sampledRanks = 512;

export class TableBuilder<S extends Schema> {
  length = 0;
  /** Replaced when the table grows, so read it again after `append`, `add` or `reserve`. */
  columns: Columns<S>;
  private capacity = 0;
  private ranksPassed = 0;
  private readonly schema: S;

  constructor(schema: S) {
    this.schema = schema;
    this.columns = mapColumns(schema, (name) => new columnTypes[schema[name]](0));
  }

  /** Raises the capacity to `rows` rows in all. Capacity that is never written takes no memory. */
  reserve(rows: number): void {
    if (rows <= this.capacity) return;
    this.capacity = Math.ceil(rows);
    this.columns = mapColumns(this.schema, (name) => {
      const grown = new columnTypes[this.schema[name]](this.capacity);
      grown.set(this.columns[name].subarray(0, this.length));
      return grown;
    });
  }

  /**
   * For a table that grows with each of a job's `ranks`: call this after each. A table that outgrows its capacity is copied,
   * and for a moment takes twice its size, so after the first ranks this reserves what all of them are likely to need.
   */
  passRank(ranks: number): void {
    if (++this.ranksPassed === sampledRanks) this.reserve((1.5 * this.length * ranks) / sampledRanks);
  }

  /** Appends a row of zeros and gives its index: the fast way, for loops that fill `columns` themselves. */
  append(): number {
    return this.extend(1);
  }

  /** Appends `rows` rows of zeros and gives the index of the first. */
  extend(rows: number): number {
    if (this.length + rows > this.capacity) this.reserve(Math.max(16, this.capacity * 2, this.length + rows));
    this.length += rows;
    return this.length - rows;
  }

  /** Appends a row. Columns that are left out are unknown. */
  add(values: Partial<Row<S>>): number {
    const row = this.append();
    for (const name in this.schema) this.columns[name][row] = values[name] ?? blanks[this.schema[name]];
    return row;
  }

  finish(): Table<S> {
    const columns = mapColumns(this.schema, (name) => this.columns[name].subarray(0, this.length));
    return { ...columns, length: this.length };
  }
}

/** Builds a table that has a row for each rank and key, one rank after another. Keys are small whole numbers. */
export class RankRows<S extends Schema & { readonly rank: "index" }> extends TableBuilder<S> {
  /** For each key, its latest row plus 1. The rows from `firstRow` on belong to the rank in hand. */
  private rowEnds = new Int32Array(64);
  private firstRow = 0;
  private clearedRows = 0;

  /** `unused` names the columns that the caller leaves alone. They then take no memory. */
  constructor(
    schema: S,
    private readonly ranks: number,
    private readonly unused: readonly (keyof S)[] = [],
  ) {
    super(schema);
  }

  /** The row of a key for the rank in hand, or -1 if it has none. */
  find(key: number): number {
    return key >= 0 && key < this.rowEnds.length && this.rowEnds[key] > this.firstRow ? this.rowEnds[key] - 1 : -1;
  }

  /** The same, but it appends a row of zeros if there is none. The caller sets the columns that the key stands for. */
  rowOf(key: number): number {
    if (key >= this.rowEnds.length) this.rowEnds = widened(this.rowEnds, 2 * key);
    if (this.rowEnds[key] <= this.firstRow) this.rowEnds[key] = this.append() + 1;
    return this.rowEnds[key] - 1;
  }

  /** Gives the rows since the last call to this rank. */
  endRank(rank: number): void {
    this.columns.rank.fill(rank, this.firstRow, this.length);
    this.firstRow = this.length;
    this.passRank(this.ranks);
    if (this.length > this.clearedRows) this.clearAhead();
  }

  /**
   * Zeroes the next rows ahead of their use. A fresh page of memory faults twice if it is read first, as adding to a
   * row does, and only once if it is written first.
   */
  private clearAhead(): void {
    const start = Math.max(this.length, this.clearedRows);
    this.clearedRows = start + Math.min(2 ** 14, this.length);
    for (const name in this.columns)
      if (!this.unused.includes(name)) this.columns[name].fill(0, start, this.clearedRows);
  }
}

/** A table of `length` rows in which nothing is known. */
export function blankTable<S extends Schema>(schema: S, length: number): Table<S> {
  return { ...mapColumns(schema, (name) => new columnTypes[schema[name]](length).fill(blanks[schema[name]])), length };
}

export function tableOf<S extends Schema>(schema: S, rows: Iterable<Partial<Row<S>>>): Table<S> {
  const builder = new TableBuilder(schema);
  for (const row of rows) builder.add(row);
  return builder.finish();
}

/** A column's value as results carry it: `null` for unknown. */
export function known(value: number): number | null {
  return Number.isNaN(value) ? null : value;
}
