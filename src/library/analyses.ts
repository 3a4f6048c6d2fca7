import { type Breakdown, breakdownOf, type Selection } from "../analysis/breakdown.ts";
import { diffOf } from "../analysis/compare/diff.ts";
import { type Digest, digestOf } from "../analysis/compare/digest.ts";
import type { Diff, Scaling, ScalingMode } from "../analysis/compare/results.ts";
import { scalingOf } from "../analysis/compare/scaling.ts";
import { reportOf } from "../analysis/report.ts";
import type { Report } from "../analysis/results.ts";
import { changedRun } from "../analysis/trace/changed-run.ts";
import { stepEndsOf } from "../analysis/trace/step-ends.ts";
import { coversRun } from "../analysis/waiting/coverage.ts";
import { RankscopeError } from "../model/error.ts";
import { optionalParts } from "../model/profile.ts";
import { listJobs, type OpenOptions, open, type Run } from "./open.ts";

export type * from "../analysis/breakdown.ts";
export type * from "../analysis/compare/results.ts";
export type * from "../analysis/compute/results.ts";
export type * from "../analysis/results.ts";
export type { RegionValue } from "../model/regions.ts";

/** Where the time went, the efficiencies, the findings, and the cost of each function, call site and region. */
export function report({ profile, trace, replay }: Run): Report {
  if (!trace || !replay || !coversRun(replay.summary)) return reportOf(profile, replay?.summary);
  return reportOf(profile, replay.summary, (change) => changedRun(trace, stepEndsOf(profile), change).savedSeconds);
}

/** The named tables, each cut to its most important rows. */
export function breakdown<Name extends keyof Breakdown>(
  run: Run,
  tables: readonly Name[],
  selection?: Selection,
): Pick<Breakdown, Name> {
  return breakdownOf(run.profile, tables, selection);
}

/** A run given by its path is let go as soon as it is read, so that many large ones fit in memory. */
async function digest(run: Run | string, options: OpenOptions): Promise<Digest> {
  if (typeof run !== "string") return digestOf(run.path, run.profile);
  const { profile } = await open(run, { ...options, omit: optionalParts }).catch((error: unknown) => {
    // Among several runs, a message must say which one it means.
    if (!(error instanceof RankscopeError)) throw error;
    throw new RankscopeError(
      error.message.replace(/^Th(e|is) run\b/, () => run),
      error.cure,
    );
  });
  return digestOf(run, profile);
}

/** What changed from one run to another. `options` are for opening runs that are given by their paths. */
export async function diff(before: Run | string, after: Run | string, options: OpenOptions = {}): Promise<Diff> {
  return diffOf(await digest(before, options), await digest(after, options));
}

export interface ScalingOptions extends OpenOptions {
  /** `strong` by default. */
  readonly mode?: ScalingMode;
}

/** Each job of a run. A run without jobs is given back as it is, so that opening it says why it has none. */
async function jobsOf(run: Run | string): Promise<(Run | string)[]> {
  const jobs = typeof run === "string" ? await listJobs(run) : [];
  return jobs.length > 1 ? jobs : [run];
}

/**
 * Speed-up and efficiency over the rank counts of some runs, and the calls whose cost grows fastest. A path of a run with
 * several jobs stands for them all.
 */
export async function scaling(runs: readonly (Run | string)[], options: ScalingOptions = {}): Promise<Scaling> {
  const digests: Digest[] = [];
  for (const run of runs) for (const job of await jobsOf(run)) digests.push(await digest(job, options));
  return scalingOf(digests, options.mode ?? "strong");
}
