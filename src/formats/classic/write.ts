/** MPI_PROFILING_STATS, as the classic timer library lays it out. */
import { bareName } from "../../mpi/functions.ts";
import type { Chunks, ExportSource } from "../exporter.ts";
import { checkRanks, eachRank, longestWallSeconds, type RankView } from "../per-rank.ts";
import { exponential } from "../printf.ts";
import { cellBytes, peerTables, tableHeading, tableRow } from "./peers.ts";
import { rankSummary } from "./summary.ts";

const clockResolution = 1e-9;
/** Each pass over the ranks reads the run again, so one pass also prepares the next tables, up to this many bytes. */
const heldBytes = 2 ** 27;

interface Section {
  readonly heading: string;
  /** A rank's lines; `null` for a section that is known to have none. */
  readonly linesOf: ((view: RankView) => string) | null;
}

async function* writeSections(source: ExportSource, sections: readonly Section[]): Chunks {
  const perPass = 1 + Math.floor(heldBytes / (cellBytes * source.profile.run.ranks ** 2));
  const waiting = sections.filter(({ linesOf }) => linesOf);
  const held = new Map<Section, Buffer[]>();
  for (const section of sections) {
    yield section.heading;
    yield* held.get(section) ?? [];
    if (!section.linesOf || held.delete(section)) continue;
    const [, ...later] = waiting.splice(0, perPass);
    for (const other of later) held.set(other, []);
    for await (const view of eachRank(source, "Writing ranks")) {
      yield section.linesOf(view);
      for (const other of later) held.get(other)?.push(Buffer.from(other.linesOf?.(view) ?? ""));
    }
  }
}

export async function* writeClassic(source: ExportSource): Chunks {
  const { profile, detail, warn } = source;
  const { ranks, waitMethod } = profile.run;
  checkRanks(source);
  const labels = profile.functions.map(({ name }) => bareName(name).toLowerCase());
  if (waitMethod === "estimated" && labels.includes("recv")) {
    warn("The waiting times of receives are estimates. To measure them, run with --probe-waits or --trace.");
  }
  if (!detail)
    warn(
      "This profile does not record each function's peers, so the peer tables are empty. Other unknown values are written as -1 or nan.",
    );

  const heading =
    `Summary counts and timings\n\nTotal job time ${exponential(longestWallSeconds(profile))} sec\n` +
    `Total MPI processes ${ranks}\nWtime resolution is ${exponential(detail ? clockResolution : Number.NaN)} sec\n`;
  const tables = peerTables.map((table): Section => {
    const linesOf = ({ rank, counters }: RankView): string =>
      tableRow(table, rank, ranks, counters?.filter((counter) => labels[counter.function] === table.label) ?? []);
    return { heading: tableHeading(table, ranks), linesOf: detail && labels.includes(table.label) ? linesOf : null };
  });
  yield* writeSections(source, [{ heading, linesOf: (view) => rankSummary(profile, labels, view) }, ...tables]);
}
