import { basename } from "node:path";
import { type CodeSelection, selectCode } from "../analysis/selection/select.ts";
import type { Replay } from "../analysis/trace/result.ts";
import { withinRegion } from "../analysis/within-region.ts";
import type { DetailSource } from "../model/detail.ts";
import { RankscopeError } from "../model/error.ts";
import { marked } from "../model/lists.ts";
import type { Note, Profile } from "../model/profile.ts";
import type { ReadOptions } from "../model/progress.ts";
import type { Trace } from "../model/trace.ts";
import { findRun, onlyJob } from "../record/find/folder.ts";
import { noJobs } from "../record/find/listing.ts";
import type { ProfileReadOptions } from "../record/profile/read.ts";
import type { Job } from "../record/storage/job.ts";
import { checkOutputFile, writeOutput } from "../system/output.ts";
import type { Recorded } from "./recorded.ts";

export type { CodeSelection };
export type OpenOptions = ProfileReadOptions & CodeSelection;

export interface Run {
  readonly path: string;
  readonly profile: Profile;
  /** `null` where the source holds nothing finer than the profile. */
  readonly detail: DetailSource | null;
  /** The recorded files; `null` for another tool's profile. */
  readonly job: Job | null;
  /** Every call in order, and what a replay found; both `null` without --trace, when omitted, or for a part of a run. */
  readonly trace: Trace | null;
  readonly replay: Replay | null;
}

/** Reads a run folder, a packed run, one job of either, or another tool's profile. */
export async function open(path: string, options: OpenOptions = {}): Promise<Run> {
  const { tablesOfPaths, ...run } = await openWhole(path, options);
  const profile = selectCode(run.profile, options);
  if (options.focus === undefined) return { ...run, profile };
  const kept = marked(profile.paths?.length ?? 0, profile.pathRanks?.path ?? []);
  return {
    ...run,
    profile: { ...profile, ...(await tablesOfPaths?.(kept)) },
    detail: run.detail && detailOfPaths(run.detail, kept),
    trace: null,
    replay: null,
  };
}

/** Keeps the counters of the call paths that `kept` marks. */
function detailOfPaths(detail: DetailSource, kept: Uint8Array): DetailSource {
  return async function* () {
    for await (const { rank, counters } of detail())
      yield { rank, counters: counters.filter(({ path }) => kept[path]) };
  };
}

async function openWhole(path: string, options: OpenOptions): Promise<Run & Partial<Pick<Recorded, "tablesOfPaths">>> {
  const run = await findRun(path);
  if (run) {
    const { openRecorded } = await import("./recorded.ts");
    const job = onlyJob(run);
    return { path, job, ...(await openRecorded(job, options)) };
  }
  const { importProfile } = await import("../formats/import.ts");
  const whole = await importProfile(path, options);
  const profile = options.region === undefined ? whole : withinRegion(whole, options.region);
  return { path, profile, detail: null, job: null, trace: null, replay: null };
}

/** A path for `open` for each MPI job of a run, in order of starting. Any other path is given back as it is. */
export async function listJobs(path: string): Promise<string[]> {
  return (await findRun(path))?.jobs.map((job) => job.path) ?? [path];
}

export interface PackOptions extends ReadOptions {
  readonly replace?: boolean;
}

/** Writes a run, with its symbols resolved, to one compressed file. The notes say which symbols were not to be had. */
export async function pack(path: string, output: string, options: PackOptions = {}): Promise<Note[]> {
  const run = await findRun(path);
  if (!run) {
    throw new RankscopeError(`${path} is not a run folder.`, "Only what `rankscope run` recorded can be packed.");
  }
  if (run.jobs.length === 0) throw noJobs(run);
  await checkOutputFile(output, options.replace ?? false);
  const { writePack } = await import("../record/pack/write.ts");
  const folder = basename(output).replace(/\.(tgz|tar\.gz)$/, "");
  let notes: Note[] = [];
  await writeOutput(output, options.replace ?? false, options, async (temporary) => {
    notes = await writePack(run, temporary, /^\.*$/.test(folder) ? "run" : folder, options);
  });
  return notes;
}
