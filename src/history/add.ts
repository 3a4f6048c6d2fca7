/** Adds summaries to a store, each job once. `store.ts` says why this is safe beside other collectors. */
import { join } from "node:path";
import { groupBy } from "../model/lists.ts";
import { type Engine, writeJobs } from "./engine.ts";
import type { StoredJob } from "./schema.ts";
import { quoted, readParquet } from "./sql.ts";
import {
  currentGeneration,
  type Generation,
  offerGeneration,
  type Store,
  unknownDate,
  withScratchFile,
} from "./store.ts";

/** A reader holds one row group for each thread. */
const rowsPerGroup = 16_384;

function dateOf({ startedAt }: StoredJob): string {
  return startedAt === null ? unknownDate : new Date(Math.floor(startedAt) * 1000).toISOString().slice(0, 10);
}

/** A job that was suspended may have been taken for a killed one, so a complete job replaces an incomplete one. */
function isNew({ status }: StoredJob, storedStatus: string | undefined): boolean {
  return storedStatus === undefined || (status === "complete" && storedStatus !== "complete");
}

async function missingFrom(
  engine: Engine,
  last: Generation | undefined,
  jobs: readonly StoredJob[],
): Promise<StoredJob[]> {
  const sql = `SELECT job, status FROM ${readParquet([last?.file ?? ""])} WHERE job IN (SELECT unnest($1))`;
  const ids = engine.duckDb.listValue(jobs.map(({ job }) => job));
  const rows = last ? await engine.rows<Pick<StoredJob, "job" | "status">>(sql, [ids]) : [];
  const stored = new Map(rows.map(({ job, status }) => [job, status]));
  return jobs.filter((job) => isNew(job, stored.get(job.job)));
}

async function writeGeneration(
  engine: Engine,
  last: Generation | undefined,
  jobs: readonly StoredJob[],
  file: string,
): Promise<void> {
  const batch = join(engine.scratch, "batch.parquet");
  await writeJobs(jobs, batch);
  const added = readParquet([batch]);
  const kept =
    last && `SELECT * FROM ${readParquet([last.file])} WHERE job NOT IN (SELECT job FROM ${added}) UNION ALL BY NAME`;
  await engine.rows(`COPY (${kept ?? ""} SELECT * FROM ${added}) TO ${quoted(file)}
    (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE ${rowsPerGroup})`);
}

/** Gives the number of jobs that the day lacked when this last wrote to it. */
async function addToDay(engine: Engine, store: Store, date: string, jobs: readonly StoredJob[]): Promise<number> {
  for (let added = 0; ; ) {
    const last = currentGeneration(store, date);
    try {
      const missing = await missingFrom(engine, last, jobs);
      if (missing.length === 0) return added;
      await withScratchFile(store.path, async (file) => {
        await writeGeneration(engine, last, missing, file);
        if (await offerGeneration(store, date, last, file)) added = missing.length;
      });
    } catch (error) {
      // Another collector may have removed the file while it was read.
      if (currentGeneration(store, date)?.number === last?.number) throw error;
    }
  }
}

/** Gives the number of jobs that were new. */
export async function addJobs(engine: Engine, store: Store, jobs: readonly StoredJob[]): Promise<number> {
  const distinct = new Map<string, StoredJob>();
  for (const job of jobs) if (isNew(job, distinct.get(job.job)?.status)) distinct.set(job.job, job);
  let added = 0;
  for (const [date, ofDay] of groupBy(distinct.values(), dateOf)) added += await addToDay(engine, store, date, ofDay);
  return added;
}

/** Those of `stamps` that a job of the store has. */
export async function storedStamps(engine: Engine, store: Store, stamps: readonly string[]): Promise<Set<string>> {
  if (stamps.length === 0) return new Set();
  const sql = "SELECT stamp FROM jobs WHERE stamp IN (SELECT unnest($1))";
  const rows = await engine.reading(store, () =>
    engine.rows<{ stamp: string }>(sql, [engine.duckDb.listValue([...stamps])]),
  );
  return new Set(rows.map(({ stamp }) => stamp));
}
