/** Finding a rank's rows in the tables of a profile, which keep them together but take ranks in any order. */

export interface Span {
  readonly start: number;
  readonly end: number;
}

type RankedTable = { readonly rank: Int32Array; readonly length: number };

/** Gives the rows of any rank, -1 included, after one pass over the table. */
export function spansByRank(table: RankedTable | null, ranks: number): (rank: number) => Span {
  const starts = new Int32Array(ranks + 1);
  const ends = new Int32Array(ranks + 1);
  for (let row = 0; table && row < table.length; row++) {
    const slot = table.rank[row] + 1;
    if (ends[slot] === 0) starts[slot] = row;
    ends[slot] = row + 1;
  }
  return (rank) => ({ start: starts[rank + 1], end: ends[rank + 1] });
}

/** What `make` gives for each row of the table, in ascending order of rank. */
export function* mapInRankOrder<T>(table: RankedTable, ranks: number, make: (row: number) => T): Iterable<T> {
  const spanOf = spansByRank(table, ranks);
  for (let rank = -1; rank < ranks; rank++) {
    const { start, end } = spanOf(rank);
    for (let row = start; row < end; row++) yield make(row);
  }
}
