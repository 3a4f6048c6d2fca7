/** Self-contained HTML reports. */
import type { Diff, Scaling } from "../analysis/results.ts";
import type { Run } from "./open.ts";
import type { PageOptions, RunPageOptions } from "./page-writing.ts";

export type { PageOptions, RunPageOptions };

/** Writes the report of a run. The warnings say what was asked for and is not in it. */
export async function writePage(run: Run, path: string, options: RunPageOptions = {}): Promise<{ warnings: string[] }> {
  const { writeRunPage } = await import("./page-writing.ts");
  return writeRunPage(run, path, options);
}

export async function writeDiffPage(diff: Diff, path: string, options: PageOptions = {}): Promise<void> {
  const { writeDocument } = await import("./page-writing.ts");
  const subject = [diff.before.run, diff.after.run];
  await writeDocument(path, subject, options, async (writer) => ({ kind: "diff", diff: await writer.store(diff) }));
}

export async function writeScalingPage(scaling: Scaling, path: string, options: PageOptions = {}): Promise<void> {
  const { writeDocument } = await import("./page-writing.ts");
  const subject = scaling.points.map(({ run }) => run);
  await writeDocument(path, subject, options, async (writer) => ({
    kind: "scaling",
    scaling: await writer.store(scaling),
  }));
}
