/** An OTF2 3.0 archive, for Vampir and Scalasca. */
import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Playback } from "../../model/playback.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { packageVersion } from "../../system/package.ts";
import { ChunkFile, chunkBytes, definitionChunkBytes, emptyFileBytes, fileEnd, fileStart, u64 } from "./chunks.ts";
import { Definitions } from "./definitions.ts";
import { Events } from "./events.ts";

const bufferBytes = { least: 2 ** 10, most: 2 ** 16, inAll: 2 ** 28 } as const;
const formatVersions = [3, 2];
const libraryVersion = [3, 0, 2];
const plainUncompressedFiles = [1, 1];
const noItems = [0, 0, 0, 0];

function anchor(definitionChunk: number, locations: number, definitions: number, command: string): Buffer {
  const text = (value: string): Buffer => Buffer.from(`${value.replaceAll("\0", "")}\0`);
  const [properties, snapshots, thumbnails] = [noItems, noItems, noItems];
  return Buffer.from([
    ...fileStart,
    ...text("OTF2"),
    ...formatVersions,
    ...libraryVersion,
    ...u64(chunkBytes),
    ...u64(definitionChunk),
    ...plainUncompressedFiles,
    ...u64(locations),
    ...u64(definitions),
    ...text(""),
    ...text(`rankscope ${packageVersion()}`),
    ...text(command),
    ...properties,
    ...randomBytes(8),
    ...snapshots,
    ...thumbnails,
    ...fileEnd,
    0,
  ]);
}

/** All event files are written at once. Their buffers share a fixed amount of memory, but each gets at least 1 KiB. */
function eventFiles(threads: number, pathOf: (place: number) => string): ChunkFile[] {
  const bytes = Math.max(bufferBytes.least, Math.min(bufferBytes.most, Math.floor(bufferBytes.inAll / threads)));
  const memory = Buffer.alloc(bytes * threads);
  const framing = { chunkBytes, numbered: true };
  return Array.from(
    { length: threads },
    (_, place) => new ChunkFile(pathOf(place), framing, memory.subarray(place * bytes, (place + 1) * bytes)),
  );
}

/** Fills an empty folder. Tools open its `traces.otf2`. */
export async function writeArchive(playback: Playback, folder: string, watch: Watch): Promise<void> {
  const { trace, locations } = playback;
  const definitionChunk = definitionChunkBytes(locations.length);
  const local = (place: number, ending: string): string => join(folder, "traces", `${place}.${ending}`);
  await mkdir(join(folder, "traces"));
  const definitionFraming = { chunkBytes: definitionChunk, numbered: false };
  const global = new ChunkFile(join(folder, "traces.def"), definitionFraming, Buffer.alloc(definitionChunk));
  const files = eventFiles(locations.length, (place) => local(place, "evt"));
  const definitions = new Definitions(playback, global);
  const events = new Events(playback, definitions, files);
  for (const done of playback.play(events)) await checkpoint(watch, "Writing the trace", done, 1);
  const last = events.finish();
  for (const [place, file] of files.entries()) {
    await checkpoint(watch, "Closing the archive", place, files.length);
    file.close();
    new ChunkFile(local(place, "def"), definitionFraming, Buffer.alloc(emptyFileBytes)).close();
  }
  definitions.write(
    files.map((file) => file.records),
    events.first,
    last,
  );
  global.close();
  await writeFile(
    join(folder, "traces.otf2"),
    anchor(definitionChunk, locations.length, global.records, trace.run.command ?? ""),
  );
}
