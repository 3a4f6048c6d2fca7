/** Self-contained HTML reports. */
import type { Diff, Scaling } from "../analysis/compare/results.ts";
import type { History } from "../analysis/history/results.ts";
import type { Run } from "./open.ts";
import type { PageOptions, RunPageOptions } from "./page-writing.ts";

export type { PageOptions, RunPageOptions };

/**
 * Refuses a place to which a page could not be written, as far as that can be told before the long work of reading runs.
 * `run` is the path of the run that `writePage` will get, or `null` for a comparison.
 */
export async function checkPage(run: string | null, path: string, options: PageOptions = {}): Promise<void> {
  const { checkPagePlace } = await import("./page-writing.ts");
  await checkPagePlace(path, run, options);
}

/** Writes the report of a run. The warnings say what was asked for and is not in it. */
export async function writePage(run: Run, path: string, options: RunPageOptions = {}): Promise<{ warnings: string[] }> {
  const { writeRunPage } = await import("./page-writing.ts");
  return writeRunPage(run, path, options);
}

export async function writeDiffPage(diff: Diff, path: string, options: PageOptions = {}): Promise<void> {
  const { signatureOfRuns, writeDocument } = await import("./page-writing.ts");
  const signature = signatureOfRuns([diff.before.run, diff.after.run]);
  await writeDocument(path, signature, options, async (writer) => ({ kind: "diff", diff: await writer.store(diff) }));
}

export async function writeScalingPage(scaling: Scaling, path: string, options: PageOptions = {}): Promise<void> {
  const { signatureOfRuns, writeDocument } = await import("./page-writing.ts");
  const signature = signatureOfRuns(scaling.points.map(({ run }) => run));
  await writeDocument(path, signature, options, async (writer) => ({
    kind: "scaling",
    scaling: await writer.store(scaling),
  }));
}

export async function writeHistoryPage(history: History, path: string, options: PageOptions = {}): Promise<void> {
  const { signatureOfHistory, writeDocument } = await import("./page-writing.ts");
  await writeDocument(path, signatureOfHistory(history), options, async (writer) => ({
    kind: "history",
    history: await writer.store(history),
  }));
}
