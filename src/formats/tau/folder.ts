/** A folder of TAU's `profile.N.C.T` files, or one with a `MULTI__` folder of them for each metric. */
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Profile } from "../../model/profile.ts";
import { checkpoint } from "../../model/progress.ts";
import { type Input, inputLimits, tooLarge, withLineFeeds } from "../reading/input.ts";
import { FileParser } from "./file.ts";
import { TauJob } from "./job.ts";
import { bestMetric } from "./names.ts";

export interface ThreadFiles {
  readonly folder: string;
  readonly files: readonly { readonly name: string; readonly rank: number; readonly isMain: boolean }[];
}

const metricPrefix = "MULTI__";
const mergedName = "tauprofile.xml";
/** This many files show how large the tables will be. */
const sampleFiles = 256;

function threadFiles(folder: string, names: readonly string[]): ThreadFiles | null {
  const files = names.flatMap((name) => {
    const parts = /^profile\.(\d+)\.(\d+)\.(\d+)$/.exec(name);
    return parts ? { name, rank: Number(parts[1]), isMain: parts[2] === "0" && parts[3] === "0" } : [];
  });
  return files.length > 0 ? { folder, files: files.sort((a, b) => a.rank - b.rank) } : null;
}

export async function findTauProfiles({ path }: Input): Promise<ThreadFiles | { merged: string } | null> {
  const names = await readdir(path);
  const own = threadFiles(path, names);
  if (own) return own;
  const metrics = names.filter((name) => name.startsWith(metricPrefix)).map((name) => name.slice(metricPrefix.length));
  if (metrics.length === 0) return names.includes(mergedName) ? { merged: join(path, mergedName) } : null;
  const folder = join(path, metricPrefix + (bestMetric(metrics) ?? metrics[0]));
  return threadFiles(folder, await readdir(folder));
}

/** Reads whole files through one buffer, a character to a byte. For small files that takes three system calls. */
function wholeFileReader(): (path: string) => string {
  let buffer = Buffer.allocUnsafe(2 ** 18);
  return (path) => {
    // A pipe under a profile's name must not block the reader.
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      let length = readSync(descriptor, buffer, 0, buffer.length, 0);
      if (length === buffer.length) {
        const { size } = fstatSync(descriptor);
        if (size > inputLimits.pieceBytes) throw tooLarge({ path }, "its size", inputLimits.pieceBytes);
        buffer = Buffer.allocUnsafe(Math.max(size + 1, buffer.length));
        length = readSync(descriptor, buffer, 0, buffer.length, 0);
      }
      return withLineFeeds(buffer.toString("latin1", 0, length));
    } finally {
      closeSync(descriptor);
    }
  };
}

export async function readTauFolder(input: Input, { folder, files }: ThreadFiles): Promise<Profile> {
  const job = new TauJob(input);
  job.draft.expectRanks(files[files.length - 1].rank + 1);
  const parser = new FileParser(input, job.vocabulary);
  const read = wholeFileReader();
  const prefix = join(folder, "/");
  for (let done = 0; done < files.length; done++) {
    await checkpoint(input.watch, "Reading profiles", done, files.length);
    const { name, rank, isMain } = files[done];
    const { metric, metadata, timers, events } = parser.parse(prefix + name, read(prefix + name));
    if (done === 0) job.useMetric(metric);
    if (rank === files[0].rank) job.describe(metadata);
    if (done === sampleFiles) job.draft.expectGrowth(files.length / done);
    job.add({ rank, isMain, metadata, timers, events });
  }
  return job.finish("the file profile.RANK.0.0 is missing or holds no calls");
}
