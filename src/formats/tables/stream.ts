import { checkpoint, type Watch } from "../../model/progress.ts";
import type { Fields, RowOf } from "./fields.ts";

/** A table on its way to a file. Its rows are made as they are written, and their keys are in the order of `fields`. */
export interface TableStream<F extends Fields = Fields> {
  readonly name: string;
  readonly fields: F;
  /** The number of rows, for showing progress. */
  readonly length: number;
  readonly rows: Iterable<RowOf<F>> | AsyncIterable<RowOf<F>>;
}

/** A table of unknown length. Its rows come in steps, which may be empty, each with the share that is done. */
export interface PlayedTable<F extends Fields = Fields> extends Pick<TableStream<F>, "name" | "fields"> {
  readonly steps: Iterable<{ readonly rows: readonly RowOf<F>[]; readonly done: number }>;
}

export type AnyTable = TableStream | PlayedTable;

type Batches = AsyncIterable<RowOf<Fields>[]>;

/** A table's rows, `size` at a time, with frequent chances to stop. */
export function batchesOf(table: AnyTable, size: number, watch: Watch): Batches {
  return "steps" in table ? playedBatches(table, size, watch) : countedBatches(table, size, watch);
}

async function* playedBatches({ name, steps }: PlayedTable, size: number, watch: Watch): Batches {
  let held: RowOf<Fields>[] = [];
  for (const { rows, done } of steps) {
    await checkpoint(watch, `Writing ${name}`, done, 1);
    held = held.concat(rows);
    while (held.length >= size) yield held.splice(0, size);
  }
  if (held.length > 0) yield held;
}

async function* countedBatches(table: TableStream, size: number, watch: Watch): Batches {
  let batch: RowOf<Fields>[] = [];
  let done = 0;
  async function* flush(): Batches {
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
