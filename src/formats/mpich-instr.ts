/** Regions as MPICH's durations and counters as its counters. MPICH's lines do not say whose they are; ours do. */
import { checkpoint } from "../model/progress.ts";
import { regionNames } from "../model/regions.ts";
import { printable } from "../model/text.ts";
import { spansByRank } from "./by-rank.ts";
import type { Chunks, ExportSource } from "./exporter.ts";
import { exponential, whole } from "./printf.ts";
import { valuesByRow } from "./regions.ts";

const descriptionWidth = 40;
const ranksPerChunk = 256;

function line(rank: number, name: string, fields: readonly string[]): string {
  const description = `[${rank}] ${name}`;
  const padding = " ".repeat(Math.max(0, descriptionWidth - Buffer.byteLength(description)));
  return `${description}${padding}:\t${fields.join("\t")}\n`;
}

export async function* writeMpichInstr({ profile, watch, warn }: ExportSource): Chunks {
  const { regions, counters, run } = profile;
  if (!regions?.length && !counters?.length) return warn("This run has no regions or counters, so there are no lines.");
  const durationNames = profile.regionTree.map((_, region) => printable(regionNames(profile, region).join(":")));
  const counterNames = profile.names.map(printable);
  const [regionsOf, countersOf] = [spansByRank(regions, run.ranks), spansByRank(counters, run.ranks)];
  const valuesOf = valuesByRow(profile);
  let text = "";
  for (let rank = 0; rank < run.ranks; rank++) {
    for (let { start: row, end } = regionsOf(rank); regions && row < end; row++) {
      if (regions.count[row] === 0) continue;
      const extras = valuesOf(row).map(({ value }) => whole(value));
      const fields = [whole(regions.count[row]), exponential(regions.seconds[row]), ...extras];
      text += line(rank, durationNames[regions.region[row]], fields);
    }
    for (let { start: row, end } = countersOf(rank); counters && row < end; row++) {
      text += line(rank, counterNames[counters.name[row]], [whole(counters.max[row]), whole(counters.total[row])]);
    }
    if ((rank + 1) % ranksPerChunk !== 0) continue;
    yield text;
    text = "";
    await checkpoint(watch, "Writing ranks", rank, run.ranks);
  }
  yield text;
}
