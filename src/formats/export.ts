/** Takes an exporter's output to a stream, or whole to a file or folder. */
import { mkdir, readdir, writeFile } from "node:fs/promises";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { RankscopeError } from "../model/error.ts";
import { writeWhole } from "../system/output.ts";
import type { Exporter, ExportSource } from "./exporter.ts";

export async function exportToStream(exporter: Exporter, source: ExportSource, stream: Writable): Promise<void> {
  if (exporter.makes === "folder") {
    throw new RankscopeError(
      "This format is a folder of files, which cannot go to a stream.",
      "Name a folder with -o.",
    );
  }
  const write = await exporter.load();
  await pipeline(write(source), stream, { end: false });
}

export async function exportToPath(
  exporter: Exporter,
  source: ExportSource,
  path: string,
  replace: boolean,
): Promise<void> {
  const contents = await readdir(path).catch(() => null);
  if (exporter.makes !== "folder") {
    if (contents) throw new RankscopeError(`${path} is a folder.`, "Name a file with -o.");
    const write = await exporter.load();
    return writeWhole(path, replace, (temporary) => writeFile(temporary, write(source)));
  }
  if (contents?.length) {
    throw new RankscopeError(`${path} already exists and holds files.`, "Remove it, or choose another name with -o.");
  }
  const write = await exporter.load();
  // Nothing is lost by filling an empty folder, so that needs no asking.
  await writeWhole(path, replace || contents !== null, async (temporary) => {
    await mkdir(temporary);
    await write(source, temporary);
  });
}
