/** A `profile.N.0.0` file for each rank, with its threads summed. */
import { appendFile } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Profile } from "../../model/profile.ts";
import { packageVersion } from "../../system/package.ts";
import type { ExportSource } from "../exporter.ts";
import { checkRanks, eachRank } from "../per-rank.ts";
import { encodeXml } from "../reading/xml.ts";
import { TextBuffer } from "../text-buffer.ts";
import { EventWriter } from "./events.ts";
import { messageEvents, ownMetadata } from "./names.ts";
import { type Line, TimerTree } from "./timers.ts";

/** pprof reads lines of up to 64 KiB, and a character can take six bytes. */
const longestValue = 8000;
const pieceBytes = 2 ** 20;
/** Making a file takes the system as long as its text takes us, so other threads make this many meanwhile. */
const filesAtOnce = 16;

/** This form costs the main thread less than that of node:fs/promises. */
const append = promisify(appendFile);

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

/** In pieces, since a rank may have a line for each of 100,000 nodes. */
function* fileText(
  buffer: TextBuffer,
  metadata: string,
  timers: readonly Line[],
  events: readonly string[],
): Iterable<Buffer> {
  const heading = `# Name Calls Subrs Excl Incl ProfileCalls # <metadata>${metadata}</metadata>\n`;
  buffer.text(`${timers.length} templated_functions_MULTI_TIME\n${heading}`);
  for (const timer of timers) {
    timer.write(buffer);
    if (buffer.length >= pieceBytes) yield buffer.take();
  }
  // pprof takes "0 userevents" for an error.
  const eventHeading =
    events.length > 0 ? `${events.length} userevents\n# eventname numevents max min mean sumsqr\n` : "";
  buffer.text(`0 aggregates\n${eventHeading}${events.join("")}`);
  yield buffer.take();
}

async function writeFiles(source: ExportSource, folder: string, events: EventWriter): Promise<void> {
  const { profile } = source;
  const [timers, common, buffer] = [new TimerTree(profile), jobMetadata(profile), new TextBuffer()];
  const writes: Promise<void>[] = [];
  try {
    for await (const view of eachRank(source, "Writing ranks")) {
      const path = join(folder, `profile.${view.rank}.0.0`);
      let write: Promise<void> | undefined;
      for (const piece of fileText(
        buffer,
        common + rankMetadata(profile, view.rank),
        timers.linesOf(view),
        events.linesOf(view),
      )) {
        await write;
        write = append(path, piece);
        // Its failure is thrown when its turn comes.
        write.catch(() => undefined);
      }
      if (write && writes.push(write) > filesAtOnce) await writes.shift();
    }
    await Promise.all(writes);
  } finally {
    // The folder may be about to be removed.
    await Promise.allSettled(writes);
  }
}

export async function writeTau(source: ExportSource, folder: string): Promise<void> {
  const { profile, warn } = source;
  checkRanks(source);
  const events = new EventWriter(profile);
  await writeFiles(source, folder, events);
  if (events.averaged.size > 0) {
    const names = [...events.averaged].map((name) => `"${name.slice(messageEvents.prefix.length)}"`).join(", ");
    warn(`The mean stands for the smallest and largest size, which are not known, in the events ${names}.`);
  }
  if (profile.regions?.length && !profile.pathRanks) {
    warn("This profile lacks calls by region, so a region's exclusive time includes its MPI calls.");
  }
}
