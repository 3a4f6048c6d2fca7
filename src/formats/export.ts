/** Takes an exporter's output to a stream, or whole to a file or folder. */
import { mkdir, readdir } from "node:fs/promises";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { RankscopeError } from "../model/error.ts";
import { unlessStopped } from "../model/progress.ts";
import { checkOutput, checkOutputFile, writeChunks, writeOutput } from "../system/output.ts";
import type { Exporter, ExportSource } from "./exporter.ts";

/** Refuses what the exporter cannot write to. */
export async function checkDestination(
  exporter: Exporter,
  destination: string | Writable,
  replace: boolean,
): Promise<void> {
  if (exporter.makes !== "folder") {
    if (typeof destination === "string") await checkOutputFile(destination, replace);
    return;
  }
  if (typeof destination !== "string") {
    throw new RankscopeError(
      "This format is a folder of files, which cannot go to a stream.",
      "Name a folder with -o.",
    );
  }
  const contents = await readdir(destination).catch(() => null);
  if (contents?.length) {
    throw new RankscopeError(
      `${destination} already exists and holds files.`,
      "Remove it, or choose another name with -o.",
    );
  }
  // An empty folder may be replaced without --force, since nothing is lost.
  const existing = await checkOutput(destination, true);
  if (existing && !existing.isDirectory()) {
    throw new RankscopeError(`${destination} already exists, and is not a folder.`, "Choose another name with -o.");
  }
}

export async function exportTo(
  exporter: Exporter,
  source: ExportSource,
  destination: string | Writable,
  replace: boolean,
): Promise<void> {
  await checkDestination(exporter, destination, replace);
  exporter.checkSize?.(source.profile.run.ranks);
  if (exporter.makes === "folder") {
    const write = await exporter.load();
    return writeOutput(destination as string, true, source.watch, async (temporary) => {
      await mkdir(temporary);
      await write(source, temporary);
    });
  }
  const write = await exporter.load();
  if (typeof destination !== "string")
    return unlessStopped(source.watch, pipeline(write(source), destination, { end: false }));
  return writeOutput(destination, replace, source.watch, (temporary) => writeChunks(temporary, write(source)));
}
