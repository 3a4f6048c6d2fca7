/** A folder of TAU's `profile.N.C.T` files, or one with a `MULTI__` folder of them for each metric. */
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Profile } from "../../model/profile.ts";
import { checkpoint } from "../../model/progress.ts";
import type { Input } from "../reading/input.ts";
import { FileParser } from "./file.ts";
import { TauJob } from "./job.ts";
import { bestMetric } from "./names.ts";
import { WholeFiles } from "./whole-files.ts";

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

export async function readTauFolder(input: Input, { folder, files }: ThreadFiles): Promise<Profile> {
  const job = new TauJob(input);
  job.draft.expectRanks(files[files.length - 1].rank + 1);
  const parser = new FileParser(input, job.vocabulary);
  const prefix = join(folder, "/");
  const texts = new WholeFiles(files.map(({ name }) => prefix + name));
  for (let done = 0; done < files.length; done++) {
    await checkpoint(input.watch, "Reading profiles", done, files.length);
    const { name, rank, isMain } = files[done];
    const { metric, metadata, timers, events } = parser.parse(prefix + name, await texts.next());
    if (done === 0) job.useMetric(metric);
    if (rank === files[0].rank) job.describe(metadata);
    if (done === sampleFiles) job.draft.expectGrowth(files.length / done);
    job.add({ rank, isMain, metadata, timers, events });
  }
  return job.finish("the file profile.RANK.0.0 is missing or holds no calls");
}
