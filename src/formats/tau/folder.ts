/** A folder of TAU's `profile.N.C.T` files, or one with a `MULTI__` folder of them for each metric. */
import { closeSync, fstatSync, readSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Profile } from "../../model/profile.ts";
import { checkpoint } from "../../model/progress.ts";
import { openToRead } from "../../system/input.ts";
import { type Input, inputLimits, tooLarge, withLineFeeds } from "../reading/input.ts";
import { FileParser } from "./file.ts";
import { TauJob } from "./job.ts";
import { bestMetric } from "./names.ts";
import { threadNumber } from "./thread.ts";

export interface ThreadFiles {
  readonly folder: string;
  readonly files: readonly { readonly name: string; readonly rank: number; readonly thread: number }[];
}

const metricPrefix = "MULTI__";
const mergedName = "tauprofile.xml";

function threadFiles(folder: string, names: readonly string[]): ThreadFiles | null {
  const files = names.flatMap((name) => {
    const parts = /^profile\.(\d+)\.(\d+)\.(\d+)$/.exec(name);
    return parts ? { name, rank: Number(parts[1]), thread: threadNumber(Number(parts[2]), Number(parts[3])) } : [];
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

/** A file's text, with a character for each byte. */
function textOf(path: string): string {
  const descriptor = openToRead(path);
  try {
    const { size } = fstatSync(descriptor);
    if (size > inputLimits.pieceBytes) throw tooLarge({ path }, "its size", inputLimits.pieceBytes);
    const bytes = Buffer.allocUnsafe(size);
    return withLineFeeds(bytes.toString("latin1", 0, readSync(descriptor, bytes)));
  } finally {
    closeSync(descriptor);
  }
}

export async function readTauFolder(input: Input, { folder, files }: ThreadFiles): Promise<Profile> {
  const job = new TauJob(input);
  job.draft.expectRanks(files[files.length - 1].rank + 1);
  const parser = new FileParser(input, job.vocabulary);
  for (let done = 0; done < files.length; done++) {
    await checkpoint(input.watch, "Reading profiles", done, files.length);
    const { name, rank, thread } = files[done];
    const path = `${folder}/${name}`;
    const { metric, metadata, timers, events } = parser.parse(path, textOf(path));
    if (done === 0) job.useMetric(metric);
    if (rank === files[0].rank) job.describe(metadata);
    job.add({ rank, thread, metadata, timers, events });
  }
  return job.finish("the file profile.RANK.0.0 is missing or holds no calls");
}
