/** A `profile.N.0.0` file for each rank, with its threads summed. */
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Profile } from "../../model/profile.ts";
import { packageVersion } from "../../system/package.ts";
import type { ExportSource } from "../exporter.ts";
import { checkRanks, eachRank } from "../per-rank.ts";
import { encodeXml } from "../reading/xml.ts";
import { EventWriter } from "./events.ts";
import { messageEvents, ownMetadata } from "./names.ts";
import { type Line, TimerTree } from "./timers.ts";

/** pprof reads lines of up to 64 KiB, and a character can take six bytes. */
const longestValue = 8000;
/** A rank may have 100,000 long lines, which would not fit into one string. */
const linesPerWrite = 1000;

function attributes(values: Readonly<Record<string, string | number | null | undefined>>): string {
  const known = Object.entries(values).filter(
    ([, value]) => value !== null && value !== undefined && !Number.isNaN(value),
  );
  const encoded = known.map(([name, value]) => [name, encodeXml(String(value).slice(0, longestValue))]);
  return encoded.map(([name, value]) => `<attribute><name>${name}</name><value>${value}</value></attribute>`).join("");
}

function jobMetadata({ run }: Profile): string {
  return attributes({
    // Hatchet takes the first value for the metric.
    "Metric Name": "TIME",
    "Command Line": run.command,
    [ownMetadata.version]: packageVersion(),
    [ownMetadata.ranks]: run.ranks,
    [ownMetadata.mpi]: run.mpi,
  });
}

function rankMetadata({ run, ranks, hosts }: Profile, rank: number): string {
  const host = hosts[ranks.host[rank]];
  const timestamp = (seconds: number): number => Math.round(((run.startedAt ?? Number.NaN) + seconds) * 1e6);
  return attributes({
    Hostname: host,
    "Node Name": host,
    "MPI Processor Name": host,
    "Starting Timestamp": timestamp(-ranks.initSeconds[rank] || 0),
    "Ending Timestamp": timestamp(ranks.wallSeconds[rank] + (ranks.finalizeSeconds[rank] || 0)),
  });
}

function writeFile(path: string, metadata: string, timers: readonly Line[], events: readonly string[]): void {
  const lines = [
    `${timers.length} templated_functions_MULTI_TIME\n`,
    `# Name Calls Subrs Excl Incl ProfileCalls # <metadata>${metadata}</metadata>\n`,
    ...timers.map((timer) => timer.text()),
    "0 aggregates\n",
    // pprof takes "0 userevents" for an error.
    events.length > 0 ? `${events.length} userevents\n# eventname numevents max min mean sumsqr\n` : "",
    ...events,
  ];
  for (let at = 0; at < lines.length; at += linesPerWrite)
    appendFileSync(path, lines.slice(at, at + linesPerWrite).join(""));
}

export async function writeTau(source: ExportSource, folder: string): Promise<void> {
  const { profile, warn } = source;
  checkRanks(source);
  const [timers, events, common] = [new TimerTree(profile), new EventWriter(profile), jobMetadata(profile)];
  for await (const view of eachRank(source, "Writing ranks")) {
    const metadata = common + rankMetadata(profile, view.rank);
    writeFile(join(folder, `profile.${view.rank}.0.0`), metadata, timers.linesOf(view), events.linesOf(view));
  }
  if (events.averaged.size > 0) {
    const names = [...events.averaged].map((name) => `"${name.slice(messageEvents.prefix.length)}"`).join(", ");
    warn(`The smallest and largest sizes are unknown in the events ${names}, so the mean is written for both.`);
  }
  if (profile.regions?.length && !profile.pathRanks) {
    warn("This profile lacks calls by region, so a region's exclusive time includes its MPI calls.");
  }
}
