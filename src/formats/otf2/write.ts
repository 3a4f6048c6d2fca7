/** An OTF2 3.0 archive, for Vampir and Scalasca. */
import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Playback } from "../../model/playback.ts";
import { checkpoint, type Watch } from "../../model/progress.ts";
import { packageVersion } from "../../system/package.ts";
import { ChunkFile, chunkBytes, definitionChunkBytes, fileEnd, fileStart, u64 } from "./chunks.ts";
import { Definitions } from "./definitions.ts";
import { Events } from "./events.ts";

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

/** Fills an empty folder. Tools open its `traces.otf2`. */
export async function writeArchive(playback: Playback, folder: string, watch: Watch): Promise<void> {
  const { trace, lanes } = playback;
  const definitionChunk = definitionChunkBytes(lanes.length);
  const local = (place: number, ending: string): string => join(folder, "traces", `${place}.${ending}`);
  await mkdir(join(folder, "traces"));
  const global = new ChunkFile(join(folder, "traces.def"), definitionChunk, false);
  const files = lanes.map((_, place) => new ChunkFile(local(place, "evt"), chunkBytes, true));
  const definitions = new Definitions(playback, global);
  const events = new Events(playback, definitions, files);
  for (const done of playback.play(events)) {
    await checkpoint(watch, "Writing the trace", done, 1);
    for (const file of files) if (file.hasFullChunks) await file.flush();
  }
  const last = events.finish();
  for (const [place, file] of files.entries()) {
    await checkpoint(watch, "Closing the archive", place, files.length);
    await Promise.all([file.close(), new ChunkFile(local(place, "def"), definitionChunk, false).close()]);
  }
  definitions.write(
    files.map((file) => file.records),
    events.first,
    last,
  );
  await global.close();
  await writeFile(
    join(folder, "traces.otf2"),
    anchor(definitionChunk, lanes.length, global.records, trace.run.command ?? ""),
  );
}
