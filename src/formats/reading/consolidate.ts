/** Lets an importer add rows in whatever order its format has them. */

import { groupRows } from "../../model/lists.ts";
import { type Schema, type Table, TableBuilder } from "../../model/table.ts";

export type RankedSchema = Schema & { readonly rank: "index" };
export interface Consolidated<S extends Schema> {
  readonly table: Table<S>;
  /** Where each of the given rows went. */
  readonly places: Int32Array;
}

type Combine = (a: number, b: number) => number;

const sum: Combine = (a, b) => a + b;
const combiners: Readonly<Record<string, Combine>> = { minSeconds: Math.min, maxSeconds: Math.max, max: Math.max };

/** Combines two values of a column: their sum, or for an extreme the more extreme. An unknown value is left out. */
export function combined(column: string, a: number, b: number): number {
  if (Number.isNaN(a)) return b;
  return Number.isNaN(b) ? a : (combiners[column] ?? sum)(a, b);
}

/** Gives each row its place in the result; rows of one rank with the same key get the same place. */
function placesOf(ranks: Int32Array, rankCount: number, keyOf: (row: number) => number): [Int32Array, number] {
  // Rank -1, the sum over ranks, comes first.
  const { rows: order } = groupRows(
    ranks.map((rank) => rank + 1),
    rankCount + 1,
  );
  const places = new Int32Array(ranks.length);
  const lastPlace = new Map<number, number>();
  let [length, firstOfRank] = [0, 0];
  for (let at = 0; at < order.length; at++) {
    const row = order[at];
    if (at > 0 && ranks[row] !== ranks[order[at - 1]]) {
      firstOfRank = length;
      // Ranks mostly have the same keys, which cost less to overwrite than to insert again.
      if (lastPlace.size > 4096) lastPlace.clear();
    }
    const key = keyOf(row);
    const place = lastPlace.get(key) ?? -1;
    if (place < firstOfRank) lastPlace.set(key, length);
    places[row] = place < firstOfRank ? length++ : place;
  }
  return [places, length];
}

/**
 * Puts each rank's rows together, and merges the rows of a rank that differ only in their metrics. For example, the rows
 * (rank 1, Send, 2 calls), (rank 0, Send, 1 call) and (rank 1, Send, 3 calls) become (0, Send, 1) and (1, Send, 5).
 */
export function consolidate<S extends RankedSchema>(schema: S, table: Table<S>, rankCount: number): Consolidated<S> {
  const columns = table as unknown as Record<string, Int32Array | Uint8Array | Float64Array>;
  const keyNames = Object.keys(schema).filter((name) => name !== "rank" && schema[name] !== "number");
  const keys = keyNames.map((name) => ({ column: columns[name], radix: schema[name] === "flag" ? 256 : 2 ** 21 }));
  const keyOf = (row: number): number => keys.reduce((key, { column, radix }) => key * radix + column[row] + 1, 0);
  const [places, length] = placesOf(table.rank, rankCount, keyOf);
  if (places.every((place, row) => place === row)) return { table, places };

  const result = new TableBuilder(schema);
  result.reserve(length);
  result.length = length;
  for (const name of Object.keys(schema)) {
    const [from, to] = [columns[name], result.columns[name]];
    const isMetric = schema[name] === "number";
    if (isMetric) to.fill(Number.NaN);
    for (let row = 0; row < places.length; row++) {
      to[places[row]] = isMetric ? combined(name, to[places[row]], from[row]) : from[row];
    }
  }
  return { table: result.finish(), places };
}
