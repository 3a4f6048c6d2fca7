/** Tables as parallel typed arrays. In a `number` column NaN means unknown; in an `index` column -1 means none. */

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

export class TableBuilder<S extends Schema> {
  length = 0;
  /** Replaced when the table grows, so read it again after `append`, `add` or `reserve`. */
  columns: Columns<S>;
  private capacity = 0;
  private readonly schema: S;

  constructor(schema: S) {
    this.schema = schema;
    this.columns = mapColumns(schema, (name) => new columnTypes[schema[name]](0));
  }

  /** Makes room for `rows` rows in all. Room that is never written takes no memory. */
  reserve(rows: number): void {
    if (rows <= this.capacity) return;
    this.capacity = Math.ceil(rows);
    this.columns = mapColumns(this.schema, (name) => {
      const grown = new columnTypes[this.schema[name]](this.capacity);
      grown.set(this.columns[name].subarray(0, this.length));
      return grown;
    });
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

/** A table of any schema that is being built. */
export type Growing = Pick<TableBuilder<Schema>, "length" | "columns" | "reserve">;

export function tableOf<S extends Schema>(schema: S, rows: Iterable<Partial<Row<S>>>): Table<S> {
  const builder = new TableBuilder(schema);
  for (const row of rows) builder.add(row);
  return builder.finish();
}

/** A column's value as results carry it: `null` for unknown. */
export function known(value: number): number | null {
  return Number.isNaN(value) ? null : value;
}
