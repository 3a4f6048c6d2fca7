import { RankscopeError } from "../../model/error.ts";

/** Each peer table has 13 bytes for every pair of ranks: 218 MB at this size. */
const mostRanks = 4096;

export function checkClassicSize(ranks: number): void {
  if (ranks <= mostRanks) return;
  throw new RankscopeError(
    `The classic format has a cell for every pair of ranks, so it is written for up to ${mostRanks}; this run has ${ranks}.`,
    "Export it as csv or parquet, whose peers table has only the pairs that talked.",
  );
}
