import { checkpoint, type Watch } from "../../model/progress.ts";
import type { Fields, RowOf } from "./fields.ts";

/** A table on its way to a file. Its rows are made as they are written, and their keys are in the order of `fields`. */
export interface TableStream<F extends Fields = Fields> {
  readonly name: string;
  readonly fields: F;
  /** The number of rows, for showing progress; 0 where it is not known ahead. */
  readonly length: number;
  readonly rows: Iterable<RowOf<F>> | AsyncIterable<RowOf<F>>;
}

/** A table's rows, `size` at a time, with a chance to stop after each batch. */
export async function* batchesOf(table: TableStream, size: number, watch: Watch): AsyncIterable<RowOf<Fields>[]> {
  let batch: RowOf<Fields>[] = [];
  let done = 0;
  async function* flush(): AsyncIterable<RowOf<Fields>[]> {
    await checkpoint(watch, `Writing ${table.name}`, done, table.length);
    yield batch;
    done += batch.length;
    batch = [];
  }
  // `for await` would take both kinds, but costs a promise for each row.
  if (Symbol.iterator in table.rows) {
    for (const row of table.rows) if (batch.push(row) === size) yield* flush();
  } else {
    for await (const row of table.rows) if (batch.push(row) === size) yield* flush();
  }
  if (batch.length > 0) yield* flush();
}
