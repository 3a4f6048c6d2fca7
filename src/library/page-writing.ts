/** Gathers what a page shows and writes the file. It is loaded only when a page is asked for. */
import { open as openFile, readFile, stat, writeFile } from "node:fs/promises";
import type { History } from "../analysis/history/results.ts";
import type { Prediction } from "../analysis/predict/results.ts";
import { usualProposals } from "../analysis/predict/usual.ts";
import type { Report } from "../analysis/results.ts";
import { timelineOf } from "../analysis/trace/timeline.ts";
import { RankscopeError } from "../model/error.ts";
import type { RunInfo } from "../model/profile.ts";
import type { Watch } from "../model/progress.ts";
import type { TraceWindow } from "../model/trace.ts";
import { formatSeconds } from "../model/units.ts";
import { findRun, onlyJob } from "../record/find/folder.ts";
import { firstProcess } from "../record/find/listing.ts";
import type { Job } from "../record/storage/job.ts";
import { checkOutputFile, writeOutput } from "../system/output.ts";
import { packagePath } from "../system/package.ts";
import { documentOf, signatureOf, signatureStart } from "../web/document.ts";
import { BlockWriter } from "../web/embed/block-writer.ts";
import type { PageData } from "../web/page-data.ts";
import { type RunContent, runPage } from "../web/run-page.ts";
import { readSources } from "../web/sources.ts";
import { report } from "./analyses.ts";
import { stuck } from "./live.ts";
import type { Run } from "./open.ts";
import { predict } from "./predict.ts";

export interface PageOptions extends Watch {
  /** Replaces any file that is already there. Without it, only an earlier page of the same runs is replaced. */
  readonly replace?: boolean;
}

export interface RunPageOptions extends PageOptions {
  /** Embeds the source of hot functions, and the lines around each call site. */
  readonly source?: boolean;
  /** The part of a trace that the timeline holds. */
  readonly window?: TraceWindow;
}

/** Calls and regions in a timeline. A million take 5 to 10 MB. */
const mostEvents = 1_200_000;
/** Each prediction replays the whole trace, so a page of a longer one only names the command. */
const mostPredictedCalls = 5_000_000;
const headBytes = 256;

async function startsWithSignature(path: string, signature: string): Promise<boolean> {
  if (!(await stat(path).catch(() => null))?.isFile()) return false;
  const file = await openFile(path);
  const { buffer } = await file.read({ buffer: Buffer.alloc(headBytes) }).finally(() => file.close());
  return buffer.includes(signature);
}

export function signatureOfRuns(runs: readonly RunInfo[]): string {
  return signatureOf(runs.map(({ tool, command, startedAt, ranks }) => [tool, command, startedAt, ranks]));
}

/** A store's page replaces an earlier one of the same filter, however many jobs were added since. */
export function signatureOfHistory({ store, filter }: History): string {
  return signatureOf([store, filter]);
}

/** It needs only the start of one file, so a page of another run is noticed before this one is read. */
function signatureOfJob({ name, files }: Job): string {
  const first = firstProcess(files)?.info;
  return signatureOf([name, first?.originRealtime, first?.size]);
}

async function checkPlace(path: string, signature: string, { replace }: PageOptions): Promise<void> {
  await checkOutputFile(path, replace || (await startsWithSignature(path, signature)));
}

export async function checkPagePlace(path: string, runPath: string | null, options: PageOptions): Promise<void> {
  const run = runPath === null ? null : await findRun(runPath);
  await checkPlace(path, run ? signatureOfJob(onlyJob(run)) : signatureStart, options);
}

/** The place is checked before `gather` does its work. */
export async function writeDocument(
  path: string,
  signature: string,
  options: PageOptions,
  gather: (writer: BlockWriter) => Promise<PageData>,
): Promise<void> {
  await checkPlace(path, signature, options);
  await writeOutput(path, true, options, async (temporary) => {
    const [script, styles] = await Promise.all(
      ["page.js", "page.css"].map((name) => readFile(packagePath("dist", name), "utf8")),
    );
    const writer = new BlockWriter(options);
    const data = await gather(writer);
    await writeFile(temporary, documentOf(data, writer.blocks, { script, styles }, signature), {
      signal: options.signal,
    });
  });
}

async function traceOf({ path, trace, replay }: Run, options: RunPageOptions): Promise<RunContent["trace"]> {
  if (trace && replay) {
    return {
      summary: replay.summary,
      threads: trace.threads,
      timeline: await timelineOf(trace, replay, options.window, { ...options, mostEvents }),
    };
  }
  if (Object.values(options.window ?? {}).every((limit) => limit === undefined)) return null;
  throw new RankscopeError(
    `${path} has no trace, which --from, --until and --ranks need.`,
    "Record one with `rankscope run --trace`.",
  );
}

async function predictionsOf(run: Run, result: Report, watch: Watch): Promise<Prediction[]> {
  if (result.run.status !== "complete" || !result.trace || result.trace.stop) return [];
  if (result.trace.calls > mostPredictedCalls) return [];
  const predictions: Prediction[] = [];
  for (const proposal of usualProposals(result)) {
    try {
      predictions.push(await predict(run, proposal, watch));
    } catch (error) {
      // Nobody asked for this prediction, so a refusal must not cost them the page.
      if (!(error instanceof RankscopeError)) throw error;
    }
  }
  return predictions.sort((a, b) => a.predictedSeconds - b.predictedSeconds);
}

async function contentOf(run: Run, options: RunPageOptions): Promise<RunContent> {
  const { profile } = run;
  const trace = await traceOf(run, options);
  const waits = run.job && profile.run.status !== "complete" ? await stuck(run, options) : null;
  const blockedAt = waits?.groups.flatMap(({ frames }) => frames.slice(0, 1));
  const result = report(run);
  const blamed = result.findings.flatMap(({ code }) => code);
  return {
    path: run.path,
    profile,
    report: result,
    predictions: await predictionsOf(run, result, options),
    stuck: waits,
    trace,
    sources: options.source ? await readSources(profile, blockedAt, blamed) : null,
  };
}

function warningsOf({ sources, trace }: RunContent): string[] {
  const warnings = [
    sources?.length === 0 && "no source file of the program can be read here, so the page holds no source lines",
    trace?.timeline.shortened &&
      `the trace is too large for one page, so the timeline ends at ${formatSeconds(trace.timeline.toSeconds)} of ` +
        `${formatSeconds(trace.timeline.traceSeconds)}; choose a part with --from, --until and --ranks`,
  ];
  return warnings.filter((warning) => typeof warning === "string");
}

export async function writeRunPage(run: Run, path: string, options: RunPageOptions): Promise<{ warnings: string[] }> {
  let warnings: string[] = [];
  const signature = run.job ? signatureOfJob(run.job) : signatureOfRuns([run.profile.run]);
  await writeDocument(path, signature, options, async (writer) => {
    const content = await contentOf(run, options);
    warnings = warningsOf(content);
    return runPage(content, writer);
  });
  return { warnings };
}
