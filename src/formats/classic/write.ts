/** MPI_PROFILING_STATS, as the classic timer library lays it out. */
import { baseName } from "../../mpi/functions.ts";
import type { Chunks, ExportSource } from "../exporter.ts";
import { checkRanks, eachRank, longestWallSeconds } from "../per-rank.ts";
import { exponential } from "../printf.ts";
import { peerTables, tableHeading, tableRow } from "./peers.ts";
import { rankSummary } from "./summary.ts";

const clockResolution = 1e-9;

export async function* writeClassic(source: ExportSource): Chunks {
  const { profile, detail, warn } = source;
  const { ranks, waitMethod } = profile.run;
  checkRanks(source);
  const labels = profile.functions.map(({ name }) => baseName(name).toLowerCase());
  if (waitMethod === "estimated" && labels.includes("recv")) {
    warn("The waits of recv are estimates. To measure them, run with --probe-waits or --trace.");
  }
  if (!detail) warn("This profile lacks peers by function, so the tables are empty; other unknowns are -1 or nan.");

  yield `Summary counts and timings\n\nTotal job time ${exponential(longestWallSeconds(profile))} sec\n`;
  yield `Total MPI processes ${ranks}\nWtime resolution is ${exponential(detail ? clockResolution : Number.NaN)} sec\n`;
  for await (const view of eachRank(source, "Writing ranks")) yield rankSummary(profile, labels, view);
  for (const table of peerTables) {
    yield tableHeading(table, ranks);
    if (!detail || !labels.includes(table.label)) continue;
    for await (const { rank, tallies } of eachRank(source, `Writing the ${table.title}`)) {
      const own = tallies?.filter((tally) => labels[tally.function] === table.label);
      yield tableRow(table, rank, ranks, own ?? []);
    }
  }
}
